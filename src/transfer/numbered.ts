import { basename, resolve } from "node:path";
import type { Archive, ArchivedVersion } from "./archive.ts";
import { planOfManifest } from "./manifest.ts";
import { editedText, type Imported, readSaved } from "./saved.ts";

const PLAN = /^(?:MasterPlan\.txt|plan_v([1-9]\d{0,5})\.md)$/i;
const SCRIPT = /^script_v([1-9]\d{0,5})\.py$/i;
const COMMENTS = /^comments_v([1-9]\d{0,5})\.(?:log|txt|py)$/i;

interface Numbered {
  name: string;
  number: number;
  bytes: Uint8Array;
  text: string;
  at: number;
}

export function isNumberedProject(names: string[]): boolean {
  return names.some((name) => PLAN.test(name) || SCRIPT.test(name));
}

/** Reads a project that is only numbered files, as AutoGen IterativeCoding saves one. */
export async function readNumberedProject(dir: string, names: string[]): Promise<Imported> {
  const plans = onePerNumber(await readSeries(dir, names, PLAN)).filter(({ text }) => text.trim());
  const scripts = onePerNumber(await readSeries(dir, names, SCRIPT));
  const comments = scripts.length > 0 ? await readSeries(dir, names, COMMENTS) : [];

  // The series may differ in length. Comments belong to the newest script that existed for them to review.
  const reviews = comments.map(({ number, text, at }) => {
    const reviewed = scripts.findLast((script) => script.number <= number);
    return { version: reviewed?.number ?? number, text, at };
  });
  const name = basename(resolve(dir));
  const archive: Archive = {
    name,
    request: `Continue the imported project ${name}.`,
    recipe: "program",
    phase: phaseOf(plans, scripts, reviews),
    notes: [],
    plans: plans.map(({ number, text, at }) => ({ revision: number, text, at })),
    versions: scripts.map((script) => toVersion(script, plans.at(-1)?.number ?? 0)),
    reviews,
  };
  const used = new Set([...plans, ...scripts, ...comments].map((file) => file.name));
  const strays = names.filter((stray) => !used.has(stray));
  return {
    archive,
    leftOut: strays.map(
      (stray) => `${stray} (${PLAN.test(stray) ? "holds no plan to use" : "not part of the project"})`,
    ),
  };
}

async function readSeries(dir: string, names: string[], pattern: RegExp): Promise<Numbered[]> {
  const series: Numbered[] = [];
  for (const name of names) {
    const match = pattern.exec(name);
    if (!match) continue;
    const { bytes, at } = await readSaved(dir, name);
    series.push({ name, number: Number(match[1] ?? 1), bytes, text: editedText(name, bytes), at });
  }
  return series.sort((a, b) => a.number - b.number || a.at - b.at);
}

function onePerNumber(series: Numbered[]): Numbered[] {
  return series.filter((file, index) => file.number !== series[index + 1]?.number);
}

function phaseOf(plans: Numbered[], scripts: Numbered[], reviews: Archive["reviews"]): Archive["phase"] {
  const latest = scripts.at(-1);
  if (plans.length === 0 || !latest) return "planning";
  return reviews.at(-1)?.version === latest.number ? "reviewing" : "coding";
}

function toVersion({ name, number, bytes, at }: Numbered, planRevision: number): ArchivedVersion {
  const files = new Map([["script.py", bytes]]);
  return {
    number,
    at,
    summary: `Imported from ${name}`,
    ...planOfManifest(number, planRevision),
    files,
    owners: new Map(),
    locked: [],
  };
}
