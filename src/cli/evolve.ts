import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { lockDataDir } from "../../storage/sqlite.ts";
import type { Brought } from "../engine/entry.ts";
import { keys } from "../engine/store/keys.ts";
import { Refusal, SetupError } from "../errors.ts";
import { Branch } from "../evolve/branch.ts";
import { bringIn, type EvolveOptions } from "../evolve/bring-in.ts";
import { restarting } from "../evolve/restart.ts";
import { nameFromRequest } from "../files/names.ts";
import { findCheckout } from "../git/checkout.ts";
import { commitAt } from "../git/objects.ts";
import { currentEvidence, type Head } from "../project/head.ts";
import { summaryOf } from "../project/loops/evolve.ts";
import type { Outcome } from "../project/outcome.ts";
import { provesPass } from "../project/verdict.ts";
import type { Settings } from "../settings.ts";
import type { RunStep } from "../steps/context.ts";
import { runStep } from "../steps/steps.ts";
import { count, lines, printable } from "../text/markdown.ts";
import { type App, withApp } from "./app.ts";
import { loadSettingsWithModel } from "./environment.ts";
import { announce } from "./logger.ts";
import { openUnattended } from "./unattended.ts";

export async function evolve(dir: string, options: EvolveOptions): Promise<number> {
  if (!existsSync(dir)) throw new SetupError(`${dir}: there is no such folder. Name a git repository.`);
  if (options.test?.trim() === "") throw new SetupError('--test needs a command, such as --test "make check".');
  if (options.protect?.some((glob) => /^[\s./]*$/.test(glob))) {
    throw new SetupError('--protect needs a path or a pattern, such as --protect "docs/**".');
  }
  const checkout = await findCheckout(dir);
  const settings = storeOutside(checkout.root, await loadSettingsWithModel());
  if (await commitAt(checkout.root, "refs/heads/threadsmith")) {
    throw new Refusal("Git allows no branch `threadsmith/...` beside the one called `threadsmith`. Rename that.");
  }
  const brought = await bringIn(
    checkout,
    options,
    settings.THREADSMITH_RUN_SECONDS ?? settings.THREADSMITH_MAX_RUN_SECONDS,
  );

  return withApp(settings, async (app) => {
    const steps = await stepsFor(app, options);
    const { entry, dispatcher, atRest } = await openUnattended(app);
    announce(`Starting from HEAD (${checkout.commit.slice(0, 7)}). Uncommitted changes are neither used nor touched.`);
    const stem = options.goal ? nameFromRequest(options.goal) : "evolve";
    const branch = new Branch(checkout, (id) => `threadsmith/${stem}-${id.slice(0, 6)}`);
    const publish = (head: Head) => branch.follow(head, app.core.projects.contents(head.id));
    await app.work(async (step, context) => {
      if (step.kind === "propose") await publish(context.head);
      const outcome = await steps(step, context);
      return outcome.kind === "needsApproval" ? untested(context.head, outcome.packages) : outcome;
    });

    const interrupted = await findInterrupted(app, brought);
    if (interrupted)
      announce(`Going on with the run that was cut off after ${count(interrupted.rounds.length, "round")}.`);
    const { id } = interrupted ?? (await entry.start(brought));
    await (interrupted ? dispatcher.recover([id]) : claim(app, id));
    const head = await atRest(id);
    console.log(printable(summary(head, await app.core.ledger.spent(id))));
    await publish(head);
    console.log(branch.name ? `Branch: ${branch.name}` : "No branch was added.");
    const evidence = currentEvidence(head);
    if (head.rounds.length === 0 && evidence && !provesPass(evidence)) {
      announce(
        lines(
          "The tests fail to begin with, in the sandbox. Mend them, or name another command with --test.",
          evidence.obstacle,
        ),
      );
    }
    return head.rounds.length === options.rounds ? 0 : 1;
  });
}

/** The store is made in the current folder by default, and `evolve .` must leave nothing in the work tree. */
function storeOutside(root: string, settings: Settings): Settings {
  const { THREADSMITH_DATA_DIR: store, THREADSMITH_CACHE_DIR: cache } = settings;
  const stays = process.env.THREADSMITH_DATA_DIR || existsSync(store) || relative(root, store).startsWith("..");
  return stays ? settings : { ...settings, THREADSMITH_DATA_DIR: join(cache, "evolve-data") };
}

async function stepsFor({ tools }: App, { restart }: EvolveOptions): Promise<RunStep> {
  const found = await tools.sandbox();
  if ("advice" in found) throw new Refusal(`\`evolve\` keeps only what it has tested in a sandbox.\n${found.advice}`);
  if (restart && found.sandbox.kind === "host") {
    throw new SetupError("--restart needs a sandbox that keeps the key from a build. Set THREADSMITH_SANDBOX=auto.");
  }
  return restart ? restarting(found.sandbox, runStep) : runStep;
}

/** Nobody is here to allow a package, so a version that needs one fails. */
function untested({ version, tests }: Head, packages: string[]): Outcome {
  const problem = `The tests need ${packages.join(", ")}. Name them in THREADSMITH_ALLOWED_PACKAGES if you trust them.`;
  const nothing = { passed: [], failed: [], skipped: [], setAside: [], outputs: [] };
  const evidence = { version: version?.number ?? 1, testsRevision: tests.revision, problem, ...nothing };
  return { kind: "tested", evidence, log: undefined, retried: [] };
}

/** The project of the same command on the same commit, if its process died in mid-loop. */
async function findInterrupted(app: App, { repository, loop, test }: Brought): Promise<Head | undefined> {
  const { projects } = app.core;
  for (const id of await projects.records.list(keys.busy("terminal"))) {
    const head = await projects.head(id).catch(() => undefined);
    if (head?.loop?.kind !== "evolve" || head.tests.command !== test) continue;
    const { kind, rounds, goal, protect } = head.loop;
    const isSameCommit = head.repository?.name === repository?.name && head.repository?.commit === repository?.commit;
    if (isSameCommit && isDeepStrictEqual({ kind, rounds, goal, protect }, loop) && (await claim(app, id))) return head;
  }
  return undefined;
}

/** False if a living process runs that project. */
async function claim(app: App, id: string): Promise<boolean> {
  const folder = join(app.settings.THREADSMITH_DATA_DIR, "evolving", id);
  const release = await lockDataDir(folder).catch(() => undefined);
  if (release) app.onClose(() => release().then(() => rm(folder, { recursive: true, force: true })));
  return release !== undefined;
}

function summary({ rounds }: Head, tokens: number): string {
  const kept = rounds.filter(({ keptAs }) => keptAs).length;
  return lines(
    ...rounds.map((round, index) => `${index + 1}. ${summaryOf(round)}`),
    `Kept ${kept} of ${count(rounds.length, "round")}, for ${count(tokens, "token")}.`,
  );
}
