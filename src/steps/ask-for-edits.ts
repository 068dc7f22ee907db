import type { PersonaTurn } from "../agent/turn.ts";
import { BadReply } from "../agent/voice.ts";
import { SPEAKER_NAMES } from "../chat/platform.ts";
import { Texts } from "../context/texts.ts";
import { type Applied, type ApplyOptions, applyReply } from "../edits/apply.ts";
import { isMadeAlready } from "../edits/quotation.ts";
import { finishedPart } from "../edits/reply/reader.ts";
import { watchReply } from "../edits/watch.ts";
import { Refusal } from "../errors.ts";
import type { TextFiles } from "../files/files.ts";
import { ModelError } from "../model/model.ts";
import { isEndless, watchRepetition } from "../model/repetition.ts";
import type { EditForm } from "../personas/edit-form.ts";
import { answerIn } from "../personas/form.ts";
import type { Prompt } from "../personas/prompt.ts";
import { standInsIn } from "../secrets/veil.ts";
import { closeFence } from "../text/fences.ts";
import { count, lines, some } from "../text/markdown.ts";

export interface EditRequest {
  prompt: Omit<Prompt, "partial">;
  form: EditForm;
  /** What a reply is applied to, below the changes that the tools have made. */
  files: TextFiles;
  options: ApplyOptions;
}

/** Has a persona work until it replies with no call, and works out what that reply does to the files. */
export async function askForEdits(
  { voice, persona, talk, folder }: PersonaTurn,
  { prompt, form, files, options }: EditRequest,
): Promise<{ applied: Applied; isAnswer: boolean }> {
  // After work with tools, a block that names no file is likelier a quotation than an edit.
  const now = (): [TextFiles, ApplyOptions] =>
    folder?.changes.size
      ? [folder.over(Texts.of(files)), { ...options, defaultPath: undefined, nameUnnamed: undefined }]
      : [files, options];
  const apply = async (text: string) => {
    const [current, given] = now();
    // A model may well end by showing what it did, which must not be done twice.
    const shown = folder?.changes.size ? await applyReply(text, files, given) : undefined;
    const isMade = ([path, quoted]: [string, string | null]) =>
      isMadeAlready(files.get(path) ?? "", quoted ?? "", current.get(path) ?? "");
    if (shown?.kind === "changed" && shown.changes.size > 0 && [...shown.changes].every(isMade)) {
      return { kind: "answer", prose: shown.prose } as const;
    }
    const isShown = (word: string) => prompt.user.includes(word) || !!folder?.isStandIn(word);
    return withTrueStandIns(await applyReply(text, current, given), current, isShown);
  };
  const keepFinished = async (text: string) => {
    const applied = await apply(finishedPart(text, ...now()));
    // What was to take a deleted file's place may be in the part that never came.
    const finished = applied.kind === "changed" ? [...applied.changes].filter(([, now]) => now !== null) : [];
    // The Tester's first file does not stand without a held one that was begun.
    if (persona === "coder" || finished.length > 1 || closeFence(text) === text) folder?.lay(new Map(finished));
  };
  let cutShort: Applied | undefined;

  const reply = talk.ask(
    { system: prompt.system, user: prompt.user, images: prompt.images },
    {
      watch() {
        const [watch, rambles] = [watchReply(...now()), watchRepetition()];
        return (soFar) => {
          const { prose, writing, doomed } = watch(soFar);
          voice.show(prose.trim(), writing && `writing ${writing.path}, ${count(writing.lines, "line")}`);
          cutShort = doomed ? { kind: "refused", prose, reason: doomed } : undefined;
          // Between files, the same few words may well introduce each.
          return cutShort || isEndless(soFar) || (!soFar.includes("```") && rambles(prose)) ? "stop" : undefined;
        };
      },
      async lay(edits, isBesideNative) {
        const applied = await apply(edits);
        // Beside real calls, a block is as likely a quotation as a change.
        if (isBesideNative)
          return applied.kind === "changed" && applied.changes.size > 0
            ? "[Code in a reply that makes calls is not applied. Use edit or write.]"
            : undefined;
        if (applied.kind === "refused") throw new Refusal(applied.reason);
        if (applied.kind === "answer") return undefined;
        folder?.lay(applied.changes);
        return lines(
          applied.changes.size > 0 && `[Now part of your change: ${some([...applied.changes.keys()], 10)}.]`,
          applied.forbidden.length > 0 && `[You cannot change ${some(applied.forbidden)}.]`,
        );
      },
    },
  );
  const { text, stopped } = await reply.catch(async (error) => {
    if (error instanceof ModelError && error.beforeCut) await keepFinished(error.beforeCut);
    throw error;
  });
  if (stopped && !cutShort) {
    await keepFinished(text);
    throw new BadReply(`The ${SPEAKER_NAMES[persona]} began to repeat itself without end, and was cut off.`);
  }
  const applied = (stopped && cutShort) || (await apply(text));
  if (form === "edits" && applied.kind !== "answer") await voice.editRecord.add(applied.kind === "refused");
  return { applied, isAnswer: answerIn(text) !== undefined };
}

/** One that the model misspelt would stay in the file, in place of the secret. */
function withTrueStandIns(applied: Applied, files: TextFiles, isShown: (word: string) => boolean): Applied {
  if (applied.kind !== "changed") return applied;
  const there = new Set(standInsIn([...applied.changes.keys()].map((path) => files.get(path)).join("\n")));
  for (const [path, text] of applied.changes) {
    const wrong = standInsIn(text ?? "").find((word) => !there.has(word) && !isShown(word));
    const reason = `${path}: ${wrong} stands for no secret. Copy each such word exactly.`;
    if (wrong) return { kind: "refused", prose: applied.prose, path, reason };
  }
  return applied;
}
