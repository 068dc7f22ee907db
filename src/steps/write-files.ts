import { SPEAKER_NAMES } from "../chat/platform.ts";
import { isNotebook, NOTEBOOK_GUIDE } from "../context/notebook/cells.ts";
import { Texts, unshownIn } from "../context/texts.ts";
import { type Applied, type ApplyOptions, applyReply } from "../edits/apply.ts";
import { watchReply } from "../edits/watch.ts";
import type { TextFiles } from "../files/files.ts";
import { isEndless, watchRepetition } from "../model/repetition.ts";
import { readShowLines } from "../personas/coder.ts";
import { chooseForm, type EditForm } from "../personas/edit-form.ts";
import { type Brief, fitPrompt } from "../personas/prompt.ts";
import { standInsIn } from "../secrets/veil.ts";
import { count, some } from "../text/markdown.ts";
import { tokensIn } from "../text/tokens.ts";
import { BadReply, type Voice } from "./context.ts";

export type Changes = Map<string, string | null>;

export interface Assignment {
  persona: "coder" | "tester";
  brief(form: EditForm): Brief;
  /** Unless given, it follows from the sizes of the files that may be written, and from the model's record. */
  form?: EditForm;
  /** What the reply is applied to. */
  files: TextFiles;
  options: Pick<ApplyOptions, "defaultPath" | "nameUnnamed" | "wholeFiles">;
  /** Whether a reply without files, such as an answer, is no use. */
  needsFiles: boolean;
  /** Why this persona may not write there, as "it is ...". Undefined if it may. */
  refusal(path: string): string | undefined;
  /** Appended to the brief. */
  remark?: string;
  signal?: AbortSignal;
}

export interface Forbidden {
  path: string;
  /** Completes "it is ...". */
  reason: string;
}

export interface Written {
  prose: string;
  /** Undefined for an answer. */
  changes?: Changes;
  /** Paths that the persona tried to write and may not. */
  forbidden: Forbidden[];
}

const MAX_REFUSALS = 3;
const MAX_LOOKS = 2;

/** Asks for files. An edit that fails goes back once with the reason, and then whole files are asked for. */
export async function writeFiles(voice: Voice, given: Assignment): Promise<Written> {
  const unshown = unshownIn(given.files);
  const assignment = { ...given, refusal: (path: string) => unshown.get(path) ?? given.refusal(path) };
  const wanted: string[] = [];
  const form = assignment.form ?? (await formFor(voice, assignment));
  let { remark } = assignment;
  let [refusals, looks] = [0, 0];
  for (;;) {
    const insistsOnWhole = refusals === MAX_REFUSALS - 1;
    const applied = await attempt(voice, { ...assignment, form }, { remark, wanted, insistsOnWhole });
    const shown = applied.kind === "answer" ? readShowLines(applied.prose) : [];
    if (shown.length > 0 && looks++ < MAX_LOOKS) {
      wanted.push(...shown);
      continue;
    }
    const vetted = vet(applied, assignment, refusals);
    if (!("reason" in vetted)) return vetted;
    if (++refusals === MAX_REFUSALS) {
      throw new BadReply(
        `The ${SPEAKER_NAMES[assignment.persona]}'s reply was refused, and nothing was changed. ${vetted.reason}`,
      );
    }
    if (applied.kind === "refused" && applied.path) wanted.push(applied.path);
    remark = `Your last reply was refused, and nothing of it was applied. ${vetted.reason}\nSend all of your changes again.`;
  }
}

/** One sentence for each reason, with the paths that share it. */
export function explainForbidden(forbidden: Forbidden[]): string {
  const reasons = [...new Set(forbidden.map(({ reason }) => reason))];
  const pathsFor = (reason: string) => forbidden.filter((each) => each.reason === reason).map(({ path }) => path);
  return reasons.map((reason) => `${some(pathsFor(reason))} cannot be changed: it is ${reason}.`).join(" ");
}

async function formFor(voice: Voice, { files, refusal }: Assignment): Promise<EditForm> {
  let largest = 0;
  for (const [path, { size }] of Texts.of(files).summaries) if (size > largest && !refusal(path)) largest = size;
  return chooseForm(tokensIn(largest), voice.contextTokens - voice.promptTokens, await voice.editRecord.read());
}

function vet(applied: Applied, { needsFiles, refusal }: Assignment, refusals: number): Written | { reason: string } {
  if (applied.kind === "refused") return applied;
  const { prose } = applied;
  if (applied.kind === "answer") {
    return needsFiles && refusals === 0
      ? { reason: "It held no file: a path alone on a line, then a fenced block." }
      : { prose, forbidden: [] };
  }
  const { changes } = applied;
  const forbidden = applied.forbidden.map((path) => ({ path, reason: refusal(path) ?? "" }));
  if (forbidden.length > 0 && changes.size === 0) return { reason: explainForbidden(forbidden) };
  return { prose, changes, forbidden };
}

async function attempt(
  voice: Voice,
  { persona, files, refusal, signal, ...assignment }: Assignment & { form: EditForm },
  { remark, wanted, insistsOnWhole }: { remark: string | undefined; wanted: string[]; insistsOnWhole: boolean },
): Promise<Applied> {
  const mayWrite = (path: string) => refusal(path) === undefined;
  const notebooks = { title: "Notebooks", text: [...files.keys()].some(isNotebook) && NOTEBOOK_GUIDE };
  const promptFor = async (form: EditForm) => {
    const brief = assignment.brief(form);
    const sections = [...brief.sections, notebooks, { title: "Take note", text: remark }];
    const focus = { text: "", ...brief.focus, wanted: [...(brief.focus?.wanted ?? []), ...wanted] };
    const prompt = await fitPrompt({ ...brief, sections, focus }, voice.promptTokens);
    const isOffered = (path: string) => brief.sections.some((section) => "files" in section && section.files.has(path));
    const has = (path: string) => prompt.partial.has(path) || (files.has(path) && !isOffered(path));
    return { ...prompt, partial: { has } };
  };
  let form = insistsOnWhole ? "whole" : assignment.form;
  let prompt = await promptFor(form);
  const needed = insistsOnWhole ? wanted.slice(-1) : [...files.keys()];
  // A file that was seen only in part cannot be written whole.
  if (form === "whole" && needed.some((path) => prompt.partial.has(path) && mayWrite(path))) {
    form = "edits";
    prompt = await promptFor(form);
  }

  const wholeFiles = (insistsOnWhole || assignment.options.wholeFiles) && form === "whole";
  const options = { ...assignment.options, partial: prompt.partial, wholeFiles, mayWrite };
  const watch = watchReply(files, options);
  const rambles = watchRepetition();
  let cutShort: Applied | undefined;
  const { text, stopped } = await voice.ask({
    persona,
    system: prompt.system,
    user: prompt.user,
    signal,
    onText(soFar) {
      const { prose, writing, doomed } = watch(soFar);
      voice.show(prose.trim(), writing && `writing ${writing.path}, ${count(writing.lines, "line")}`);
      cutShort = doomed ? { kind: "refused", prose, reason: doomed } : undefined;
      // Between files, the same few words may well introduce each.
      return cutShort || isEndless(soFar) || (!soFar.includes("```") && rambles(prose)) ? "stop" : undefined;
    },
  });
  if (stopped && !cutShort)
    throw new BadReply(`The ${SPEAKER_NAMES[persona]} began to repeat itself without end, and was cut off.`);
  const applied = (stopped && cutShort) || (await applyReply(text, files, options));
  if (form === "edits" && applied.kind !== "answer") await voice.editRecord.add(applied.kind === "refused");
  return withTrueStandIns(applied, files, prompt.user);
}

/** One that the model misspelt would stay in the file, in place of the secret. */
function withTrueStandIns(applied: Applied, files: TextFiles, prompt: string): Applied {
  if (applied.kind !== "changed") return applied;
  const shown = standInsIn([prompt, ...[...applied.changes.keys()].map((path) => files.get(path))].join("\n"));
  const real = new Set(shown);
  for (const [path, text] of applied.changes) {
    const wrong = standInsIn(text ?? "").find((standIn) => !real.has(standIn));
    const reason = `${path}: ${wrong} stands for no secret. Copy each such word exactly.`;
    if (wrong) return { kind: "refused", prose: applied.prose, path, reason };
  }
  return applied;
}
