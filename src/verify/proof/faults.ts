import { diffArrays } from "diff";
import { type Fault, faultsIn } from "../../syntax/faults.ts";
import { grammarOf } from "../../syntax/grammars.ts";
import { spliced } from "../../syntax/splice.ts";
import { isRunnerConfig, isTestFile } from "../conventions.ts";
import type { Stage } from "../script.ts";
import type { PlantedFault } from "../verifier.ts";

/** A source with one fault in it. */
export interface Planting extends PlantedFault {
  source: string;
}

const MOST_SOURCES = 40;
const LONGEST_SOURCE = 500_000;

export function changedSources({ files, baseline, locked }: Stage): string[] {
  const isProgram = (path: string) => !locked.has(path) && !isTestFile(path) && !isRunnerConfig(path);
  return files.changedSince(baseline).filter((path) => files.has(path) && grammarOf(path) && isProgram(path));
}

function changedLines(before: string, after: string): Set<number> {
  const [old = [], now = []] = [before, after].map((text) => text.split("\n").map((line) => line.trim()));
  const parts = diffArrays(old, now, { maxEditLength: 2_000 }) ?? [{ added: true, removed: false, value: now }];
  const isNew = parts.filter(({ removed }) => !removed).flatMap(({ added, value }) => value.map(() => added));
  return new Set(isNew.flatMap((added, index) => (added ? index + 1 : [])));
}

function planted(path: string, text: string, fault: Fault): Planting {
  const source = spliced(text, [fault]);
  const [was = "", now = ""] = [text, source].map((each) => each.split("\n")[fault.line - 1]?.trim());
  return { path, line: fault.line, was, now, source };
}

/**
 * Faults in the changed lines, taken from each function in turn. Those that the tests name get two turns before the
 * others get one, so that a program's drawing does not crowd out its logic.
 */
export async function chooseFaults(stage: Stage, tests: string[], most: number): Promise<Planting[]> {
  const named = new Set(tests.flatMap((path) => stage.files.text(path)?.match(/[\w$]+/g) ?? []));
  const found: { path: string; text: string; fault: Fault; turn: number }[] = [];
  for (const path of most > 0 ? changedSources(stage).slice(0, MOST_SOURCES) : []) {
    const [grammar, text] = [grammarOf(path), stage.files.text(path)];
    if (!grammar || !text || text.length > LONGEST_SOURCE) continue;
    const faults = await faultsIn(grammar, text, changedLines(stage.baseline.text(path) ?? "", text));
    const taken = new Map<string | number | undefined, number>();
    const next = (key: string | number | undefined) => taken.set(key, (taken.get(key) ?? 0) + 1).get(key) ?? 0;
    // Each line has its first fault before any has a second.
    const spread = faults.map((fault) => ({ fault, nth: next(fault.line) })).sort((a, b) => a.nth - b.nth);
    for (const { fault } of spread) {
      const nth = next(fault.within);
      found.push({ path, text, fault, turn: named.has(fault.within ?? "") ? nth : 3 * nth - 0.5 });
    }
  }
  return found
    .sort((a, b) => a.turn - b.turn)
    .slice(0, most)
    .map(({ path, text, fault }) => planted(path, text, fault));
}
