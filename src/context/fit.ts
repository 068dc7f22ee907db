import type { TextFiles } from "../files/files.ts";
import { fenceFile } from "../text/fences.ts";
import { bytesIn } from "../text/tokens.ts";
import { isLockFile } from "../verify/conventions.ts";
import type { Fitted, Focus } from "./focus.ts";
import { listReasons } from "./listing.ts";
import { pathFinder, pointedPaths, readWish } from "./places.ts";
import { Texts } from "./texts.ts";

const REASONS_SHARE = 0.04;
const REASONS_BYTES = 400;

/** The files as text for a prompt, in path order and within `tokens`. What matters least to `focus` shrinks first. */
export async function fitFiles(given: TextFiles, tokens: number, focus: Focus): Promise<Fitted> {
  const all = Texts.of(given);
  const bulk = bulkIn(all, focus);
  const files = bulk.size > 0 ? all.only((path) => !bulk.has(path)) : all;
  const whole = bytesIn(tokens);
  const reasons = listReasons(
    pointedFirst(new Map([...bulk, ...all.unshown]), focus),
    Math.min(Math.max(whole * REASONS_SHARE, REASONS_BYTES), whole / 2),
  );
  const room = whole - Buffer.byteLength(reasons);
  const text = allWithin(files, room);
  const fitted =
    text === undefined
      ? await (await import("./shrink.ts")).shrink(files, room, focus)
      : { text, partial: new Set<string>() };
  for (const path of bulk.keys()) fitted.partial.add(path);
  return { text: fitted.text + reasons, partial: fitted.partial };
}

/** What a tool wrote is only named, unless it is asked for. */
function bulkIn(files: Texts, { wanted = [] }: Focus): Map<string, string> {
  const bulk = new Map<string, string>();
  for (const [path, summary] of files.summaries) {
    if (summary.bulk === "generated") bulk.set(path, "generated");
    else if (isLockFile(path)) bulk.set(path, "a lock file");
  }
  const find = pathFinder(bulk.keys());
  for (const path of wanted.flatMap((wish) => find(readWish(wish).path))) bulk.delete(path);
  return bulk;
}

function pointedFirst(reasons: Map<string, string>, focus: Focus): [string, string][] {
  const pointed = new Set(pointedPaths(focus).flatMap(pathFinder(reasons.keys())));
  return [...reasons].sort(([a], [b]) => Number(pointed.has(b)) - Number(pointed.has(a)));
}

function allWithin(files: Texts, room: number): string | undefined {
  let bytes = 0;
  for (const [path, { size }] of files.summaries) {
    bytes += path.length + size;
    if (bytes > room) return undefined;
  }
  const all = [...files.keys()]
    .sort()
    .map((path) => fenceFile(path, files.get(path) ?? ""))
    .join("");
  return Buffer.byteLength(all) <= room ? all : undefined;
}
