import { BadReply, OutOfTokens } from "../agent/voice.ts";
import { textFiles, toBytes } from "../files/files.ts";
import { baseName } from "../files/names.ts";
import { ForgeError, type Pull } from "../forge/forge.ts";
import { inert } from "../forge/inert.ts";
import { issuesIn } from "../forge/links.ts";
import { ModelError } from "../model/model.ts";
import { commitBrief } from "../personas/planner.ts";
import { readCommitMessage } from "../personas/read-commit.ts";
import { diffFiles, unifiedDiff } from "../project/diff.ts";
import type { Head } from "../project/head.ts";
import { openedMessage, pullBody } from "../project/messages/pull.ts";
import { titleOf } from "../project/messages/work.ts";
import type { Outcome } from "../project/outcome.ts";
import { withoutQuotes } from "../project/quoted.ts";
import type { FileRef } from "../project/schema.ts";
import type { StepOf } from "../project/step.ts";
import { deliveredFiles, pathsOf } from "../project/tree.ts";
import { code, paragraphs, shorten, some } from "../text/markdown.ts";
import { branchLink, type Target } from "../transfer/branch.ts";
import { type Committing, pushChange } from "../transfer/push.ts";
import { isLockFile, isManifest } from "../verify/conventions.ts";
import { languageOf } from "../verify/languages.ts";
import { changesTo, creditLine, forgeFor, ifBehind, keep, requireResolved, targetOf } from "./branch.ts";
import type { StepContext } from "./context.ts";
import { inForm, readingTurn, speak } from "./speak.ts";

const TITLE_CHARS = 200;

/** Safe to repeat: the branch and the pull request are looked for before either is made. */
export function pr(context: StepContext, step: StepOf<"pr">): Promise<Outcome> {
  return pushAndOpen(context, step).catch(ifBehind);
}

async function pushAndOpen(context: StepContext, step: StepOf<"pr">): Promise<Outcome> {
  const { head, signal, veil, contents } = context;
  await requireResolved(context);
  const target = await targetOf(context);
  const forge = await forgeFor(target);
  const last = await forge?.findPull(target.branch, signal);
  const open = last?.state === "open" ? last : undefined;
  const title = step.title && inert(shorten(step.title.replace(/\s+/g, " "), TITLE_CHARS));
  const change = {
    changes: await changesTo(context, deliveredFiles(head)),
    strays: pathsOf(await straysIn(context)),
    subject: title,
    needsTip: last?.state === "merged",
    message: (committing: Committing) => writeMessage(context, committing),
  };
  const { message, leftOut, seen } = await pushChange(target, change, signal);
  const [subject = "", ...rest] = message.split("\n\n");
  const body = veil.hide(pullBody(head, paragraphs(...rest.slice(0, -1)), step.link, issuesOf(head, target)));
  const pushed = async (
    text: string,
    { pull, files = [] }: { pull?: Pull; files?: FileRef[] } = {},
  ): Promise<Outcome> => ({
    kind: "pushed",
    text: paragraphs(
      text,
      leftOut.length > 0 &&
        `Left out, as uploads that the change does not use: ${some(leftOut)}. One that the Coder edits or names is pushed.`,
    ),
    files,
    seen: await keep(context, seen, (pull ?? open)?.number),
    pull: pull && { number: pull.number, url: pull.url },
  });

  if (!forge) {
    const text = `Pushed ${code(subject)} to the branch ${code(target.branch)}. I open pull requests only on GitHub, with a token, so open this one here: ${branchLink(target)}`;
    return pushed(text, { files: [await contents.attach("pull_request.md", toBytes(body))] });
  }
  const wanted = { title: title ?? open?.title ?? subject, body, isDraft: head.verdict?.is !== "PASS" };
  try {
    if (open) await forge.updatePull(open, wanted, signal);
    const pull =
      open ?? (await forge.openPull({ ...wanted, branch: target.branch, base: target.repository.branch }, signal));
    return await pushed(openedMessage(head, { ...pull, ...wanted }, last), { pull });
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    return pushed(
      `The branch is pushed, but its pull request is not ${open ? "updated" : "open"}. ${error.message} ${branchLink(target)}`,
    );
  }
}

/** Those that came with the request. A quoted issue's address is in its first line. */
function issuesOf({ request, notes, quoted }: Head, { repository }: Target): number[] {
  const asked = [
    request,
    ...notes.map(({ text }) => withoutQuotes(text)),
    ...quoted.flatMap((each) => each.split("\n", 1)),
  ];
  return issuesIn(repository, asked.join("\n"));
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
