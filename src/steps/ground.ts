import type { Changes, Ground } from "../agent/mirror.ts";
import { storedText } from "../context/shown.ts";
import type { Texts } from "../context/texts.ts";
import { Refusal } from "../errors.ts";
import type { FileTree } from "../files/file-tree.ts";
import { pace } from "../pace.ts";
import { withoutHeld } from "../project/held.ts";
import { faultsOf, testTally } from "../project/messages/evidence.ts";
import type { FileRef, Tests } from "../project/schema.ts";
import { overlay } from "../project/tree.ts";
import { isTable } from "../recipes/tables.ts";
import { paragraphs, some } from "../text/markdown.ts";
import { isTestFile } from "../verify/conventions.ts";
import { locksOf } from "./baseline.ts";
import { saveVersion } from "./changes.ts";
import type { StepContext } from "./context.ts";
import { examine, testJobOf } from "./examine.ts";
import { readTexts } from "./reading.ts";

const REPORT_CHARS = 6_000;

/** Ends the Coder's step until a manager has answered. */
export class PackagesWanted extends Error {
  readonly packages: string[];

  constructor(packages: string[]) {
    super("A package needs approval");
    this.packages = packages;
  }
}

interface Footing {
  /** The program and the tests that the persona may see, and the texts of both. */
  program: FileRef[];
  tests: Tests;
  files: Texts;
  refusal: Ground["refusal"];
  /** What they become with the persona's changes. */
  changed(changes: Changes): Promise<{ program: FileRef[]; tests: Tests }>;
  /** Whether a package that needs approval is put to the manager. */
  mayAsk?: boolean;
}

export async function groundOn(context: StepContext, footing: Footing): Promise<Ground> {
  const { head, verifier, veil, signal } = context;
  let masked: Promise<FileTree> | undefined;

  async function laidOut(changes: Changes): Promise<FileTree> {
    masked ??= maskedTree(context, overlay(head.inputs, footing.program, footing.tests.files));
    const files = await masked;
    const written: [string, string | null][] = [];
    for (const [path, text] of changes) {
      written.push([path, text && (await storedText(path, text, async () => files.bytes(path)))]);
    }
    return files.with(written);
  }

  function unapproved(packages: string[]): Error {
    return footing.mayAsk
      ? new PackagesWanted(packages)
      : new Refusal(`The manager has not allowed ${some(packages)}.`);
  }

  return {
    files: footing.files,
    refusal: footing.refusal,
    isStandIn: (word) => veil.reveal(word) !== word,
    canRun: "sandbox" in (await context.sandbox()),
    signal,
    laidOut,
    async open(changes) {
      const { program, tests } = await footing.changed(changes);
      const { job } = await testJobOf(context, program, tests, false);
      const env = Object.entries(job.env ?? {}).map(([name, value]) => [
        name,
        veil.hide(`${name}="${value}"`).slice(name.length + 2, -1),
      ]);
      const shell = await verifier.open(
        { ...job, shown: { files: await laidOut(changes), env: Object.fromEntries(env) } },
        signal,
      );
      if (shell.kind === "open") return shell;
      throw shell.kind === "needsApproval" ? unapproved(shell.packages) : new Refusal(shell.advice);
    },
    async test(changes) {
      const { program, tests } = await footing.changed(changes);
      const examined = await examine(context, { number: 0, files: program }, tests, false);
      if ("packages" in examined) throw unapproved(examined.packages);
      const { evidence } = examined;
      const gist = testTally(evidence);
      return { gist, report: paragraphs(`Result: ${gist}.`, evidence.obstacle, faultsOf(evidence, REPORT_CHARS)) };
    },
  };
}

/** A command could spell a secret out in any code, so the folder holds stand-ins. Nor does it hold the manager's rows. */
async function maskedTree({ contents, veil }: StepContext, files: FileRef[]): Promise<FileTree> {
  const isData = ({ path, owner }: FileRef) => owner === "manager" && isTable(path) && !isTestFile(path);
  const tree = (await contents.tree(files)).without(files.filter(isData).map(({ path }) => path));
  const hidden: [string, string][] = [];
  for (const path of veil.isEmpty ? [] : tree.paths) {
    const text = tree.text(path);
    const shown = text && veil.hide(text, path);
    if (shown && shown !== text) hidden.push([path, shown]);
    await pace();
  }
  return tree.with(hidden);
}

/** The ground of whoever works on the program, or on a copy of it: all but the held tests, under the Coder's locks. */
export async function programGround(
  context: StepContext,
  program: FileRef[],
  options: { tests?: Tests; mayAsk?: boolean } = {},
): Promise<Ground> {
  const { head } = context;
  const all = options.tests ?? head.tests;
  const { tests } = withoutHeld({ ...head, tests: all });
  const locks = await locksOf(context, all);
  return groundOn(context, {
    program,
    tests,
    files: await readTexts(context, overlay(head.inputs, program, tests.files)),
    refusal: (path) => locks.refusal("coder", path),
    changed: async (changes) => ({ program: await saveVersion(context, program, changes), tests }),
    mayAsk: options.mayAsk,
  });
}
