import { transcriptOf } from "../agent/journal.ts";
import { isOperator, SPEAKER_NAMES } from "../chat/platform.ts";
import { Refusal } from "../errors.ts";
import { toBytes } from "../files/files.ts";
import { diffFiles, excerptOf, unifiedDiff } from "../project/diff.ts";
import type { ActionOf } from "../project/event.ts";
import type { Head } from "../project/head.ts";
import type { PastVersion } from "../project/history.ts";
import type { Message } from "../project/message.ts";
import { zipFile } from "../project/messages/work.ts";
import { requireVersion } from "../project/rules/turn.ts";
import type { Member } from "../project/schema.ts";
import { type TracedTurn, traceOf, traceTable } from "../project/trace.ts";
import { deliveredFiles, overlay } from "../project/tree.ts";
import { maskKeys } from "../secrets/mask.ts";
import { block, code, paragraphs } from "../text/markdown.ts";
import { archiveOf } from "./archive.ts";
import type { Core } from "./core.ts";
import { latestTurns } from "./store/journals.ts";
import { veilOf } from "./veiling.ts";

// The commands that read a project's history.

const SHOWN_TURNS = 12;

type Options = ActionOf<"command">["options"];

export async function turnsOf(
  { projects, ledger, prices }: Pick<Core, "projects" | "ledger" | "prices">,
  head: Head,
): Promise<TracedTurn[]> {
  const [calls, history] = await Promise.all([ledger.calls(head.id), projects.contents(head.id).history(head.history)]);
  return traceOf(calls, history, prices);
}

async function versionOf({ projects }: Core, head: Head, typed: string | number): Promise<PastVersion> {
  const number = Number(String(typed).replace(/^v/i, ""));
  const latest = requireVersion(head).number;
  const version = number <= latest ? await projects.contents(head.id).version(head.history, number) : undefined;
  if (!version)
    throw new Refusal(
      `There is no such version. ${latest === 1 ? "Version 1 is the only one" : `They run from 1 to ${latest}`}.`,
    );
  return version;
}

export async function showDiff(core: Core, head: Head, options: Options): Promise<Message> {
  const latest = requireVersion(head).number;
  if (latest === 1 && !options.from)
    throw new Refusal("Version 1 is the only one, so there is nothing to compare yet.");
  const to = await versionOf(core, head, options.to ?? latest);
  const from = await versionOf(core, head, options.from ?? to.number - 1);
  const contents = core.projects.contents(head.id);
  const veil = await veilOf(contents, head, { more: [from.files, to.files] });
  const patch = unifiedDiff(diffFiles(...(await contents.differing(from.files, to.files)), veil.shown));
  if (!patch) return { text: `Versions ${from.number} and ${to.number} are the same.` };
  const shown = excerptOf(patch);
  return {
    text: paragraphs(`From version ${from.number} to version ${to.number}:`, block(shown, "diff")),
    files: shown === patch ? [] : [{ name: `v${from.number}_to_v${to.number}.diff`, text: patch }],
  };
}

export async function showFiles(core: Core, head: Head, options: Options): Promise<Message> {
  const latest = requireVersion(head).number;
  if (options.version?.toLowerCase() === "git") {
    const { zipGit } = await import("../transfer/history.ts");
    const name = `${head.name}_git.zip`;
    const { hash } = await core.projects
      .contents(head.id)
      .handOut(name, await zipGit(await archiveOf(core.projects, head)));
    return { text: "A git repository, with a commit for each version.", files: [{ name, hash }] };
  }
  const version = await versionOf(core, head, options.version ?? latest);
  const all = version.number === latest ? deliveredFiles(head) : overlay(version.inputs, version.files, version.tests);
  return { text: `Version ${version.number}, under its true names.`, files: [zipFile(head.name, version.number, all)] };
}

export async function showPreview({ previews }: Core, head: Head, _: Options, person: Member): Promise<Message> {
  const { url, ended } = await previews.open(head, person.id, isOperator(head.thread));
  return {
    text: paragraphs(
      `Try it here: ${url}`,
      "_Whoever has this link can use the app. It follows new versions, and ends on `!stop` or after 30 idle minutes._",
      ended && `You had too many previews, so that of ${code(ended)} has ended.`,
    ),
  };
}

export async function showTrace(core: Core, head: Head): Promise<Message> {
  const turns = await turnsOf(core, head);
  if (turns.length === 0) return { text: "No model has been called yet." };
  return {
    text: block(traceTable(turns, SHOWN_TURNS)),
    files: [
      { name: `${head.name}_trace.json`, text: `${JSON.stringify({ turns }, undefined, 2)}\n` },
      ...(await transcriptFile(core, head)),
    ],
  };
}

/** All that each persona was told, said and did in its latest step. */
async function transcriptFile({ projects, secrets }: Core, head: Head): Promise<{ name: string; hash: string }[]> {
  const turns = await latestTurns(projects.records, head.id);
  if (turns.length === 0) return [];
  const contents = projects.contents(head.id);
  const parts = turns.map(({ persona, entries }) =>
    paragraphs(`## The ${SPEAKER_NAMES[persona]}`, transcriptOf(entries)),
  );
  const text = maskKeys((await veilOf(contents, head)).hide(`${paragraphs(...parts)}\n`), secrets);
  const name = `${head.name}_transcript.md`;
  return [{ name, hash: (await contents.attach(name, toBytes(text))).hash }];
}
