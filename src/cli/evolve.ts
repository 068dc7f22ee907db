import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { LOCAL_PERSON, LOCAL_PLACE } from "../../adapters/terminal/terminal.ts";
import { shownText } from "../context/shown.ts";
import { veiled, veiledQuestion } from "../engine/veiling.ts";
import { Meter } from "../engine/worker/meter.ts";
import { SandboxTurns } from "../engine/worker/sandbox-turns.ts";
import { stepContext } from "../engine/worker/step-context.ts";
import { messageOf, Refusal, SetupError } from "../errors.ts";
import { Builds } from "../evolve/builds.ts";
import { Evolution } from "../evolve/evolution.ts";
import { printable } from "../evolve/printable.ts";
import { findCheckout, Repository } from "../evolve/repository.ts";
import type { Studio } from "../evolve/round.ts";
import { suiteOptions } from "../evolve/setup.ts";
import { Suite } from "../evolve/suite.ts";
import type { Tree } from "../evolve/tree.ts";
import { nameFromRequest } from "../files/names.ts";
import { type Evolve, newHead } from "../project/head.ts";
import { protectedBy } from "../project/locks/locks.ts";
import { type Secret, secretsInText } from "../secrets/scan.ts";
import { Veil } from "../secrets/veil.ts";
import type { Settings } from "../settings.ts";
import { count, lines, some } from "../text/markdown.ts";
import { type App, withApp } from "./app.ts";
import { loadSettingsWithModel } from "./environment.ts";
import { announce } from "./logger.ts";
import { openModels } from "./models.ts";
import { untilSignal } from "./signals.ts";

interface EvolveOptions {
  rounds: number;
  goal?: string;
  test?: string;
  protect?: string[];
  restart?: boolean;
}

/** The ledger's advice is for a thread, and there is none here. */
const reworded = (text: string) => text.replace("`!budget TOKENS`", "`THREADSMITH_PROJECT_TOKENS`");
const tell = (text: string) => announce(printable(reworded(text)));

export async function evolve(dir: string, options: EvolveOptions): Promise<number> {
  if (!existsSync(dir)) throw new SetupError(`${dir}: there is no such folder. Name a git repository.`);
  if (options.test?.trim() === "") throw new SetupError('--test needs a command, such as --test "make check".');
  if (options.protect?.some((glob) => /^[\s./]*$/.test(glob))) {
    throw new SetupError('--protect needs a path or a pattern, such as --protect "docs/**".');
  }
  const checkout = await findCheckout(dir);
  const settings = storeOutside(checkout.root, await loadSettingsWithModel());
  const branch = `threadsmith/${options.goal ? nameFromRequest(options.goal) : "evolve"}-${randomUUID().slice(0, 6)}`;

  const stop = new AbortController();
  void untilSignal().then(() => stop.abort(new Refusal("Stopped.")));
  return withApp(settings, (app) =>
    Repository.using(checkout, branch, (repository) => improve(app, repository, options, stop.signal)),
  );
}

/** The store is made in the current folder by default, and `evolve .` must leave nothing in the work tree. */
function storeOutside(root: string, settings: Settings): Settings {
  const { THREADSMITH_DATA_DIR: store, THREADSMITH_CACHE_DIR: cache } = settings;
  const stays = process.env.THREADSMITH_DATA_DIR || existsSync(store) || relative(root, store).startsWith("..");
  return stays ? settings : { ...settings, THREADSMITH_DATA_DIR: join(cache, "evolve-data") };
}

async function improve(app: App, repository: Repository, options: EvolveOptions, signal: AbortSignal): Promise<number> {
  const { rounds, goal = "", protect = [], restart } = options;
  const base = await repository.readHead();
  const seconds = app.settings.THREADSMITH_RUN_SECONDS ?? app.settings.THREADSMITH_MAX_RUN_SECONDS;
  const testing = await suiteOptions(repository.checkout.root, base.tree, { ...options, seconds });
  const found = await app.tools.sandbox();
  if ("advice" in found) throw new Refusal(`\`evolve\` keeps only what it has tested in a sandbox.\n${found.advice}`);
  if (restart && found.sandbox.kind === "host") {
    throw new SetupError("--restart needs a sandbox that keeps the key from a build. Set THREADSMITH_SANDBOX=auto.");
  }

  tell(`Starting from HEAD (${base.id.slice(0, 7)}). Uncommitted changes are neither used nor touched.`);
  for (const glob of protect.filter((each) => ![...base.tree.keys()].some(protectedBy(each)))) {
    tell(`--protect ${glob} matches no file yet. Patterns start at the repository's root.`);
  }
  const id = randomUUID();
  const veil = await veilOver(base.tree, id);
  const suite = new Suite(veiled(app.tools.verifier, veil), base.tree, testing);
  const passed = await suite.baseline(signal);
  tell(`${count(passed.length, "test")} passing${testing.command ? ` with: ${testing.command}` : "."}`);

  const studio = await openStudio(app, id, veil, signal);
  const { nodeModules } = testing;
  const builds = restart && nodeModules ? new Builds({ ...found, ...testing, nodeModules, studio, signal }) : undefined;
  const evolution = new Evolution(
    { repository, suite, studio, builds, veil, goal, protect, signal, tell },
    base,
    passed,
  );
  try {
    await evolution.run(rounds);
    return 0;
  } catch (error) {
    if (!(error instanceof Refusal || signal.aborted)) throw error;
    tell(messageOf(signal.reason ?? error));
    return 1;
  } finally {
    console.log(printable(summary(evolution.past, repository.branch, await app.core.ledger.spent(id))));
  }
}

async function veilOver(tree: Tree, id: string): Promise<Veil> {
  const found = new Map<string, Secret[]>();
  for (const [path, { bytes }] of tree) {
    const secrets = await secretsInText(shownText(path, bytes) ?? "", path);
    if (secrets.length > 0) found.set(path, secrets);
  }
  if (found.size > 0) tell(`What looks like a secret in ${some([...found.keys()])} is masked for the model.`);
  return new Veil(id, [...found.values()].flat());
}

/** The way to the model. The run is booked like a project of the terminal's, so all three budgets hold. */
async function openStudio(
  { core, tools, settings }: App,
  id: string,
  veil: Veil,
  signal: AbortSignal,
): Promise<Studio> {
  const thread = { ...LOCAL_PLACE, thread: id };
  const head = newHead({ id, name: id, request: "", recipe: "program", thread, creator: LOCAL_PERSON }, Date.now());
  const meter = new Meter(core, await openModels(settings, core.log));
  const notices: string[] = [];
  const turns = new SandboxTurns(tools, core.runs);
  const context = await stepContext({ core, turns, meter }, { head, step: { kind: "propose" }, signal }, { notices });
  return {
    ...context,
    show() {},
    notice: tell,
    ask(question) {
      tell(`  asking the ${question.persona === "planner" ? "Planner" : "Coder"}`);
      const ask = () => context.ask(veiledQuestion(question, veil));
      return meter.patiently({ head, tell }, ask, signal).finally(() => notices.splice(0).forEach(tell));
    },
  };
}

function summary(past: Evolve["past"], branch: string, tokens: number): string {
  const kept = past.filter((round) => round.kept).length;
  return lines(
    ...past.map(({ title, outcome }, index) => `${index + 1}. ${title}: ${outcome.split("\n")[0]}`),
    `Kept ${kept} of ${count(past.length, "round")}, for ${count(tokens, "token")}.`,
    kept > 0 ? `Branch: ${branch}` : "No branch was added.",
  );
}
