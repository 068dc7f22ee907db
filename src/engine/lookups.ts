import { Refusal } from "../errors.ts";
import { excerptOf, unifiedDiff } from "../project/diff.ts";
import type { ActionOf, PersonEvent } from "../project/event.ts";
import type { Head } from "../project/head.ts";
import type { PastVersion } from "../project/history.ts";
import type { Message } from "../project/message.ts";
import { zipFile } from "../project/messages/work.ts";
import { requireVersion } from "../project/rules/turn.ts";
import { type TracedTurn, traceOf, traceTable } from "../project/trace.ts";
import { changedFiles, deliveredFiles, overlay } from "../project/tree.ts";
import type { Veil } from "../secrets/veil.ts";
import { block, paragraphs } from "../text/markdown.ts";
import { archiveOf } from "./archive.ts";
import type { Core } from "./core.ts";
import { heavyWork } from "./heavy-work.ts";
import { veilOf } from "./veiling.ts";

const SHOWN_TURNS = 12;

type Options = ActionOf<"command">["options"];

/** Answers a command that reads the history. Undefined for any other. */
export async function lookUp(
  core: Core,
  head: Head,
  { name, options }: ActionOf<"command">,
  { number, person }: PersonEvent,
): Promise<Message | undefined> {
  const work = { id: `${head.id}:${number}`, person: person.id, name: `That \`${name}\`` };
  try {
    if (name === "diff") return await heavyWork(core, work, () => diff(core, head, options));
    if (name === "files") return await heavyWork(core, work, () => files(core, head, options));
    if (name === "trace") return trace(head, await turnsOf(core, head));
    return undefined;
  } catch (error) {
    if (error instanceof Refusal) return { text: error.message };
    throw error;
  }
}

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

/** A unified diff of two lists of files. */
export async function diffOf(
  core: Pick<Core, "projects">,
  id: string,
  from: PastVersion["files"],
  to: PastVersion["files"],
  veil?: Veil,
): Promise<string> {
  const contents = core.projects.contents(id);
  const [old, fresh] = await Promise.all([
    contents.read(changedFiles(to, from)),
    contents.read(changedFiles(from, to)),
  ]);
  return unifiedDiff(old, fresh, veil);
}

async function diff(core: Core, head: Head, options: Options): Promise<Message> {
  const latest = requireVersion(head).number;
  if (latest === 1 && !options.from)
    throw new Refusal("Version 1 is the only one, so there is nothing to compare yet.");
  const to = await versionOf(core, head, options.to ?? latest);
  const from = await versionOf(core, head, options.from ?? to.number - 1);
  const veil = await veilOf(core.projects.contents(head.id), head, { more: [from.files, to.files] });
  const patch = await diffOf(core, head.id, from.files, to.files, veil);
  if (!patch) return { text: `Versions ${from.number} and ${to.number} are the same.` };
  const shown = excerptOf(patch);
  return {
    text: paragraphs(`From version ${from.number} to version ${to.number}:`, block(shown, "diff")),
    files: shown === patch ? [] : [{ name: `v${from.number}_to_v${to.number}.diff`, text: patch }],
  };
}

async function files(core: Core, head: Head, options: Options): Promise<Message> {
  const latest = requireVersion(head).number;
  if (options.version?.toLowerCase() === "git") {
    const { zipGit } = await import("../transfer/git.ts");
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

function trace(head: Head, turns: TracedTurn[]): Message {
  if (turns.length === 0) return { text: "No model has been called yet." };
  return {
    text: block(traceTable(turns, SHOWN_TURNS)),
    files: [{ name: `${head.name}_trace.json`, text: `${JSON.stringify({ turns }, undefined, 2)}\n` }],
  };
}
