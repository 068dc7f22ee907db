import { Refusal } from "../errors.ts";

const MAX_NAME_CHARS = 60;
const FILLER = new Set(
  `a an the me us my please make build create write implement generate i we want need would like can could you
   to that which for of with and in on from it simple small program script app`.split(/\s+/),
);

/** `lib/clock.py` at version 3 is `lib/clock_v3.py`. */
export function versionedName(path: string, version: number): string {
  return path.replace(/(?<=[^/])(\.[^./]+)?$/, `_v${version}$1`);
}

/** The inverse of `versionedName`, also after a browser has added ` (1)` to a second download. */
export function trueName(path: string): string {
  return path.replace(/(?<=[^/])(_v\d+)?( ?\(\d+\))?(\.[^./]+)?$/, "$3");
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** A project's name also names its zip and its folder, so it must be a file name on every system. */
export function checkName(typed: string): string {
  const name = typed.trim().normalize();
  if (!/^[^./\\:*?"<>|`\p{C}][^/\\:*?"<>|`\p{C}]*$/u.test(name) || name.length > MAX_NAME_CHARS) {
    throw new Refusal(
      `That name will not work as a file name. Use up to ${MAX_NAME_CHARS} letters, digits, spaces and dashes, ` +
        "with no slash and no dot at the start, such as `name:analog-clock`.",
    );
  }
  return name;
}

/** "Make an analog clock" is `analog-clock`. */
export function nameFromRequest(request: string): string {
  const words = request.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const telling = words.filter((word) => !FILLER.has(word)).slice(0, 3);
  return [...telling.join("-")].slice(0, 40).join("") || "project";
}
