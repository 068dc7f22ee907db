import { type Files, toText } from "../files/files.ts";
import type { Unreadable } from "../files/unreadable.ts";
import { code, some } from "../text/markdown.ts";
import { foldersOf } from "./paths.ts";

const EXPLAINED_FILES = 3;

/** What a person should hear of files that are kept, but are not what they seem. */
export function remarksOn(unreadable: Map<string, Unreadable>): string[] {
  const of = (wanted: Unreadable["kind"]) => [...unreadable].filter(([, { kind }]) => kind === wanted);
  const sentences = (files: [string, Unreadable][], plural: string) =>
    files.length > EXPLAINED_FILES
      ? [`${some(files.map(([path]) => path))} ${plural}`]
      : files.map(([path, { reason }]) => `${code(path)} ${reason}`);
  return [
    ...sentences(
      of("pointer"),
      "are Git LFS pointers, not the files themselves. Run `git lfs pull`, and attach those that the work needs.",
    ),
    ...sentences(
      of("encoding"),
      "are not UTF-8 text. Save those that should change as UTF-8, and attach them again.",
    ).map((sentence) => `${sentence} Until then the bytes are kept as they are, and are not edited.`),
  ];
}

/** Names the submodules that .gitmodules lists, or that a repository's tree held. */
export function remarksOnSubmodules(files: Files, known: string[]): string[] {
  const listed = toText(files.get(".gitmodules") ?? new Uint8Array())?.matchAll(/^[ \t]*path[ \t]*=(.+)/gim) ?? [];
  const paths = [...new Set([...known, ...[...listed].map(([, path = ""]) => path.trim().replaceAll('"', ""))])];
  if (paths.length === 0) return [];
  const folders = new Set([...files.keys()].flatMap(foldersOf));
  const say = (group: string[], rest: string) =>
    group.length > 0 ? [`${some(group)} ${group.length > 1 ? "are submodules" : "is a submodule"}, ${rest}`] : [];
  return [
    ...say(
      paths.filter((path) => !folders.has(path)),
      "whose files did not come along. If the tests need them, run `git submodule update --init --recursive` and send the folder.",
    ),
    ...say(
      paths.filter((path) => folders.has(path)),
      "whose files are taken as ordinary ones. Commit any change to them in the submodule's own repository.",
    ),
  ];
}
