import type { Changes, Ground } from "../agent/mirror.ts";
import { storedText } from "../context/shown.ts";
import type { Texts } from "../context/texts.ts";
import { Refusal } from "../errors.ts";
import type { FileTree } from "../files/file-tree.ts";
import { forModel } from "../files/pictures.ts";
import { withoutHeld } from "../project/held.ts";
import { faultsOf, testTally } from "../project/messages/evidence.ts";
import type { FileRef, Tests } from "../project/schema.ts";
import { overlay, pathsOf } from "../project/tree.ts";
import { isTable } from "../recipes/tables.ts";
import { paragraphs, some } from "../text/markdown.ts";
import { readSteps } from "../verify/browser/steps.ts";
import { isTestFile } from "../verify/conventions.ts";
import { locksOf, programOf } from "./baseline.ts";
import { saveVersion } from "./changes.ts";
import type { StepContext } from "./context.ts";
import { examine, testJobOf } from "./examine.ts";
import { masked } from "./masked.ts";
import { readTexts } from "./reading.ts";

const REPORT_CHARS = 6_000;
const BARE = "The program is not run for a question. Read and search.";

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
  /** The tests get the true secrets and data, so code that nobody will ever see is not put to them. */
  isThrownAway?: boolean;
  /** Nothing is installed, built or tested. */
  isBare?: boolean;
}

export async function groundOn(context: StepContext, footing: Footing): Promise<Ground> {
  const { verifier, veil, signal } = context;
  let showing: ReturnType<typeof masked> | undefined;
  const shown = () => (showing ??= shownOf(context, footing));

  async function laidOut(changes: Changes): Promise<FileTree> {
    const { files } = await shown();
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
    isBare: footing.isBare,
    signal,
    laidOut,
    async open(changes) {
      const { program, tests } = await footing.changed(changes);
      const { job } = await testJobOf(context, program, tests, false);
      const shell = await verifier.open(
        { ...job, isBare: footing.isBare, shown: { ...(await shown()), files: await laidOut(changes) } },
        signal,
      );
      if (shell.kind === "open") return shell;
      throw shell.kind === "needsApproval" ? unapproved(shell.packages) : new Refusal(shell.advice);
    },
    async play(changes, steps) {
      if (footing.isBare) throw new Refusal(BARE);
      const { program, tests } = await footing.changed(changes);
      const job = { ...(await programOf(context, program, tests)), ...(await shown()), files: await laidOut(changes) };
      const ran = await verifier.run({ ...job, args: [], play: readSteps(steps) }, signal);
      if (ran.kind !== "ran") throw ran.kind === "needsApproval" ? unapproved(ran.packages) : new Refusal(ran.advice);
      const [last] = ran.pictures;
      const report = paragraphs(
        ran.problem,
        ran.faults ?? (last && "The steps were done, with no fault."),
        ran.stdout,
        ran.stderr,
      );
      return { report, picture: last && (await forModel(last.bytes)) };
    },
    async test(changes) {
      if (footing.isBare) throw new Refusal(BARE);
      const { program, tests } = footing.isThrownAway ? footing : await footing.changed(changes);
      const examined = await examine(context, { number: 0, files: program }, tests, false);
      if ("packages" in examined) throw unapproved(examined.packages);
      const { evidence } = examined;
      const gist = testTally(evidence);
      return {
        gist,
        report: paragraphs(
          `Result${footing.isThrownAway && changes.size > 0 ? ", without your changes" : ""}: ${gist}.`,
          evidence.obstacle,
          faultsOf(evidence, REPORT_CHARS),
        ),
      };
    },
  };
}

/** A command could spell a secret out in any code, so the folder holds stand-ins. Nor does it hold the manager's rows. */
async function shownOf(context: StepContext, { program, tests }: Footing): ReturnType<typeof masked> {
  const isData = ({ path, owner }: FileRef) => owner === "manager" && isTable(path) && !isTestFile(path);
  const data = overlay(context.head.inputs, program, tests.files).filter(isData);
  const { files, env } = await programOf(context, program, tests);
  return masked({ files: files.without(pathsOf(data)), env }, context.veil);
}

/** The ground of whoever works on the program, or on a copy of it: all but the held tests, under the Coder's locks. */
export async function programGround(
  context: StepContext,
  program: FileRef[],
  options: { tests?: Tests; isCoders?: boolean; isBare?: boolean } = {},
): Promise<Ground> {
  const { head } = context;
  const all = options.tests ?? head.tests;
  const { tests } = withoutHeld({ ...head, tests: all });
  const locks = await locksOf(context, all);
  return groundOn(context, {
    program,
    tests,
    files: await readTexts(context, overlay(head.pictures, head.inputs, program, tests.files)),
    refusal: (path) => locks.refusal("coder", path),
    changed: async (changes) => ({ program: await saveVersion(context, program, changes), tests }),
    mayAsk: options.isCoders,
    isThrownAway: !options.isCoders,
    isBare: options.isBare,
  });
}
