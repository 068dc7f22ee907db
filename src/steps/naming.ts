import type { Changes } from "../agent/mirror.ts";
import type { TextFiles } from "../files/files.ts";
import { withInterface } from "../personas/read-plan.ts";
import type { OutcomeOf } from "../project/outcome.ts";
import { outline } from "../syntax/outline.ts";
import { code, shorten } from "../text/markdown.ts";
import { isTestFile } from "../verify/conventions.ts";

const MOST_NAMES = 8;
const NAME_CHARS = 200;

/** The new functions and classes, with their parameters and nothing of what they do. */
async function definitionsAdded(before: TextFiles, changes: Changes): Promise<string[]> {
  const added: string[] = [];
  for (const [path, text] of changes) {
    if (!text || isTestFile(path)) continue;
    const [old, lines] = [before.get(path) ?? "", text.split("\n")];
    const oldLines = new Set(old.split("\n"));
    // Most changes touch no definition's first line, and then the old text needs no parse.
    const touched = (await outline(path, text))?.filter(({ start, head = start }) => !oldLines.has(lines[head] ?? ""));
    if (!touched?.length) continue;
    const known = new Set((await outline(path, old))?.map(({ name }) => name));
    for (const { kind, name = "_", start, head = start } of touched) {
      if ((kind !== "function" && kind !== "class") || known.has(name) || name.startsWith("_")) continue;
      const parameters = /\([^()]{0,150}\)/.exec(lines[head]?.split(name).slice(1).join(name) ?? "")?.[0];
      added.push(`${code(name + (parameters ?? ""))} in ${code(path)}`);
    }
  }
  return added;
}

/** What feedback adds to the plan's interface: the names that the Coder gave, or else the new definitions. */
export async function nameFeature(
  plan: string,
  given: string[],
  before: TextFiles,
  changes: Changes,
): Promise<OutcomeOf<"coded">["named"]> {
  const found = given.length > 0 ? given : await definitionsAdded(before, changes);
  const fresh = found.map((name) => `- ${shorten(name, NAME_CHARS)}`).filter((line) => !plan.includes(line));
  const names = [...new Set(fresh)].slice(0, MOST_NAMES);
  return names.length > 0 ? { names, plan: withInterface(plan, names) } : undefined;
}
