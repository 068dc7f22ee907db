import { BadReply, OutOfTokens } from "../agent/voice.ts";
import { Refusal } from "../errors.ts";
import { textFiles } from "../files/files.ts";
import { baseName } from "../files/names.ts";
import type { Forge, Pull } from "../forge/forge.ts";
import { inert } from "../forge/inert.ts";
import { issuesIn } from "../forge/links.ts";
import { forgeOf } from "../forge/open.ts";
import { ModelError } from "../model/model.ts";
import { commitBrief } from "../personas/planner.ts";
import { readCommitMessage } from "../personas/read-commit.ts";
import { diffFiles, unifiedDiff } from "../project/diff.ts";
import { pullBody } from "../project/messages/pull.ts";
import { titleOf } from "../project/messages/work.ts";
import type { Outcome } from "../project/outcome.ts";
import type { FileRef } from "../project/schema.ts";
import type { StepOf } from "../project/step.ts";
import { deliveredFiles, pathsOf } from "../project/tree.ts";
import { code, lines, paragraphs, shorten, some } from "../text/markdown.ts";
import { branchLink, type Target } from "../transfer/branch.ts";
import { type Committing, pushChange } from "../transfer/push.ts";
import { isLockFile, isManifest } from "../verify/conventions.ts";
import { languageOf } from "../verify/languages.ts";
import { changesTo, creditLine, requireResolved, targetOf } from "./branch.ts";
import type { StepContext } from "./context.ts";
import { inForm, readingTurn, speak } from "./speak.ts";

const TITLE_CHARS = 200;

/** Safe to repeat: the branch and the pull request are looked for before either is made. */
export async function pr(context: StepContext, step: StepOf<"pr">): Promise<Outcome> {
  const { head, signal, veil } = context;
  await requireResolved(context);
  const target = targetOf(context);
  const forge = target.repository.credentialEnv ? await forgeOf(target.repository) : undefined;
  const last = await forge?.findPull(target.branch, signal);
  const title = step.title && inert(shorten(step.title.replace(/\s+/g, " "), TITLE_CHARS));
  const pushed = await pushChange(
    target,
    {
      changes: await changesTo(context, deliveredFiles(head)),
      strays: pathsOf(await straysIn(context)),
      subject: title,
      needsTip: last?.state === "merged",
      message: (committing) => writeMessage(context, committing),
    },
    signal,
  );
  const remarks =
    pushed.leftOut.length > 0 &&
    `Left out, as uploads that the change does not use: ${some(pushed.leftOut)}. One that the Coder edits or names is pushed.`;
  if (!forge) {
    const text = `Pushed ${code(pushed.subject)} to the branch ${code(target.branch)}. I open pull requests only on GitHub, with a token, so open this one here: ${branchLink(target)}`;
    const body = await context.contents.attach(
      "pull_request.md",
      Buffer.from(veil.hide(pullBody(head, step.link, []))),
    );
    return { kind: "shown", text: paragraphs(text, remarks), files: [body] };
  }

  const asked = [
    head.request,
    ...head.notes.map(({ text }) => text),
    ...head.quoted.map((each) => each.split("\n", 1)),
  ];
  const body = veil.hide(pullBody(head, step.link, issuesIn(target.repository, asked.join("\n"))));
  const isDraft = head.verdict?.is !== "PASS";
  const open = last?.state === "open" ? last : undefined;
  const wanted = { title: title ?? open?.title ?? pushed.subject, body, isDraft };
  const { number, url } = await openOrUpdate(forge, target, open, wanted, signal).catch((error) => {
    throw error instanceof Refusal
      ? new Refusal(
          `The branch is pushed, but its pull request is not ${open ? "updated" : "open"}. ${error.message} ${branchLink(target)}`,
        )
      : error;
  });
  const standing = head.verdict ? `the verdict is ${head.verdict.is}` : "this version is not reviewed";
  const text = paragraphs(
    lines(`🔀 ${open ? "Updated" : "Opened"} **pull request ${number}**: ${code(wanted.title)}`, url),
    isDraft && `It is a draft, since ${standing}. \`!pr\` after a PASS marks it ready.`,
    remarks,
    !open && "_Its failed checks, its comments and its merge will appear here._",
  );
  return { kind: "pulled", number, url, text };
}

async function openOrUpdate(
  forge: Forge,
  { repository, branch }: Target,
  open: Pull | undefined,
  wanted: Pick<Pull, "title" | "body" | "isDraft">,
  signal: AbortSignal,
): Promise<Pull> {
  if (!open) return forge.openPull({ ...wanted, branch, base: repository.branch }, signal);
  await forge.updatePull(open, wanted, signal);
  return open;
}

/** What the manager attached only to be read, such as a log, has no place in the repository. */
async function straysIn({ head, contents }: StepContext): Promise<FileRef[]> {
  const all = deliveredFiles(head);
  const isWork = ({ path }: FileRef) => languageOf(path) || isManifest(path) || path.includes("/");
  const kept = new Set(pathsOf([...head.tests.files, ...(head.repository?.theirs ?? [])]));
  const loose = all.filter((file) => file.owner === "manager" && !isWork(file) && !kept.has(file.path));
  const users = all.filter((file) => file.owner !== "manager" || (isWork(file) && !file.path.includes("/")));
  const texts = [...textFiles(await contents.read(users)).values()];
  return loose.filter(({ path }) => !texts.some((text) => text.includes(baseName(path))));
}

/** Where no model can be had, the plan's title does. */
async function writeMessage(context: StepContext, { before, after, models, earlier }: Committing): Promise<string> {
  const { head, veil } = context;
  const diff = unifiedDiff(diffFiles(before, after, veil.shown).filter(({ path }) => !isLockFile(path)));
  const brief = commitBrief(head, diff, models, earlier);
  const written = await readingTurn(context, { persona: "planner", brief }, (turn, prompt) =>
    inForm(turn, "commit", prompt, async (asked) => readCommitMessage(await speak(turn, asked, { display: () => "" }))),
  ).catch((error) => {
    if (![ModelError, OutOfTokens, BadReply].some((kind) => error instanceof kind)) throw error;
    return { subject: "", body: "" };
  });
  const plain = (earlier.length === 0 && titleOf(head.plan)) || head.version?.summary || head.name;
  if (!written.subject)
    context.notice("The Planner wrote no commit message, so it has a plain one. `!pr TITLE` sets another.");
  return paragraphs(inert(written.subject || plain), inert(written.body), creditLine(head));
}
