import { reportFact } from "../support/figures.ts";
import type { Delivery } from "./arms/arm.ts";
import { ARMS, type ArmName, buildOf } from "./arms.ts";
import { createJudge } from "./judge.ts";
import type { Options } from "./options.ts";
import { startProxy } from "./proxy.ts";
import { startReplay } from "./replay.ts";
import { surpriseIn } from "./replay-check.ts";
import { type Key, openLines, openResults, type Result } from "./results.ts";
import { digestOf, startOf, type Task, Unreadable } from "./task.ts";

const GO_ON = "This attempt is not recorded. Finished ones are kept, and a new run goes on from them.";

/** What shapes an attempt. Attempts side by side slow each other, which matters only under a limit on time. */
export function setupOf(options: Options): string {
  const { model, visible, tokens, seconds, contextTokens, outputTokens, temperature, reasoning, editFormat } = options;
  const limits = { tokens, seconds, jobs: seconds && options.jobs, contextTokens, outputTokens };
  return JSON.stringify({ model, visible, ...limits, temperature, reasoning, editFormat });
}

function changesIn(task: Task, { files }: Delivery) {
  return Object.fromEntries(files.changedSince(startOf(task)).map((path) => [path, files.text(path) ?? null]));
}

/** The pieces of a run. Each is written down when it is done, and is then never done again. */
export function openTrials(options: Options) {
  const [judge, results] = [createJudge(), openResults(options.results)];
  const transcribe = options.transcripts && openLines(options.transcripts);
  const builds = new Map(options.arms.map((arm) => [arm, buildOf(arm)]));
  const attempts = { reused: 0, made: 0 };

  async function play(task: Task, arm: ArmName, given: Options) {
    const replay = given.replay && (await startReplay(task, arm, given.replay, given.editFormat));
    const proxy = await startProxy({
      ...given,
      ...(replay ? { baseUrl: replay.url } : { apiKey: process.env.OPENAI_API_KEY }),
    });
    const timeUp = given.seconds ? AbortSignal.timeout(given.seconds * 1_000) : new AbortController().signal;
    const started = performance.now();
    const attempt = { ...given, task, judge, url: proxy.url, spent: proxy.spent, timeUp };
    const [outcome] = await Promise.allSettled([ARMS[arm](attempt)]);
    const time = { timedOut: timeUp.aborted, seconds: Math.round(performance.now() - started) / 1_000 };
    const { fault, transcript, ...spent } = await proxy.close();
    await replay?.close();
    if (fault) throw new Error(`${task.id}, ${arm}: ${fault}\n${GO_ON}`);
    if (outcome.status === "rejected") throw outcome.reason;
    return { delivery: outcome.value, transcript, figures: { ...time, ...spent } };
  }

  async function attempt(stage: Key["stage"], task: Task, arm: ArmName, given: Options): Promise<Result> {
    const key = { stage, task: task.id, digest: digestOf(task), arm, setup: setupOf(given), build: builds.get(arm) };
    const earlier = results.find<Result>(key);
    // A replay that went amiss is made again, since the set-up may have been mended.
    if (earlier && !(given.replay && surpriseIn(earlier, given.replay))) {
      attempts.reused++;
      return earlier;
    }

    const { delivery, transcript, figures } = await play(task, arm, given);
    if (buildOf(arm) !== key.build)
      throw new Error("Threadsmith was changed during the run. Measure a checkout that nobody edits.");
    const { passed: solved, log } = await judge.score(task, delivery.files);
    const result = { ...key, solved, claimsPass: delivery.claimsPass, ...figures };
    transcribe?.({ ...result, transcript, output: delivery.output, changes: changesIn(task, delivery), log });
    results.add(result);
    attempts.made++;
    const remarks = [
      solved ? "solved" : "unsolved",
      result.claimsPass && (solved ? "PASS" : "false PASS"),
      `${result.tokens} tokens${result.outOfTokens ? " (its limit)" : ""}`,
      `${result.seconds} s${result.timedOut ? " (its limit)" : ""}`,
      result.rejected > 0 && `${result.rejected} of ${result.calls} calls rejected`,
      result.calls === 0 && arm !== "reference" && "no call reached the model",
    ];
    reportFact(`${task.id}, ${stage === "screen" ? "screening" : arm}: ${remarks.filter(Boolean).join(", ")}`);
    return result;
  }

  /** A flaw is not written down, since it may be the machine's, and be mended. */
  async function flawOf(read: () => Task): Promise<string | undefined> {
    try {
      const task = read();
      const key: Key = { stage: "check", task: task.id, digest: digestOf(task) };
      if (results.find(key)) return undefined;
      const flaw = await judge.flaw(task);
      if (!flaw) results.add(key);
      return flaw;
    } catch (error) {
      if (error instanceof Unreadable) return error.message;
      throw error;
    }
  }

  return {
    attempts,
    async canScore(id: string, read: () => Task): Promise<boolean> {
      const flaw = await flawOf(read);
      if (flaw) reportFact(`${id} is left out: ${flaw}`);
      return !flaw;
    },
    /** It is one call, so it needs no budget, and still holds when the budget is changed. */
    screen: (task: Task) => attempt("screen", task, "bare", { ...options, tokens: undefined, editFormat: undefined }),
    measure: (task: Task, arm: ArmName) => attempt("measure", task, arm, options),
  };
}
