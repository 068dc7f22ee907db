import { Refusal } from "../../errors.ts";
import type { FileTree } from "../../files/file-tree.ts";
import type { Files, Mode, Modes } from "../../files/files.ts";
import { runningStep } from "../../project/head.ts";
import { foldHistory, type History, type HistoryEntry, type PastVersion } from "../../project/history.ts";
import type { FileRef } from "../../project/schema.ts";
import { changedFiles } from "../../project/tree.ts";
import type { ProjectContents } from "../../steps/context.ts";
import { batches, hashOf } from "./batches.ts";
import type { Checkouts } from "./checkouts.ts";
import { keys } from "./keys.ts";
import { DamagedRecord, type Records } from "./records.ts";
import type { Room } from "./room.ts";

const toBase64 = ({ buffer, byteOffset, length }: Uint8Array) =>
  Buffer.from(buffer, byteOffset, length).toString("base64");

/** The immutable part of one project: its files and its history, each under its hash. */
export class Contents implements ProjectContents {
  private readonly records: Records;
  private readonly checkouts: Checkouts;
  private readonly room: Room;
  private readonly project: string;

  constructor({ records, checkouts, room }: { records: Records; checkouts: Checkouts; room: Room }, project: string) {
    this.room = room;
    this.records = records;
    this.checkouts = checkouts;
    this.project = project;
  }

  async save(path: string, bytes: Uint8Array, owner: FileRef["owner"], mode?: Mode): Promise<FileRef> {
    const file = refer(path, bytes, owner, mode);
    await this.write([{ file, bytes }], keys.blob);
    return file;
  }

  saveAll(files: Files, owner: FileRef["owner"], modes?: Modes): Promise<FileRef[]> {
    const all = [...files].map(([path, bytes]) => ({ bytes, file: refer(path, bytes, owner, modes?.get(path)) }));
    return this.write(all, keys.blob);
  }

  /** Takes another project's files, which are then known here by the same hashes. */
  async copy(files: FileRef[], from: Contents): Promise<void> {
    const distinct = [...new Map(files.map((file) => [file.hash, file])).values()];
    for (const batch of batches(distinct, ({ size }) => size)) {
      const all: { file: FileRef; bytes: Uint8Array }[] = [];
      for await (const [file, bytes] of from.stream(batch)) all.push({ file, bytes });
      await this.write(all, keys.blob);
    }
  }

  checkFits(files: Files, size: number, outcome: string): Promise<void> {
    return this.room.checkFits(this.project, files, size, outcome);
  }

  async attach(path: string, bytes: Uint8Array): Promise<FileRef> {
    const file = refer(path, bytes, "coder");
    await this.write([{ file, bytes }], keys.attachment);
    return file;
  }

  async handOut(path: string, bytes: Uint8Array): Promise<FileRef> {
    const waiting = await this.records.store.sizes(keys.attachment(this.project).key);
    waiting.delete(keys.attachment(this.project, hashOf(bytes)).key);
    if (waiting.size > 0)
      await this.checkFits(new Map([[path, bytes]]), bytes.length, "That must wait until my earlier files are posted");
    return this.attach(path, bytes);
  }

  /** Removes the attachments that no message waits with. A running step may have some that no message names yet. */
  async dropDelivered(): Promise<void> {
    const { records, project } = this;
    const stored = await records.store.sizes(keys.attachment(project).key);
    const head = stored.size > 0 ? await records.get(keys.head(project)) : undefined;
    if (!head || runningStep(head)) return;
    for (const file of head.outbox.flatMap(({ files }) => files)) {
      if ("hash" in file) stored.delete(keys.attachment(project, file.hash).key);
    }
    for (const key of stored.keys()) await records.store.delete(key);
  }

  async bytes(hash: string): Promise<Uint8Array> {
    const blob = keys.blob(this.project, hash);
    const text = (await this.records.get(blob)) ?? (await this.records.get(keys.attachment(this.project, hash)));
    if (text === undefined) throw new DamagedRecord(blob.key);
    return Buffer.from(text, "base64");
  }

  private async write(all: { file: FileRef; bytes: Uint8Array }[], keyOf: typeof keys.blob): Promise<FileRef[]> {
    for (const batch of batches(all, ({ file }) => file.size)) {
      // A step that was cancelled may not have noticed yet.
      if (await this.records.get(keys.erased(this.project))) throw new Refusal("This project has been deleted.");
      await this.records.setMany(batch.map(({ file, bytes }) => [keyOf(this.project, file.hash), toBase64(bytes)]));
      for (const { file } of batch) this.room.added(this.project, file.size);
    }
    return all.map(({ file }) => file);
  }

  /** In order, and only a few megabytes at a time. */
  async *stream(files: FileRef[]): AsyncGenerator<[FileRef, Uint8Array]> {
    for (const batch of batches(files, ({ size }) => size)) {
      const blobs = await this.records.requireMany(batch.map(({ hash }) => keys.blob(this.project, hash)));
      for (const [index, file] of batch.entries()) yield [file, Buffer.from(blobs[index] ?? "", "base64")];
    }
  }

  async read(files: FileRef[]): Promise<Map<string, Uint8Array>> {
    const found = new Map<string, Uint8Array>();
    for await (const [{ path }, bytes] of this.stream(files)) found.set(path, bytes);
    return found;
  }

  differing(before: FileRef[], after: FileRef[]): Promise<[Files, Files]> {
    return Promise.all([this.read(changedFiles(after, before)), this.read(changedFiles(before, after))]);
  }

  /** Equal files give the same tree for some minutes. */
  tree(files: FileRef[], options?: { orMore: boolean }): Promise<FileTree> {
    return this.checkouts.tree(this.project, files, (wanted) => this.stream(wanted), options);
  }

  /** Adds entries after `previous`, and returns the new tip. They count only once a head points at it. */
  async append(previous: string | undefined, entries: Omit<HistoryEntry, "previous">[]): Promise<string | undefined> {
    let tip = previous;
    for (const entry of entries) {
      tip = await this.records.add((hash) => keys.entry(this.project, hash), { ...entry, previous: tip });
    }
    return tip;
  }

  /** The history behind a tip, read backwards only as far as the version `since`. */
  async history(tip: string | undefined, since = 0): Promise<History> {
    const entries: HistoryEntry[] = [];
    for (let hash = tip; hash !== undefined; ) {
      const entry: HistoryEntry = await this.records.require(keys.entry(this.project, hash));
      entries.push(entry);
      const isFarEnough = entry.fact.kind === "version" && entry.fact.version.number <= since;
      hash = isFarEnough ? undefined : entry.previous;
    }
    return foldHistory(entries.reverse());
  }

  async version(tip: string | undefined, number: number): Promise<PastVersion | undefined> {
    return (await this.history(tip, number)).versions.find((version) => version.number === number);
  }
}

export function refer(path: string, bytes: Uint8Array, owner: FileRef["owner"], mode?: Mode): FileRef {
  return { path, hash: hashOf(bytes), size: bytes.length, owner, ...(mode && { mode }) };
}
