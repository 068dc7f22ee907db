import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { shownText } from "../context/shown.ts";
import type { Files } from "../files/files.ts";

const OPTIONS = { context: 3, maxEditLength: 4_000, headerOptions: FILE_HEADERS_ONLY };

/** A unified diff, for people and models to read. `old` and `fresh` hold only the files that differ. */
export function unifiedDiff(old: Files, fresh: Files, veil?: { hide(text: string, path: string): string }): string {
  const patches = [...new Set([...old.keys(), ...fresh.keys()])].sort().map((path) => {
    const [before, after] = [old, fresh].map((side) =>
      side.has(path) ? shownText(path, side.get(path) ?? new Uint8Array()) : "",
    );
    const names = [old.has(path) ? `a/${path}` : "/dev/null", fresh.has(path) ? `b/${path}` : "/dev/null"] as const;
    if (before === undefined || after === undefined) return `Binary file ${path} differs\n`;
    const [from = before, to = after] = [before, after].map((text) => veil?.hide(text, path));
    return createTwoFilesPatch(...names, from, to, undefined, undefined, OPTIONS) ?? `${path} was written anew\n`;
  });
  return patches.join("");
}

const EXCERPT_CHARS = 1_500;

/** As much of a diff as a message shows. */
export function excerptOf(diff: string): string {
  return diff.length <= EXCERPT_CHARS ? diff : `${diff.slice(0, diff.lastIndexOf("\n", EXCERPT_CHARS))}\n…`;
}

/** `path:line` for the start of each change. */
export function placesIn(diff: string): string[] {
  let path = "";
  return diff.split("\n").flatMap((line) => {
    if (line.startsWith("+++ b/")) path = line.slice("+++ b/".length);
    const start = /^@@ -\S+ \+(\d+)/.exec(line)?.[1];
    return start ? [`${path}:${Number(start) + OPTIONS.context}`] : [];
  });
}
