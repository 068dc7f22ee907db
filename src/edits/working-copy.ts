import { unshownIn } from "../context/texts.ts";
import { Refusal } from "../errors.ts";
import type { TextFiles } from "../files/files.ts";
import { type ApplyOptions, type Edit, unnamed } from "./edit.ts";
import { applyHunks } from "./hunks.ts";
import { isElision } from "./lazy/wording.ts";
import { toTextLike } from "./line-ends.ts";
import { type Lines, toLines } from "./lines.ts";
import { withRecipeTabs } from "./makefile.ts";
import { cleanPath, completePath, knownAs } from "./paths.ts";

const MAX_WORK = 100_000_000;
const sizeOf = (lines: Lines) => lines.reduce((sum, line) => sum + line.length + 20, 0);

export function reasonFor(path: string | undefined, refusal: Refusal): string {
  return path === undefined ? refusal.message : `${path}: ${refusal.message}`;
}

/** The path for whose sake an edit is left out. An unreadable one never is, since it may have swallowed other files. */
export function lockedPathOf(edit: Edit, path: string, { mayWrite }: ApplyOptions): string | undefined {
  if (!mayWrite || edit.kind === "unreadable") return undefined;
  const source = edit.kind === "hunks" && edit.movedFrom !== undefined ? [cleanPath(edit.movedFrom)] : [];
  return [...source, path].find((each) => !mayWrite(each));
}

/** A project with a reply's edits so far laid over it. The project itself is never changed. */
export class WorkingCopy {
  private readonly files: TextFiles;
  /** Null for a deleted file. */
  private readonly written = new Map<string, Lines | null>();
  private readonly origins = new Map<string, string>();
  private work = 0;

  constructor(files: TextFiles) {
    this.files = files;
  }

  get paths(): string[] {
    const shown = [...new Set([...this.files.keys(), ...this.written.keys()])].filter((path) => this.has(path));
    this.spend(shown.length * 10);
    return [...shown, ...unshownIn(this.files).keys()];
  }

  has(path: string): boolean {
    return this.written.has(path) ? this.written.get(path) !== null : this.files.has(path);
  }

  get(path: string): Lines | undefined {
    if (!this.has(path)) return undefined;
    return this.written.get(path) ?? toLines(this.files.get(path) ?? "");
  }

  set(path: string, lines: Lines): void {
    this.spend(sizeOf(lines));
    this.written.set(path, lines);
  }

  /** Whether the reply has written, moved or deleted this file. */
  touches(path: string): boolean {
    return this.written.has(path);
  }

  /** Each edit reads its file, and each new path all the others, so one reply may do only so much of that. */
  private spend(characters: number): void {
    this.work += characters;
    if (this.work > MAX_WORK) throw new Refusal("The reply holds too many separate edits. Send fewer at a time.");
  }

  /** The text that a file had before the reply, under its former name if it moved. */
  original(path: string): string | undefined {
    return this.files.get(this.origins.get(path) ?? path);
  }

  /** An edit can only mean a file that exists, so it may leave out the folders. */
  pathOf(edit: Edit): string {
    if (edit.path === undefined)
      throw new Refusal(edit.kind === "unreadable" ? edit.reason : unnamed(edit.kind === "code" ? edit.lines : []));
    const written = cleanPath(edit.path);
    const moves = edit.kind === "hunks" && edit.movedFrom !== undefined;
    const path =
      moves || this.written.get(knownAs(written, this.files) ?? "") === null
        ? written
        : (knownAs(written, this.files) ?? written);
    const needsFile =
      (edit.kind === "code" && edit.lines.some(isElision)) ||
      (edit.kind === "hunks" &&
        !edit.movedFrom &&
        edit.hunks.some(({ lines }) => lines.some(({ sign }) => sign !== "+")));
    return needsFile && !this.has(path) ? completePath(path, this.paths) : path;
  }

  /** Applies any edit that needs no merge. */
  applyExact(path: string, edit: Exclude<Edit, { kind: "code" }>): void {
    if (edit.kind === "unreadable") throw new Refusal(edit.reason);
    if (edit.kind === "delete") {
      if (!this.has(path) && !this.files.has(path))
        throw new Refusal("There is no such file to delete. Check its path.");
      this.written.set(path, null);
      return;
    }
    if (edit.movedFrom !== undefined) this.move(cleanPath(edit.movedFrom), path);
    const old = this.get(path);
    if (!old && edit.hunks.length === 0) throw new Refusal("There is no such file to move there. Check its path.");
    this.spend(edit.hunks.length * sizeOf(old ?? []));
    if (!old && edit.hunks.some(({ lines }) => lines.some(({ sign, text }) => sign !== "+" && text.trim()))) {
      throw new Refusal("There is no such file to edit. Check its path, or send it whole.");
    }
    this.set(path, applyHunks(path, old ?? [], edit.hunks));
  }

  /** Only the files that really differ. */
  changes(): Map<string, string | null> {
    const changes = new Map<string, string | null>();
    for (const [path, lines] of this.written) {
      const original = this.original(path) ?? "";
      const text = lines && toTextLike(original, withRecipeTabs(path, toLines(original), lines));
      if (text !== (this.files.get(path) ?? null)) changes.set(path, text);
    }
    return changes;
  }

  private move(from: string, to: string): void {
    const lines = this.get(from);
    if (!lines || from === to) return;
    if (this.has(to)) throw new Refusal(`The diff moves ${from} onto a file that exists. Give both headers one path.`);
    this.written.set(from, null).set(to, lines);
    this.origins.set(to, from);
  }
}
