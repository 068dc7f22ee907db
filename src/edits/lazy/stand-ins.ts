import { Refusal } from "../../errors.ts";
import { grammarOf } from "../../syntax/grammars.ts";
import { compare, depthOf, isBlank, isComment, type Lines, quote, similarity, wordsOf } from "../lines.ts";
import { definedNames } from "../reply/examples.ts";
import { isCloser, isMark, quotedRows, trimmedIn } from "./markers.ts";
import { isElision } from "./wording.ts";

/** More new lines than this are a rewrite, whatever they resemble. */
const FEW = 20;

const isBracketed = (line: string) => /^[\s#/*<!;_{-]*[([（【]/.test(line) && /[)\]）】][.。\s*/>_}-]{0,8}$/.test(line);
const isFiller = (line: string) => /^\s*(pass\b|\.{3})/.test(line);
const isHollow = (line: string) =>
  /^\s*(pass|\.{3}|(todo|unimplemented)!\(\);?) +(#|\/\/)|[{[(] ?\/\*[^*]+\*\/ ?[}\])]/.test(line);
/** An item of a list or a map that is only dots. */
const isDots = (line: string) => /^\s*(\.{3},|["']\.{3}["'](: ?["'][^"']{0,60}["'])?,?)$/.test(line.trimEnd());
const stemsOf = (text: string) => (text.match(/\p{Lu}?\p{Ll}{3,}|\p{Lu}{3,}/gu) ?? []).map(stem);
const stem = (word: string) => word.slice(0, 4).toLowerCase();

/** A line that does nothing: a comment, a body that is only a comment, or an aside in brackets. */
function isRemark(path: string, line: string): boolean {
  if (isHollow(line) || isDots(line)) return true;
  if (path.endsWith(".ipynb"))
    return isComment(line) && (depthOf(line) > 0 || (isBracketed(line) && !line.includes("%%")));
  if (grammarOf(path)) return isComment(line);
  const isAside = isBracketed(line) && !/\]\(|^\s*\[+[\w."-]+\]/.test(line) && !/^\s*[*-] /.test(line);
  return (
    isAside ||
    (/\.(md|rst|txt)$/.test(path)
      ? /^\s*<!--|^([_*])[^_*]{1,80}\1$/.test(line)
      : isComment(line) || /^\s*(--|;+) /.test(line))
  );
}

/**
 * Refuses a new remark that has taken the place of code. In any wording it may mean "this stays" as well as "this is
 * gone", so only its place is read. `merged` is the result, if the block was a snippet.
 */
export function refuseStandIn(path: string, old: Lines, block: Lines, merged?: Lines): void {
  if (!block.some((line) => isRemark(path, line))) return;
  const [known, shown, kept] = [trimmedIn(old), trimmedIn(block), trimmedIn(merged ?? block)];
  const isWorded = (line: string) => isMark(line) || isDots(line) || /[\p{L}\p{N}]/u.test(line);
  const isCode = (line: string) => !isRemark(path, line) && !isFiller(line) && !isMark(line);
  const isNew = (line: string) => !known.has(line.trim()) && !known.has(line.replace(/^\s*(#|\/\/)/, "").trim());
  const defined = new Set(definedNames(old));
  const omitted = new Set(defined);
  for (const name of definedNames(block)) omitted.delete(name);
  const quoted = quotedRows(path, block);
  const rows = block.flatMap((line, row) => (isWorded(line) ? [row] : []));
  let at = 0;
  for (const part of compare(old.filter(isWorded), block.filter(isWorded), (line) => line.trim())) {
    const here = rows.slice(at, at + (part.same ? part.old : part.fresh).length);
    at += here.length;
    if (part.same) continue;
    const [before, after] = [part.old.filter(isCode), part.fresh.filter(isCode)];
    const lost = before.filter((line) => !shown.has(line.trim())).length - after.length;
    const isMarked = part.fresh.some(isMark);
    const isAlike = (line: string) =>
      definedNames([line]).every((name) => defined.has(name)) &&
      before.some((other) => similarity([other], [line]) >= 0.5);
    const novel = after.length > FEW ? after.length : after.filter((line) => !isAlike(line)).length;
    const isGap = lost + novel > 0;
    for (const row of here) {
      const line = block[row] ?? "";
      // A regular expression with a quote in it can make code look like the inside of a string.
      if (quoted.has(row) && !(lost > 0 && isElision(line))) continue;
      if (!isRemark(path, line) || !isNew(line) || !kept.has(line.trim())) continue;
      if (merged && /\b(TODO|FIXME)\b/.test(line) && isFiller(block[row + 1] ?? "")) continue;
      const below = block.slice(row + 1, row + FEW).filter((text, n) => !quoted.has(row + 1 + n) && !isComment(text));
      const [next = ""] = below;
      const isAlone = isBlank(next) || isCloser(next) || !isCode(next) || depthOf(next) !== depthOf(line);
      const nearby = new Set(wordsOf(below.join(" ")));
      const namesOmitted = wordsOf(line).some((word) => omitted.has(word) && !nearby.has(word));
      const about = new Set(stemsOf(below.slice(0, 3).join(" ")));
      const describesNext = stemsOf(line).some((word) => about.has(word));
      const headsGap = lost > 0 && !isMarked && (novel === 0 || (merged && definedNames([next]).length > 0));
      // A list that loses items under a comment, or a body that is nothing but one.
      const isInList = /[[({,]$/.test(block[row - 1]?.trimEnd() ?? "") && next.trimEnd().endsWith(",");
      const fillsGap = lost > 0 && !isMarked && (isInList || isHollow(line) || isDots(line));
      const doubtful = isAlone
        ? lost > 0 || (depthOf(line) > 0 ? isGap || omitted.size > 0 : merged && omitted.size > 0)
        : headsGap && !describesNext;
      if (
        doubtful ||
        fillsGap ||
        (isBracketed(line) && (isGap || merged)) ||
        (namesOmitted && (isAlone || (merged && !describesNext)))
      ) {
        throw new Refusal(
          `${quote(line)} stands where code is left out. Write out the code that stays, and put no comment in place of code that goes.`,
        );
      }
    }
  }
}
