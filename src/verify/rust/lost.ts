// The run has the baseline's inline tests whatever the Coder did. What is delivered must have them too.
import { lostMessage } from "../lost.ts";
import { examplesInMarkdown, type Item, isTestCode, marksTest, parseRust, proseOf } from "./items.ts";

interface Proof {
  label: string;
  /** Without what a formatter changes. */
  code: string;
}

const RUNNABLE = /^\s*(`{3,}|~{3,})([ ,]|rust|no_run|should_panic|compile_fail|edition\d+|E\d+)*\r?\n/;

const squeezed = (code: string) => code.replace(/\s+/g, "").replace(/,(?=[)\]}])/g, "");

function examplesIn(markdown: string, label: string): Proof[] {
  const blocks = examplesInMarkdown(markdown).filter((block) => RUNNABLE.test(block));
  return blocks.map((block) => ({ label, code: squeezed(block) }));
}

function proofsOf(item: Item): Proof[] {
  const isMadeByMacro = /^(macro_invocation|expression_statement)/.test(item.kind) && isTestCode(item);
  if (marksTest(item) || isMadeByMacro) {
    return [{ label: `the test \`${item.name || item.text.split("\n")[0]}\``, code: squeezed(item.text) }];
  }
  const label = item.name ? `an example of \`${item.name}\`` : "an example";
  return [...examplesIn(proseOf(item), label), ...item.items.flatMap(proofsOf)];
}

async function proofsIn(path: string, text = ""): Promise<Proof[]> {
  return path.endsWith(".md") ? examplesIn(text, "an example") : proofsOf(await parseRust(text));
}

export interface Edited {
  path: string;
  before: string | undefined;
  now: string | undefined;
}

/** Names the tests and examples that these edits changed or removed. One that only moved is not lost. */
export async function lostTests(edits: Edited[]): Promise<string | undefined> {
  const [kept, lost] = [new Set<string>(), new Set<string>()];
  for (const { path, now } of edits) for (const { code } of await proofsIn(path, now)) kept.add(code);
  for (const { path, before } of edits) {
    for (const { label, code } of await proofsIn(path, before)) if (!kept.has(code)) lost.add(`${label} in ${path}`);
  }
  return lostMessage([...lost]);
}
