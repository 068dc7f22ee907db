import { explainForbidden, type Forbidden } from "../agent/aftermath.ts";
import { hasRunOut } from "../agent/loop.ts";
import type { Changes, Ground } from "../agent/mirror.ts";
import { type PersonaTurn, takeTurn } from "../agent/turn.ts";
import { BadReply, type Voice } from "../agent/voice.ts";
import { SPEAKER_NAMES } from "../chat/platform.ts";
import { fitFiles } from "../context/fit.ts";
import { isNotebook, NOTEBOOK_GUIDE } from "../context/notebook/cells.ts";
import { Texts, unshownIn } from "../context/texts.ts";
import type { Applied, ApplyOptions } from "../edits/apply.ts";
import type { TextFiles } from "../files/files.ts";
import { readShowLines } from "../personas/coder.ts";
import { chooseForm, type EditForm } from "../personas/edit-form.ts";
import type { Brief } from "../personas/prompt.ts";
import { some } from "../text/markdown.ts";
import { tokensIn } from "../text/tokens.ts";
import { askForEdits, type EditRequest } from "./ask-for-edits.ts";

export interface Assignment {
  persona: "coder" | "tester";
  brief(form: EditForm, canRun: boolean): Brief;
  /** Unless given, it follows from the sizes of the files that may be written, and from the model's record. */
  form?: EditForm;
  /** What the reply is applied to. */
  files: TextFiles;
  options: Pick<ApplyOptions, "defaultPath" | "nameUnnamed" | "wholeFiles">;
  /** Whether a reply without files, such as an answer, is no use. */
  needsFiles: boolean;
  /** Why this persona may not write there, as "it is ...". Undefined if it may. */
  refusal(path: string): string | undefined;
  ground?: Ground;
  /** Appended to the brief. */
  remark?: string;
  signal?: AbortSignal;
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
const LOOK_TOKENS = 3_000;

/** A turn that ends in files: those that the tools changed, and those of the last reply. One that runs out keeps its work. */
export function writeFiles(voice: Voice, given: Assignment): Promise<Written> {
  const unshown = unshownIn(given.files);
  const assignment = { ...given, refusal: (path: string) => unshown.get(path) ?? given.refusal(path) };
  return takeTurn(voice, assignment, async (turn) => {
    const { folder } = turn;
    const written = await untilAccepted(turn, assignment).catch((error): Written => {
      if (!hasRunOut(error) || !folder?.changes.size) throw error;
      voice.notice(`${error.message} The work so far is kept.`);
      return { prose: "", changes: new Map(), forbidden: [] };
    });
    if (!folder) return written;
    if (written.changes) folder.lay(written.changes);
    return {
      ...written,
      changes: written.changes && folder.changes,
      forbidden: [...folder.forbidden, ...written.forbidden],
    };
  });
}

/** An edit that fails goes back once with the reason, and then whole files are asked for. */
async function untilAccepted(turn: PersonaTurn, assignment: Assignment): Promise<Written> {
  const { voice, talk, folder } = turn;
  const wanted: string[] = [];
  const form = assignment.form ?? (await formFor(voice, assignment));
  let { remark } = assignment;
  let [refusals, looks] = [0, 0];
  let request: EditRequest | undefined;
  let hasAnswered = false;
  for (;;) {
    const insistsOnWhole = refusals === MAX_REFUSALS - 1;
    if (!request || !talk.hasWorked)
      request = await requestFor(turn, { ...assignment, form, remark }, wanted, insistsOnWhole);
    const { applied, isAnswer } = await askForEdits(turn, request);
    const shown = applied.kind === "answer" ? readShowLines(applied.prose) : [];
    if (shown.length > 0 && looks++ < MAX_LOOKS) {
      wanted.push(...shown);
      const files = folder?.over(Texts.of(assignment.ground?.files ?? assignment.files));
      if (talk.hasWorked && files)
        talk.sendBack((await fitFiles(files, LOOK_TOKENS, { text: "", wanted: shown })).text);
      continue;
    }
    const changed = [...(folder?.changes.keys() ?? [])];
    const vetted = vet(applied, assignment, { refusals, changed, isAnswer, hasAnswered });
    hasAnswered = isAnswer;
    if (!("reason" in vetted)) return vetted;
    if (++refusals === MAX_REFUSALS) {
      const outcome = changed.length > 0 ? "last reply was refused" : "reply was refused, and nothing was changed";
      throw new BadReply(`The ${SPEAKER_NAMES[assignment.persona]}'s ${outcome}. ${vetted.reason}`);
    }
    if (applied.kind === "refused" && applied.path) wanted.push(applied.path);
    const again =
      changed.length > 0
        ? "Your earlier changes are still in the folder, so send no code for them."
        : "Send all of your changes again.";
    remark = `Your last reply was refused, and nothing of it was applied. ${vetted.reason}\n${again}`;
    talk.sendBack(remark);
  }
}

async function formFor(voice: Voice, { files, refusal }: Assignment): Promise<EditForm> {
  let largest = 0;
  for (const [path, { size }] of Texts.of(files).summaries) if (size > largest && !refusal(path)) largest = size;
  return chooseForm(tokensIn(largest), voice.contextTokens - voice.promptTokens, await voice.editRecord.read());
}

/** `changed` is what the tools have changed, which only a second `ANSWER:` in a row drops. */
function vet(
  applied: Applied,
  { needsFiles, refusal }: Assignment,
  {
    refusals,
    changed,
    isAnswer,
    hasAnswered,
  }: { refusals: number; changed: string[]; isAnswer: boolean; hasAnswered: boolean },
): Written | { reason: string } {
  if (applied.kind === "refused") return applied;
  const { prose } = applied;
  if (applied.kind === "answer") {
    if (changed.length > 0 && !isAnswer) return { prose, changes: new Map(), forbidden: [] };
    if (changed.length > 0 ? hasAnswered : refusals > 0 || !needsFiles) return { prose, forbidden: [] };
    return changed.length > 0
      ? { reason: `ANSWER: would drop your changes to ${some(changed)}. Start with it again only if you mean that.` }
      : { reason: "It held no file: a path alone on a line, then a fenced block." };
  }
  const { changes } = applied;
  const forbidden = applied.forbidden.map((path) => ({ path, reason: refusal(path) ?? "" }));
  if (forbidden.length > 0 && changes.size + changed.length === 0) return { reason: explainForbidden(forbidden) };
  return { prose, changes, forbidden };
}

async function requestFor(
  { fit, canRun }: PersonaTurn,
  { files, refusal, remark, ...assignment }: Assignment & { form: EditForm },
  wanted: string[],
  insistsOnWhole: boolean,
): Promise<EditRequest> {
  const mayWrite = (path: string) => refusal(path) === undefined;
  const notebooks = { title: "Notebooks", text: [...files.keys()].some(isNotebook) && NOTEBOOK_GUIDE };
  const promptFor = async (form: EditForm) => {
    const brief = assignment.brief(form, canRun);
    const sections = [...brief.sections, notebooks, { title: "Take note", text: remark }];
    const focus = { text: "", ...brief.focus, wanted: [...(brief.focus?.wanted ?? []), ...wanted] };
    // Whoever asks to be shown code, or is asked for whole files, has not used the tools.
    const prompt = await fit({ ...brief, sections, focus }, { needsAll: wanted.length > 0 });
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
  return { prompt, form, files, options: { ...assignment.options, partial: prompt.partial, wholeFiles, mayWrite } };
}
