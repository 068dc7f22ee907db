import type { TextFiles } from "../../files/files.ts";
import { extensionOf, grammarOf } from "../../syntax/grammars.ts";
import type { Edit } from "../edit.ts";
import { type Lines, quote } from "../lines.ts";

const MOVES = /^(git (mv|rm)|mv|rm|unlink|move|ren|rename|del|(move|rename|remove)-item):?$/i;
const REWRITES = /^(sed|perl) (\S+ )?-\w{0,3}i\b/;
const CREATES = /^(cp|copy|copy-item|touch|tee)$/i;

const FORMS =
  "Send files as blocks. Delete one with a line `DELETE: path`. Move one with a diff block of two lines, `--- a/old path` and `+++ b/new path`.";

/** A command is never run, so one that would change the project leaves the edits beside it half done. */
export function unrunCommand(lines: Lines, files: TextFiles, edits: readonly Edit[]): Edit | undefined {
  if (lines.length === 0) return undefined;
  const done = new Set(edits.flatMap((edit) => (edit.kind === "hunks" ? edit.movedFrom : edit.path)));
  const gone = new Set(
    edits.map((edit) => (edit.kind === "code" ? undefined : edit.kind === "hunks" ? edit.movedFrom : edit.path)),
  );
  const left = [...files.keys()].filter((path) => !gone.has(path));
  const present = new Set(
    left.flatMap((path) => path.split("/").map((_, at, names) => names.slice(0, at + 1).join("/"))),
  );
  const kinds = new Set(left.map((path) => `${path.slice(0, path.lastIndexOf("/") + 1)}*.${extensionOf(path)}`));
  const exists = (path: string) => present.has(path) || kinds.has(path);
  let folder = "";
  const changes = (command: string) => {
    const words = (command.match(/"[^"]*"|'[^']*'|>+|[^\s>]+/g) ?? []).filter((word) => !/^(\$|sudo)$/.test(word));
    const paths = words.map((word) =>
      word
        .replace(/["']/g, "")
        .replaceAll("\\", "/")
        .replace(/^\.\/|\/$/g, ""),
    );
    const [verb = ""] = words;
    if (verb === "cd")
      folder = [folder && `${folder}/${paths[1]}`, paths[1]].find((path) => path && present.has(path)) ?? "";
    const moves = MOVES.test(verb) || MOVES.test(words.slice(0, 2).join(" "));
    if (moves || REWRITES.test(words.join(" ")))
      return paths.slice(1).some((path) => exists(path) || exists(`${folder}/${path}`));
    const redirected = /^(cat|echo|printf)$/.test(verb) ? paths.filter((_, at) => words[at - 1]?.startsWith(">")) : [];
    const written = CREATES.test(verb) ? paths.slice(-1) : redirected;
    return written.some((path) => !done.has(path) && (files.has(path) || grammarOf(path)));
  };
  const command = lines.flatMap((line) => line.split(/&&|[;|]/)).find(changes);
  return command ? { kind: "unreadable", reason: `${quote(command)} is not run. ${FORMS}` } : undefined;
}
