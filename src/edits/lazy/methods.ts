import { Refusal } from "../../errors.ts";
import { grammarOf } from "../../syntax/grammars.ts";
import { quote } from "../lines.ts";
import { codeOf, headLine, indentOfPart, isDefinition, type Part, textOf } from "./parts.ts";

function classesIn(parts: Part[]): Part[] {
  return parts.flatMap((part) => (part.kind === "class" ? [part, ...classesIn(part.children)] : []));
}

const hasMember = (host: Part, { name }: Part) =>
  name !== undefined && host.children.some((child) => child.name === name);

/** The parts at the top of a snippet that are members of a class, and came without it. */
export function looseMembers(path: string, code: Part[], old: Part[]): Part[] {
  const members = classesIn(old).map((host) => host.children.map(({ name }) => name));
  if (members.length === 0) return [];
  const names = {
    members: new Set(members.flat()),
    top: new Set(old.map(({ name }) => name)),
    selfish: new Set(old.filter((part) => /\((self|cls)\b/.test(headLine(part))).map(({ name }) => name)),
  };
  const methods = new Set(code.filter((part) => isLooseMethod(path, part, names)));
  const [first] = methods;
  const indent = first && indentOfPart(first);
  return code.filter((part) => methods.has(part) || (indent && part.name && indentOfPart(part) === indent));
}

type Names = Record<"members" | "top" | "selfish", Set<string | undefined>>;

function isLooseMethod(path: string, part: Part, names: Names): boolean {
  const language = grammarOf(path)?.name;
  if (language === "Go") return false;
  if (language === "Java")
    return (
      part.kind === "function" ||
      (part.kind === "variable" && /^\s*(private|protected|public|static) /.test(headLine(part)))
    );
  if (part.kind !== "function" || /^\s*(export |async )*(function|const|let) /.test(headLine(part))) return false;
  const takesSelf = /^[^(]*\(\s*(&('\w+ )?)?(mut )?(self|cls)\b/.test(codeOf(part).slice(0, 2).join(" "));
  if (takesSelf) return !names.selfish.has(part.name);
  const isStatic = textOf(part).some((line) => /^\s*@staticmethod|\bSelf\b/.test(line));
  return (
    isStatic ||
    (!names.top.has(part.name) && names.members.has(part.name) && (indentOfPart(part) !== "" || language === "Rust"))
  );
}

/** Each class, with the loose members that belong to it and the elisions among them. */
export function routeMethods(old: Part[], fresh: Part[], loose: ReadonlySet<Part>): Map<Part, Part[]> {
  const classes = classesIn(old);
  const named = [...loose].filter((part) => classes.some((host) => hasMember(host, part)));
  const complete = new Set(classes.filter((host) => named.every((part) => hasMember(host, part))));
  const homes = new Map([...loose].map((part) => [part, homeOf(part, classes, complete)]));
  const withMethods = classes.filter(
    (host) => host.children.some(isDefinition) && !/^\s*(pub )?(trait|mod) | for /.test(headLine(host)),
  );
  const candidates = withMethods.length > 0 ? withMethods : classes;
  const routes = new Map<Part, Part[]>();
  let host = [...homes.values()].find(Boolean) ?? (candidates.length === 1 ? candidates[0] : undefined);
  for (const part of fresh.filter((one) => loose.has(one) || (one.kind === "gap" && loose.size > 0))) {
    host = homes.get(part) ?? host;
    if (!host) throw homeless([...loose][0] ?? part);
    routes.set(host, [...(routes.get(host) ?? []), part]);
  }
  // A new method goes at the end of its class unless the snippet shows a neighbour.
  return new Map(
    [...routes].map(([home, members]) => [
      home,
      members.some((part) => homes.get(part)) ? members : members.filter((part) => loose.has(part)),
    ]),
  );
}

/** `complete` is the classes that have every known member which the snippet shows. */
function homeOf(part: Part, classes: Part[], complete: Set<Part>): Part | undefined {
  const hosts = classes.filter((host) => hasMember(host, part));
  if (hosts.length <= 1) return hosts[0];
  const [shared, alsoShared] = hosts.filter((host) => complete.has(host));
  if (shared && !alsoShared) return shared;
  throw homeless(part);
}

function homeless(part: Part): Refusal {
  return new Refusal(
    `It is unclear which class ${quote(headLine(part))} belongs to. Show it under its class's first line.`,
  );
}
