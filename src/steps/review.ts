import { answerIn, type Read } from "../personas/form.ts";
import {
  forTheThread,
  hasVerdict,
  isVoid,
  MAX_COMMENTS,
  type ReadReview,
  readReview,
  readRulings,
  summarise,
  unmetIn,
  withoutVerdict,
  writeReview,
} from "../personas/read-review.ts";
import { idsToMark, mayBeSentBack, reviewBrief, rulingBrief } from "../personas/reviewer.ts";
import { isAsUploaded } from "../project/coverage.ts";
import { unifiedDiff } from "../project/diff.ts";
import { currentEvidence, type Head } from "../project/head.ts";
import type { Outcome } from "../project/outcome.ts";
import { requireVersion } from "../project/rules/turn.ts";
import type { StepOf } from "../project/step.ts";
import { wordsOf } from "../project/step.ts";
import { baselineFiles, deliveredFiles, pathsOf, programFiles } from "../project/tree.ts";
import { judge, provesPass, showsFaults } from "../project/verdict.ts";
import { block, shorten, some } from "../text/markdown.ts";
import { conflictsAsTheyStood } from "./branch.ts";
import { diffBetween } from "./changes.ts";
import type { StepContext } from "./context.ts";
import { picturesFor } from "./pictures.ts";
import { prove } from "./prove.ts";
import { readTexts } from "./reading.ts";
import { inForm, readingTurn, speak } from "./speak.ts";

const HTTP_CLIENT =
  /\b(requests\.\w+\(|urlopen|httpx|aiohttp|http\.client|fetch\(|axios|http\.(Get|Post|NewRequest)|reqwest|ureq)/;
const REMOTE_ADDRESS = /https?:\/\/(?!localhost|127\.0\.0\.1)\w/;
const ONE_COMMENT_TOO_MANY = new RegExp(`^${MAX_COMMENTS + 1}[.)] (?!\\W{0,20}R\\d)`, "m");

/** Every way to a verdict leads through here, so this is where passing tests are put to the proof. */
export async function review(context: StepContext, step: StepOf<"review">): Promise<Outcome> {
  const { head } = context;
  const [given, said] = [currentEvidence(head), wordsOf(step, head)];
  if (!given || given.proof || !provesPass(given)) return askReviewer(context, said);
  context.show("", "trying the tests");
  const evidence = await prove(context, given, context.plantedFaults);
  if (showsFaults(evidence) && !said) return { kind: "tested", evidence, log: undefined, retried: [] };
  return askReviewer({ ...context, head: { ...head, evidence } }, said);
}

async function askReviewer(context: StepContext, said: string | undefined): Promise<Outcome> {
  const { head } = context;
  const evidence = currentEvidence(head);
  if (!context.withReviewer && head.loop && !said && provesPass(evidence)) {
    const unread: ReadReview = { opinion: "PASS", reason: "", marks: [], comments: [], weak: [] };
    return reviewed(head, unread, ["The Reviewer is switched off, so this rests on the tests alone."]);
  }
  const [files, outputs, recipe, pictures] = await Promise.all([
    readTexts(context, programFiles(head)),
    readTexts(context, head.recipe === "program" ? [] : (evidence?.outputs ?? [])),
    context.recipe(head.recipe),
    picturesFor(context, true),
  ]);
  const diffs = head.existingWork ? await diffBetween(context, baselineFiles(head), deliveredFiles(head)) : [];
  const [diff, conflicts] = [unifiedDiff(diffs), await conflictsAsTheyStood(context)];
  const brief = reviewBrief(head, { files, diff: diffs, outputs, conflicts, extra: recipe.prompts.reviewer }, said);
  const isEnough = (text: string) => ONE_COMMENT_TOO_MANY.test(text) && hasVerdict(text);
  const isWhole = (text: string) => {
    const { misfit, opinion } = readReview(text, idsToMark(head));
    // What was cut off might have taken a PASS back.
    return !misfit && opinion !== "PASS";
  };
  const written = pathsOf(programFiles(head).filter(({ owner }) => owner !== "manager" || !head.existingWork));
  const source = diff ? (diff.match(/^\+.*/gm) ?? []).join("\n") : written.map((path) => files.get(path)).join("\n");
  // It must see all that was written: the diff, where there is one, and else the files.
  const task = {
    persona: "reviewer",
    brief: { ...brief, pictures },
    looks: true,
    needsAll: !diff,
  } as const;
  const { prompt, reading } = await readingTurn(context, task, async (turn, prompt) => ({
    prompt,
    reading: await inForm(turn, "review", prompt, async (asked): Promise<ReadReview | (Read & { answer: string })> => {
      const reply = await speak(turn, asked, { display: withoutVerdict, isEnough, isWhole });
      const answer = answerIn(reply) ?? (hasVerdict(reply) ? undefined : reply);
      // Unasked, an answer is no review, whatever follows it.
      if (answer !== undefined)
        return said ? { answer } : { ...readReview("", idsToMark(head)), reason: shorten(answer, 3_000) };
      return readReview(reply, idsToMark(head), source);
    }),
  }));
  if ("answer" in reading) return { kind: "answered", text: reading.answer };

  const sawDiff = diff !== "" && prompt.user.includes(block(diff, "diff"));
  const unseen = sawDiff ? [] : written.filter((path) => prompt.partial.has(path));
  const callsWebApi = HTTP_CLIENT.test(source) && REMOTE_ADDRESS.test(source);
  return reviewed(head, reading, [
    unseen.length > 0 && `The Reviewer did not see all of ${some(unseen)}.`,
    diff !== "" && !sawDiff && "The diff was too long for the Reviewer to see whole.",
    callsWebApi && "The live call to the web API is untested, since the sandbox has no network.",
  ]);
}

function reviewed(head: Head, read: ReadReview, remarks: (string | false)[]): Outcome {
  const { number: version, fingerprint } = requireVersion(head);
  const unmet = unmetIn(read).length;
  const evidence = currentEvidence(head);
  const { verdict, because } = judge({ ...read, unmet }, evidence, isAsUploaded(head));
  const caveats = [because, ...remarks].filter((caveat) => typeof caveat === "string");
  const written = { text: writeReview(verdict, caveats, read), summary: summarise(read), caveats };
  return {
    kind: "reviewed",
    review: {
      version,
      fingerprint,
      verdict,
      ...written,
      ...forTheThread(read),
      comments: read.comments.length + unmet,
      isVoid: isVoid(read) || undefined,
    },
    evidence,
    weak: read.weak.filter((id) => mayBeSentBack(head).includes(id)),
  };
}

export async function rule(context: StepContext, { disputes }: StepOf<"rule">): Promise<Outcome> {
  const { head } = context;
  const brief = rulingBrief(head, await readTexts(context, head.tests.files), disputes);
  const { rulings } = await readingTurn(context, { persona: "reviewer", brief }, (turn, prompt) =>
    inForm(turn, "ruling", prompt, async (asked) => readRulings(await speak(turn, asked), disputes)),
  );
  return { kind: "ruled", rulings };
}
