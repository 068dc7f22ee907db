import type { Question } from "../agent/voice.ts";
import type { Head } from "../project/head.ts";
import type { FileRef } from "../project/schema.ts";
import { MOST_SECRETS, type Secret, scanFile, scannedBefore, secretsInText } from "../secrets/scan.ts";
import { STAND_IN_GUIDE, standInsIn, Veil } from "../secrets/veil.ts";
import type { NotRun, ProgramRun, Proof, TestCase, TestRun, Verifier } from "../verify/verifier.ts";
import type { Contents } from "./store/contents.ts";

/** For the store's frozen lists, which are the long ones. */
const listed = new WeakMap<FileRef[], Secret[]>();

/** Only what a manager brought can hold a secret: a model knows none. */
async function secretsIn(contents: Contents, files: FileRef[]): Promise<Secret[]> {
  const known = listed.get(files);
  if (known) return known;
  const secrets = new Map<string, Secret>();
  const add = (found: Secret[]) => {
    for (const secret of secrets.size > MOST_SECRETS ? [] : found) {
      if (!secrets.get(secret.value)?.spreads) secrets.set(secret.value, secret);
    }
  };
  const unread: FileRef[] = [];
  for (const file of files) {
    const found = file.owner === "manager" ? scannedBefore(file) : [];
    if (found) add(found);
    else unread.push(file);
  }
  for await (const [file, bytes] of contents.stream(unread)) {
    add(await scanFile(file, bytes));
  }
  if (Object.isFrozen(files)) listed.set(files, [...secrets.values()]);
  return [...secrets.values()];
}

/** Covers the baseline, the operator's variables for the tests, and any `more` files. */
export async function veilOf(
  contents: Contents,
  head: Head,
  { more = [], env = {} }: { more?: FileRef[][]; env?: Record<string, string> } = {},
): Promise<Veil> {
  const variables = Object.entries(env).map(([name, value]) => `${name}="${value}"`);
  const secrets = [...(await secretsInText(variables.join("\n"), ""))];
  // A teammate's lines may stand in a file that the Coder has changed too.
  for (const files of [
    head.repository?.theirs ?? [],
    head.replaced,
    head.inputs,
    head.version?.files ?? [],
    head.tests.files,
    ...more,
  ]) {
    secrets.push(...(await secretsIn(contents, files)));
  }
  return new Veil(head.id, secrets);
}

/** Files come masked already. This catches whatever else in a prompt holds a secret. */
export function veiledQuestion(question: Question, veil: Veil): Question {
  const { user, exchanges } = reworded({ ...question, system: "" }, (text) => veil.hide(text));
  const system = standInsIn(user).length > 0 ? `${question.system}\n\n${STAND_IN_GUIDE}` : question.system;
  return { ...question, system, user, exchanges };
}

/** Changes all that a model is told. Its own words go back as they came. */
export function reworded(question: Question, change: (text: string) => string): Question {
  const exchanges = question.exchanges?.map((exchange) => ({
    ...exchange,
    results: exchange.results.map((result) => ({ ...result, text: change(result.text) })),
    remark: exchange.remark && change(exchange.remark),
  }));
  return { ...question, system: change(question.system), user: change(question.user), exchanges };
}

/** A program may print what its files hold. That is masked before anything shortens it, and so cuts a secret in two. */
export function veiled(verifier: Verifier, veil: Veil): Verifier {
  const hide = <Text extends string | undefined>(text: Text) => (text && veil.hide(text)) as Text;
  const hideCase = ({ failure, ...test }: TestCase): TestCase => ({
    ...test,
    // A test's parameters are part of its name.
    id: test.id === test.file ? test.id : hide(test.id),
    ...(failure && { failure: { ...failure, error: hide(failure.error), statement: hide(failure.statement) } }),
  });
  function tested(run: TestRun | NotRun): TestRun | NotRun {
    if (run.kind !== "tested") return run;
    return { ...run, cases: run.cases.map(hideCase), problem: hide(run.problem), log: hide(run.log) };
  }
  function proved(proof: Proof | NotRun): Proof | NotRun {
    if (proof.kind !== "proved") return proof;
    const survivors = proof.survivors.map((fault) => {
      const was = veil.hide(fault.was, fault.path);
      // A secret with a fault in it would not be known for one.
      return { ...fault, was, now: was === fault.was ? fault.now : "a small change to that line" };
    });
    return { ...proof, survivors, discredited: proof.discredited.map(hideCase) };
  }
  function ran(run: ProgramRun | NotRun): ProgramRun | NotRun {
    if (run.kind !== "ran") return run;
    return {
      ...run,
      stdout: hide(run.stdout),
      stderr: hide(run.stderr),
      faults: hide(run.faults),
      problem: hide(run.problem),
    };
  }
  return {
    obstacle: (entry) => verifier.obstacle(entry),
    relock: (program, signal) => verifier.relock(program, signal),
    serve: (program, signal) => verifier.serve(program, signal),
    async open(job, signal) {
      const shell = await verifier.open(job, signal);
      if (shell.kind !== "open") return shell;
      return {
        ...shell,
        async run(command, stop) {
          const result = await shell.run(command, stop);
          return { ...result, output: hide(result.output), problems: result.problems.map(hide) };
        },
      };
    },
    async prove(job, signal) {
      const [passed = [], passedBefore = []] = [job.passed, job.passedBefore].map((ids) =>
        ids.map((id) => veil.reveal(id)),
      );
      return proved(await verifier.prove({ ...job, passed, passedBefore }, signal));
    },
    test: async (job, signal) => tested(await verifier.test(job, signal)),
    run: async (job, signal) => ran(await verifier.run(job, signal)),
  };
}
