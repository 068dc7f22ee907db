import { Refusal } from "../../errors.ts";
import { essence, isComment, keepUntouched, type Lines, quote, reindent, type Splice, wordsOf } from "../lines.ts";
import { unplaceable, wouldLose } from "./doubts.ts";
import { refuseExcerpt, refuseLostField, refuseLostLocal, refuseMisplaced } from "./excerpts.ts";
import { isMark, MARK } from "./markers.ts";
import { byIdentity, identityOf, matchParts, type Surroundings } from "./match.ts";
import { codeOf, headLine, indentOfPart, isDefinition, type Part, textOf } from "./parts.ts";
import { insertions, type Scope } from "./placement.ts";
import { mergeBody, mergeStatement } from "./statements.ts";

/** Merges the definitions and statements of a file or a class. Those that the snippet does not show stay. */
export function mergeMembers(setting: Surroundings, scope: Scope, shown: Part[]): Splice[] {
  const unshown = new Set(scope.parts.map(({ name }) => name));
  for (const { name } of shown) unshown.delete(name);
  // A comment of its own that names what the snippet leaves out is an elision, in any language.
  const elides = (part: Part) =>
    part.kind === "comment" && wordsOf(textOf(part).join(" ")).some((word) => unshown.has(word));
  const fresh = shown.map((part): Part => (elides(part) ? { ...part, kind: "gap" } : part));
  const matches = matchParts(setting, scope.parts, fresh);
  refuseDoubtfulOmissions(scope.parts, fresh, matches);
  for (const part of fresh) {
    const old = matches.get(part);
    if (!old && scope.top) refuseMisplaced(part, scope.parts);
    if (old && (part.kind !== "class" || isWholeRecord(old, part))) refuseLostField(old, part);
  }
  const replacements = [...matches].flatMap(([part, old]) => mergePart(setting, old, part));
  return [...replacements, ...insertions(scope, fresh, matches)];
}

export function scopeOf(host: Part): Scope {
  if (!host.body) throw new Refusal(`${quote(headLine(host))} has no body to merge into. Send it whole.`);
  const [member] = host.children;
  return {
    ...host.body,
    parts: host.children,
    indent: member ? indentOfPart(member) : `${indentOfPart(host)}    `,
    top: false,
  };
}

function mergePart(setting: Surroundings, old: Part, part: Part): Splice[] {
  if (essence(textOf(old)) === essence(textOf(part))) return [];
  if (isHollowed(old, part) || isCutShort(old, part)) throw wouldLose(codeOf(old).findLast((line) => /\w/.test(line)));
  refuseExcerpt(old, part);
  refuseLostLocal(old, part);
  const cut = (start: number, end: number) =>
    reindent(part.source.slice(start, end), indentOfPart(part), indentOfPart(old));
  const over = (start: number, end: number, lines: Lines) => ({
    start,
    end,
    lines: keepUntouched(old.source.slice(start, end), lines),
  });
  const lead = over(old.start, old.head, mergeLead(old, part, cut(part.start, part.head)));
  const byMembers = part.kind === "class" && !isWholeRecord(old, part);
  const inside = part.body && part.source.slice(part.body.start, part.body.end);
  if (!part.body || !inside || !(byMembers || inside.some(isMark))) {
    return [
      lead,
      { start: old.head, end: old.end, lines: mergeStatement(setting.path, codeOf(old), cut(part.head, part.end)) },
    ];
  }
  const scope = scopeOf(old);
  const [oldSignature, signature] = [old.source.slice(old.head, scope.start), cut(part.head, part.body.start)];
  if (byMembers) refuseShortened(oldSignature, signature);
  const merged = signature.some(isMark) ? mergeStatement(setting.path, oldSignature, signature) : signature;
  const frame = [lead, over(old.head, scope.start, merged), over(scope.end, old.end, cut(part.body.end, part.end))];
  if (byMembers && [old, part].some(({ children }) => children.some(isDefinition))) {
    return [...frame.slice(0, 2), ...mergeMembers(setting, scope, part.children)];
  }
  const body = inside.some(isMark) ? inside : [MARK, ...inside];
  const lines = mergeBody(
    setting.path,
    old.source.slice(scope.start, scope.end),
    body,
    byMembers ? signature.at(-1) : "",
  );
  return [...frame, { start: scope.start, end: scope.end, lines }];
}

/** Comments that the snippet leaves out stay. So do decorators, where it is plain that the snippet abbreviates. */
function mergeLead(old: Part, part: Part, lead: Lines): Lines {
  const oldLead = old.source.slice(old.start, old.head);
  if (lead.length > 0 && essence(oldLead.slice(-lead.length)) === essence(lead) && lead.every(isComment))
    return oldLead;
  const decorators = (lines: Lines) => lines.filter((line) => !isComment(line));
  if (decorators(lead).length === 0 && decorators(oldLead).length > 0) {
    const telling = decorators(oldLead).find((line) => line.trim() !== "@Override");
    if (telling && part.kind !== "class" && !textOf(part).some(isMark)) throw wouldLose(telling);
    return lead.length > 0 ? [...lead, ...decorators(oldLead)] : oldLead;
  }
  const dropped = decorators(oldLead).find((line) => !lead.includes(line));
  if (dropped && decorators(lead).every((line) => oldLead.includes(line))) throw wouldLose(dropped);
  if (lead.some(isComment)) return lead;
  return essence(lead) === essence(decorators(oldLead)) ? oldLead : [...oldLead.filter(isComment), ...lead];
}

/** A record or an enum is whole if it shows most of its fields. A class with methods is always merged member by member. */
function isWholeRecord(old: Part, part: Part): boolean {
  if (textOf(part).some(isMark) || old.children.some(isDefinition)) return false;
  const shown = byIdentity(part.children);
  const fields = old.children.filter((child) => child.name !== undefined);
  const missing = fields.filter((child) => !shown.has(identityOf(child) ?? ""));
  return missing.length * 2 <= fields.length;
}

/** `class Dog:` above an elision may be short for `class Dog(Animal):`. */
function refuseShortened(old: Lines, signature: Lines): void {
  const [before, after] = [wordsOf(old.join(" ")), wordsOf(signature.join(" "))];
  if (after.length < before.length && after.every((word) => before.includes(word))) throw wouldLose(old[0]);
}

/** Skipping something between two neighbours, with no elision for it, may be how the snippet removes or renames it. */
function refuseDoubtfulOmissions(old: Part[], fresh: Part[], matches: Map<Part, Part>): void {
  const taken = new Set(matches.values());
  const omitted = new Set(old.filter((part) => !taken.has(part) && part.kind !== "import" && part.kind !== "comment"));
  const isRenamed = renamedAmong(fresh.filter((part) => !matches.has(part)));
  const renamed = [...omitted].find((part) => isDefinition(part) && isRenamed(part));
  if (renamed) throw wouldLose(headLine(renamed));
  const usesElisions = fresh.some((part) => part.kind === "gap");
  const mentioned = new Set(fresh.flatMap((part) => wordsOf(textOf(part).join(" "))));
  let previous: Part | undefined;
  let addsStatement = false;
  for (const part of fresh) {
    const [from, to] = [previous && matches.get(previous), matches.get(part)];
    if (from && to && previous) {
      const isContext = [previous, part].some((side) => side.kind !== "comment" && !changes(side, matches));
      const skipped = old.slice(old.indexOf(from) + 1, old.indexOf(to)).filter((other) => omitted.has(other));
      const doubtful = skipped.find((other) =>
        other.name ? usesElisions && isContext && !mentioned.has(other.name) : isContext || addsStatement,
      );
      if (doubtful) throw wouldLose(headLine(doubtful));
      const moved = old.indexOf(to) < old.indexOf(from) && [previous, part].every(({ kind }) => kind === "statement");
      if (moved) throw unplaceable(headLine(part));
    }
    if (to || part.kind === "gap") [previous, addsStatement] = [to && part, false];
    else addsStatement ||= part.kind === "statement";
  }
}

function changes(part: Part, matches: Map<Part, Part>): boolean {
  const old = matches.get(part);
  return !old || essence(textOf(old)) !== essence(textOf(part));
}

/** Tells whether one of the added parts is the same code under another name. */
export function renamedAmong(added: Part[]): (old: Part) => boolean {
  const nameless = (of: Part) => essence(codeOf(of)).replace(/[\w$]+/g, (word) => (word === of.name ? "" : word));
  const bodies = new Set(added.filter(({ name }) => name).map(nameless));
  const isStub = (old: Part) =>
    /^[^\n]*(\n\s*(pass|\.{3}|\}))?$/.test(essence(codeOf(old))) && !/\breturn\b/.test(headLine(old));
  return (old) => bodies.has(nameless(old)) && !isStub(old);
}

/** A function with an empty body, or only `pass`, is more often a placeholder than a wish to empty it. */
export function isHollowed(old: Part, part: Part): boolean {
  const code = (of: Part) => essence(codeOf(of).filter((line) => !isComment(line)));
  const isEmpty = (of: Part) => /(\{\s*\}|:\s*pass)$/.test(code(of)) && code(of).split("\n").length <= 2;
  return part.kind === "function" && isEmpty(part) && !isEmpty(old);
}

/** Python has no closing brace to say that a much shorter function, with an elision right below it, is complete. */
function isCutShort(old: Part, part: Part): boolean {
  const unclosed = part.kind === "function" && part.body?.end === part.end && isMark(part.source[part.end]);
  return unclosed && !textOf(part).some(isMark) && codeOf(part).length + 2 < codeOf(old).length;
}
