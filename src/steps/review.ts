import { fitPrompt } from "../personas/prompt.ts";
import {
  MAX_COMMENTS,
  type ReadReview,
  readReview,
  summarise,
  withoutVerdict,
  writeReview,
} from "../personas/read-review.ts";
import { readRulings, reviewBrief, rulingBrief } from "../personas/reviewer.ts";
import { currentEvidence, type Head } from "../project/head.ts";
import { requireVersion } from "../project/rules/turn.ts";
import type { Outcome, StepOf } from "../project/step.ts";
import { baselineFiles, deliveredFiles, pathsOf, programFiles } from "../project/tree.ts";
import { judge, provesPass } from "../project/verdict.ts";
import { block, some } from "../text/markdown.ts";
import { baselineOf, diffBetween } from "./baseline.ts";
import { IMAGE_TOKENS, type StepContext } from "./context.ts";
import { withConventions } from "./conventions.ts";
import { readTexts } from "./reading.ts";
import { speak } from "./speak.ts";

const MAX_IMAGES = 2;
const VERDICT_REMINDER = "Your first line must be VERDICT: PASS, VERDICT: PARTIAL or VERDICT: FAIL.";
const HTTP_CLIENT =
  /\b(requests\.\w+\(|urlopen|httpx|aiohttp|http\.client|fetch\(|axios|http\.(Get|Post|NewRequest)|reqwest|ureq)/;
const REMOTE_ADDRESS = /https?:\/\/(?!localhost|127\.0\.0\.1)\w/;
const ONE_COMMENT_TOO_MANY = new RegExp(`^${MAX_COMMENTS + 1}[.)] (?!\\W{0,20}R\\d)`, "m");

export async function review(context: StepContext, { said }: StepOf<"review">): Promise<Outcome> {
  const { head } = context;
  const evidence = currentEvidence(head);
  if (!context.withReviewer && head.loop && !said && provesPass(evidence)) {
    const unread: ReadReview = { opinion: "PASS", reason: "", requirements: [], comments: [] };
    return reviewed(head, unread, ["The Reviewer is switched off, so this rests on the tests alone."]);
  }
  const [files, outputs, recipe, images] = await Promise.all([
    readTexts(context, programFiles(head)),
    readTexts(context, evidence?.outputs ?? []),
    context.recipe(head.recipe),
    picturesToShow(context),
  ]);
  const diff = head.existingWork ? await diffBetween(context, baselineFiles(head), deliveredFiles(head)) : "";
  const brief = reviewBrief(head, { files, diff, outputs, extra: recipe.prompts.reviewer }, said);
  const prompt = await fitPrompt(
    withConventions(brief, await baselineOf(context)),
    context.promptTokens - images.length * IMAGE_TOKENS,
  );
  const isEnough = (text: string) => ONE_COMMENT_TOO_MANY.test(text) && /^\W{0,20}verdict/im.test(text);
  const ask = (user: string) =>
    speak(context, "reviewer", { ...prompt, user }, { images, display: withoutVerdict, isEnough });
  const written = pathsOf(programFiles(head).filter(({ owner }) => owner !== "manager" || !head.existingWork));
  const source = diff ? (diff.match(/^\+.*/gm) ?? []).join("\n") : written.map((path) => files.get(path)).join("\n");
  const sawDiff = diff !== "" && prompt.user.includes(block(diff, "diff"));
  const unseen = sawDiff ? [] : written.filter((path) => prompt.partial.has(path));

  const reply = await ask(prompt.user);
  let read = readReview(reply, source);
  if (!read.opinion && said) return { kind: "answered", text: reply };
  if (!read.opinion) read = readReview(await ask(`${prompt.user} ${VERDICT_REMINDER}`), source);

  const callsWebApi = HTTP_CLIENT.test(source) && REMOTE_ADDRESS.test(source);
  return reviewed(head, read, [
    unseen.length > 0 && `The Reviewer did not see all of ${some(unseen)}.`,
    diff !== "" && !sawDiff && "The diff was too long for the Reviewer to see whole.",
    callsWebApi && "The live call to the web API is untested, since the sandbox has no network.",
  ]);
}

function reviewed(head: Head, read: ReadReview, caveats: (string | false)[]): Outcome {
  const { number: version, fingerprint } = requireVersion(head);
  const unmet = read.requirements.filter(({ met }) => !met).length;
  const { verdict, because } = judge(read.opinion, unmet, currentEvidence(head));
  const text = writeReview(
    verdict,
    [because, ...caveats].filter((note) => typeof note === "string"),
    read,
  );
  const comments = read.comments.length + unmet;
  return { kind: "reviewed", review: { version, fingerprint, verdict, text, summary: summarise(read), comments } };
}

async function picturesToShow({
  head,
  contents,
  reviewerSeesImages,
  promptTokens,
}: StepContext): Promise<Uint8Array[]> {
  const affordable = reviewerSeesImages ? Math.min(MAX_IMAGES, Math.floor(promptTokens / 3 / IMAGE_TOKENS)) : 0;
  const pictures = currentEvidence(head)?.outputs.filter((file) => file.path.endsWith(".png")) ?? [];
  return [...(await contents.read(pictures.slice(0, affordable))).values()];
}

export async function rule(context: StepContext, { disputes }: StepOf<"rule">): Promise<Outcome> {
  const { head } = context;
  const brief = rulingBrief(head, await readTexts(context, head.tests.files), disputes);
  const reply = await speak(
    context,
    "reviewer",
    await fitPrompt(withConventions(brief, await baselineOf(context)), context.promptTokens),
  );
  return { kind: "ruled", rulings: readRulings(reply, disputes) };
}
