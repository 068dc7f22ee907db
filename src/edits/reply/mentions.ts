import type { TextFiles } from "../../files/files.ts";
import { knownAs } from "../paths.ts";
import { runsCommand } from "./examples.ts";
import { isFileName, MAX_LABEL, suits } from "./names.ts";

/** A file that a line of prose names. `unclear`: the name may begin further left, as in `my report.py`. */
export interface Mention {
  path: string;
  unclear: boolean;
}

const QUOTED = /`([^`]+)`|\*\*([^*`]+)\*\*|"([^"`]+)"|[“「『《]([^“”「」『』《》`]+)[”」』》]/g;
/** It ends with its extension, since some scripts put no space after a word. */
const NAME = /^[\p{L}\p{M}\p{N}_.\-/\\@~+$[\]]*\.[a-z][a-z\d]*(?![\w/\\-])/iu;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/u;

/** The files that a line names, among those that suit a block's tag. What it says of them is not read. */
export function mentionsIn(line: string, tag: string, files: TextFiles): Mention[] {
  const found: Mention[] = [];
  const rest = line.slice(-MAX_LABEL).replace(QUOTED, (span, ...groups: string[]) => {
    const text = groups.slice(0, 4).join("").trim();
    const known = knownAs(text, files);
    if (isFileName(known ?? text, files)) found.push({ path: known ?? text, unclear: false });
    else return runsCommand([text]) ? span : quotedWords(text, span, found, files);
    return ";";
  });
  const words = rest.split(/[^\p{L}\p{M}\p{N}_.\-/\\@~+$[\]]+/u).filter((word) => /[\p{L}\p{N}]/u.test(word));
  for (const [at, word] of words.entries()) {
    const whole = word.replace(/(?<!\.)\.+$/, "");
    const name = isFileName(whole, files) ? whole : NAME.exec(word)?.[0];
    if (!name || !isFileName(name, files)) continue;
    const starts = [...words.slice(Math.max(0, at - 3), at).keys()].map((back) =>
      words.slice(at - back - 1, at).join(""),
    );
    const known = [...starts.toReversed().map((start) => start + name), ...endingsOf(name)]
      .map((each) => knownAs(each, files))
      .find(Boolean);
    const endsTitle = at > 0 && at === words.length - 1 && (at === 1 || !/[:：.。]\W{0,4}$/.test(rest));
    found.push({ path: known ?? name, unclear: !known && (endsTitle || UNSPACED.test(name)) });
  }
  return [...new Map(found.filter(({ path }) => suits(tag, path)).map((each) => [each.path, each])).values()];
}

/** Several words in quotes that end in a new file's name may all be its name. */
function quotedWords(text: string, span: string, found: Mention[], files: TextFiles): string {
  const last = text.split(" ").at(-1) ?? "";
  if (files.has(last) || !isFileName(last, files)) return span;
  found.push({ path: text, unclear: !span.startsWith("`") });
  return ";";
}

/** The name, and what is left of it without each word that may cling to its front, as in `修改rates.py`. */
function endingsOf(name: string): string[] {
  const letters = [...name];
  return letters.flatMap((_, at) =>
    at === 0 || (at < 60 && UNSPACED.test(letters[at - 1] ?? "")) ? letters.slice(at).join("") : [],
  );
}
