import { applyPatch, structuredPatch } from "diff";
import { Refusal } from "../errors.ts";
import { toBytes, toText } from "../files/files.ts";
import { isLfsPointer } from "../files/unreadable.ts";
import { MASK } from "../secrets/mask.ts";
import { sha256 } from "./manifest.ts";

/**
 * What to commit for `after`, where the repository holds `real` and the project had `before` in its place:
 * a copy with a secret masked (one of the bot's own keys, or any in a project of store format 1), or
 * the file that an LFS pointer stands for. Neither belongs in a commit.
 */
export function withoutStandIn(path: string, real: Uint8Array, before: Uint8Array, after: Uint8Array): Uint8Array {
  const [realText, beforeText, afterText] = [real, before, after].map(toText);
  if (isLfsPointer(real) && realText?.includes(`oid sha256:${sha256(after)}`)) return real;
  if (!realText || !beforeText || !afterText || realText === beforeText) return after;
  if (!isMaskedCopy(beforeText, realText)) return after;
  const edit = structuredPatch(path, path, beforeText, afterText, "", "", { context: 0, maxEditLength: 4_000 });
  const edited = edit && applyPatch(realText, edit, { autoConvertLineEndings: false });
  if (typeof edited === "string") return toBytes(edited);
  throw new Refusal(
    `A version changes ${path} where a secret was masked, and a branch would lose the real value. ` +
      "Take the files with `files`, and merge them by hand.",
  );
}

function isMaskedCopy(copy: string, real: string): boolean {
  const [first = "", ...later] = copy.split(MASK);
  let at = first.length;
  const follows = (piece: string) => {
    const found = real.indexOf(piece, at);
    at = found + piece.length;
    return found >= 0;
  };
  return later.length > 0 && real.startsWith(first) && later.every(follows) && real.endsWith(later.at(-1) ?? "");
}
