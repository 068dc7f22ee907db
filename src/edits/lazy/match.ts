import { Refusal } from "../../errors.ts";
import { grammarOf } from "../../syntax/grammars.ts";
import { essence, quote } from "../lines.ts";
import { replacesOrJoins, unplaceable } from "./doubts.ts";
import { isMark } from "./markers.ts";
import { codeOf, headLine, type Part, textOf } from "./parts.ts";
import { buildsOn, isVersionOf, resembles } from "./same-statement.ts";

/** What a merge knows besides the code. */
export interface Surroundings {
  path: string;
  /** An earlier block of the reply already wrote to this file. */
  continues: boolean;
  /** Whether a file that the reply leaves alone uses this name. */
  usedElsewhere(name: string): boolean;
}

/** Equal for two versions of one definition. A getter and its setter differ, as do a struct and its impl. */
export function identityOf(part: Part): string | undefined {
  if (part.name === undefined) return undefined;
  const signature = part.source.slice(part.start, part.head + 1).join("\n");
  const role = /^[ \t]*(?:@\w+\.(setter|deleter)|(?:static |public )*(get|set) [\w#]+\(|(impl)\b)/m.exec(signature);
  return [part.name, part.owner, role?.[1] ?? role?.[2] ?? role?.[3]].join(" ");
}

export function byIdentity(parts: readonly Part[]): Map<string, Part[]> {
  const groups = new Map<string, Part[]>();
  for (const part of parts) {
    const identity = identityOf(part);
    if (identity && !groups.get(identity)?.push(part)) groups.set(identity, [part]);
  }
  return groups;
}

/** Pairs each part of a snippet with the part of the file that it is a version of, if there is one. */
export function matchParts(setting: Surroundings, old: Part[], fresh: Part[]): Map<Part, Part> {
  const named = byIdentity(old);
  const matches = new Map<Part, Part>();
  let previous: Part | undefined;
  for (const part of fresh) {
    const identity = identityOf(part);
    const match = identity
      ? matchNamed(setting, part, named.get(identity) ?? [], fresh)
      : matchUnnamed(part, old, previous);
    if (match && part.kind !== "class" && [...matches.values()].includes(match)) {
      throw new Refusal(`${quote(headLine(part))} appears twice in one block. Send one version of it.`);
    }
    if (match) matches.set(part, match);
    previous = match;
  }
  for (const part of fresh) if (part.kind === "statement" && !matches.has(part)) refuseLookalike(part, old, matches);
  return matches;
}

/** The types of a Java method's parameters, which tell overloads apart. */
export function parameterTypes(part: Part): string {
  const list = /^[^(]*\(([^)]{0,2000})/.exec(codeOf(part).join(" "))?.[1] ?? "";
  return list.replace(/\b\w+\s{0,9}(?=,(?![^<]{0,200}>)|$)|\bfinal\b|\s/g, "");
}

function matchNamed(setting: Surroundings, part: Part, namesakes: Part[], siblings: Part[]): Part | undefined {
  const [only, another] = namesakes;
  if (!only) return undefined;
  if (grammarOf(setting.path)?.name === "Java" && part.kind === "function")
    return matchOverload(part, namesakes, siblings);
  const subject = { kind: "assign", name: part.name ?? "" };
  if (!another) return part.kind === "variable" && buildsOn(codeOf(part), codeOf(only), subject) ? undefined : only;
  const members = byIdentity(part.children);
  const tests = [
    (other: Part) => essence(codeOf(other)) === essence(codeOf(part)),
    (other: Part) => other.children.some((child) => members.has(identityOf(child) ?? "")),
    (other: Part) => headLine(other).trim() === headLine(part).trim(),
  ];
  const match = tests.map((test) => namesakes.filter(test)).find((found) => found.length === 1)?.[0];
  if (!match)
    throw new Refusal(`The file defines ${quote(part.name)} more than once. Use SEARCH/REPLACE to say which.`);
  return match;
}

function matchOverload(part: Part, namesakes: Part[], siblings: Part[]): Part | undefined {
  const exact = namesakes.find((other) => parameterTypes(other) === parameterTypes(part));
  if (exact) return exact;
  const shown = siblings.filter((other) => other.name === part.name).map(parameterTypes);
  const [open, another] = namesakes.filter((other) => !shown.includes(parameterTypes(other)));
  const delegates = codeOf(part)
    .slice(1)
    .some((line) => line.includes(`${part.name}(`) || /\bthis\(/.test(line));
  if (!open || delegates) return undefined;
  if (!another && textOf(part).some(isMark)) return open;
  throw replacesOrJoins(headLine(part), headLine(open));
}

function matchUnnamed(part: Part, old: Part[], previous: Part | undefined): Part | undefined {
  if (part.kind === "gap") return undefined;
  const peers = old.filter((other) => other.kind === part.kind);
  const text = essence(codeOf(part));
  const equal = peers.filter(
    (other) => headLine(other).trim() === headLine(part).trim() && essence(codeOf(other)) === text,
  );
  const versions =
    equal.length > 0 || part.kind !== "statement"
      ? equal
      : peers.filter((other) => isVersionOf(codeOf(part), codeOf(other)));
  if (versions.length <= 1) return versions[0];
  const next = previous && old[old.indexOf(previous) + 1];
  if (next && versions.includes(next)) return next;
  if (part.kind === "statement") throw unplaceable(headLine(part));
  return undefined;
}

function refuseLookalike(part: Part, old: Part[], matches: Map<Part, Part>): void {
  const taken = new Set(matches.values());
  const open = old.filter((other) => other.kind === "statement" && !taken.has(other)).map(codeOf);
  const twin = open.find((other) => resembles(codeOf(part), other, open));
  if (twin) throw replacesOrJoins(headLine(part), twin[0]);
}
