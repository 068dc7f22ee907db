import { posix } from "node:path";
import { Refusal } from "../errors.ts";
import { type Census, staysInside } from "../files/file-tree.ts";
import { RUN_LIMITS } from "../files/limits.ts";
import { MIB, processCap, type RunLimits, reasonFor, SKIP_REASONS } from "./limits.ts";
import type { Limit, SandboxJob, SandboxResult } from "./sandbox.ts";

// What the bot and the supervisor (inside/wire.py) say to each other. A frame is a line of
// `kind name-size data-size`, the name and the data.

interface Frame {
  kind: string;
  name: string;
  data: Buffer;
}

const LIMIT_NAMES: readonly Limit[] = ["time", "memory", "processes", "disk", "output"];

function frame(kind: string, name: string, data: string | Uint8Array = ""): Uint8Array[] {
  const bytes = typeof data === "string" ? Buffer.from(data) : data;
  return [Buffer.from(`${kind} ${Buffer.byteLength(name)} ${bytes.length}\n${name}`), bytes];
}

function* frames(bytes: Buffer): Generator<Frame> {
  for (let at = 0; at < bytes.length; ) {
    const header = /^([a-z]+) (\d+) (\d+)\n/.exec(bytes.toString("latin1", at, at + 40));
    if (!header?.[1]) return;
    const nameAt = at + header[0].length;
    const dataAt = nameAt + Number(header[2]);
    at = dataAt + Number(header[3]);
    yield { kind: header[1], name: bytes.toString("utf8", nameAt, dataAt), data: bytes.subarray(dataAt, at) };
  }
}

export function checkJob({ files, command, env = {} }: SandboxJob): void {
  if (!command[0]) throw new Refusal("There is no command to run. Name a program.");
  if ([...command, ...Object.entries(env).flat()].some((text) => text.includes("\0"))) {
    throw new Refusal("A command cannot hold a NUL character. Remove it and try again.");
  }
  for (const path of files.keys()) {
    if (!staysInside(path)) throw new Refusal(`${JSON.stringify(path)} is not a path inside the project. Rename it.`);
    for (let folder = posix.dirname(path); folder !== "."; folder = posix.dirname(folder)) {
      if (files.has(folder)) throw new Refusal(`${JSON.stringify(folder)} is both a file and a folder. Rename one.`);
    }
  }
}

/** The supervisor's last words on a job. */
export const DONE = Buffer.concat(frame("done", ""));

/** Reads each file only when its turn has come. */
export function* encodeJob(job: SandboxJob, limits: RunLimits): Generator<Uint8Array> {
  const numbers = {
    time: limits.seconds * 1000,
    quiet: (job.quietSeconds ?? limits.seconds) * 1000,
    changesOnly: Number(job.changesOnly ?? false),
    memory: limits.memoryMb * MIB,
    disk: limits.diskMb * MIB,
    processes: limits.processes,
    processCap: processCap(limits),
    output: limits.outputBytes,
    fileBytes: job.outMb ? job.outMb * MIB : RUN_LIMITS.fileBytes,
    totalBytes: job.outMb ? job.outMb * MIB : RUN_LIMITS.bytes,
    files: RUN_LIMITS.files,
  };
  yield* [
    ...Object.entries(numbers).map(([name, value]) => frame("limit", name, String(Math.ceil(value)))),
    ...job.command.map((argument) => frame("argument", "", argument)),
    ...Object.entries(job.env ?? {}).map(([name, value]) => frame("variable", name, value)),
    ...(job.removed ?? []).map((path) => frame("remove", path)),
  ].flat();
  for (const [path, bytes] of job.files) yield* frame(job.modes?.get(path) ?? "file", path, bytes);
  yield* [
    ...(job.base?.omit ?? []).map((path) => frame("omit", path)),
    ...(job.base ? [frame("base", job.base.folder)] : []),
    frame("stdin", "", job.stdin),
    frame("run", ""),
  ].flat();
}

/** What the supervisor found in the job's base, which it says first. */
export function decodeCensus(bytes: Buffer): Census | undefined {
  const [first] = frames(bytes);
  if (first?.kind !== "census") return undefined;
  const [files = 0, size = 0, changedAt = 0] = first.name.split(" ").map(Number);
  return { files, bytes: size, changedAt };
}

/** Undefined if the supervisor did not get to the end of its answer. */
export function decodeResult(bytes: Buffer, limits: RunLimits): Omit<SandboxResult, "ms"> | undefined {
  const all = [...frames(bytes)];
  const ofKind = (kind: string) => all.filter((each) => each.kind === kind);
  const text = (kind: string) => Buffer.concat(ofKind(kind).map(({ data }) => data)).toString();
  const files = (kind: string) =>
    new Map(ofKind(kind).flatMap(({ name, data }) => (staysInside(name) ? [[name, new Uint8Array(data)]] : [])));
  const [exit] = ofKind("exit");
  if (!exit) return undefined;
  const limit = LIMIT_NAMES.find((name) => name === ofKind("exceeded")[0]?.name);
  const seconds = Math.min(limits.seconds, Math.round(Number(ofKind("elapsed")[0]?.name) / 1000));
  return {
    exitCode: Number(exit.name),
    quietMs: Number(ofKind("quiet")[0]?.name),
    stdout: text("stdout"),
    stderr: text("stderr"),
    ...(limit && { exceeded: { limit, reason: reasonFor(limit, { ...limits, seconds: seconds || limits.seconds }) } }),
    written: files("written"),
    removed: [...files("removed").keys()],
    out: files("out"),
    skipped: ofKind("skipped").map(({ name, data }) => `${name}: ${SKIP_REASONS[data.toString()]}`),
    unnamed: Number(ofKind("unnamed").at(-1)?.name ?? 0),
  };
}
