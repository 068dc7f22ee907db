import type { Agency } from "../../agent/voice.ts";
import { SPEAKER_NAMES } from "../../chat/platform.ts";
import { recordEdit } from "../../personas/edit-form.ts";
import { currentSlot, type Head, journalNumber, runningTurn } from "../../project/head.ts";
import { loopStatus } from "../../project/messages/status.ts";
import type { StepResult } from "../../project/outcome.ts";
import { steeringFor } from "../../project/rules/replies.ts";
import type { Persona } from "../../project/schema.ts";
import type { Step } from "../../project/step.ts";
import { STEPS } from "../../project/step.ts";
import type { StepContext } from "../../steps/context.ts";
import { closeFence } from "../../text/fences.ts";
import { paragraphs } from "../../text/markdown.ts";
import { archiveOf } from "../archive.ts";
import type { Core } from "../core.ts";
import { openJournal } from "../store/journals.ts";
import { keys } from "../store/keys.ts";
import { takeIn } from "../uploads.ts";
import { veiled, veiledQuestion, veilOf } from "../veiling.ts";
import type { Meter } from "./meter.ts";
import type { SandboxTurns } from "./sandbox-turns.ts";
import { likenessIn } from "./vectors.ts";

/** Gives one step its context. Whatever the step wants kept beside its outcome is gathered in `extras`. */
export async function stepContext(
  { core, turns, meter }: { core: Core; turns: SandboxTurns; meter: Meter },
  { head, step, signal }: { head: Head; step: Step; signal: AbortSignal },
  extras: Omit<StepResult, "outcome">,
): Promise<StepContext> {
  const { projects } = core;
  const editsKey = keys.edits(meter.options.names.coder);

  function notice(text: string): void {
    if (!extras.notices.includes(text)) extras.notices.push(text);
  }

  function show(prose: string, progress = STEPS[step.kind].activity): void {
    const line = `_${progress}…_`;
    const text = head.loop ? loopStatus(head, head.loop, line) : paragraphs(closeFence(prose), line);
    const from = head.loop ? "bot" : STEPS[step.kind].by;
    core.bus.publish({ kind: "draft", project: head.id, slot: currentSlot(head), from, text });
  }

  const caller = { head, notice, tell: (progress: string) => show("", progress) };
  const tools = turns.toolsFor(head, step, (isWaiting) =>
    show("", isWaiting ? "Waiting for the sandbox, which is busy with other projects" : undefined),
  );
  const contents = projects.contents(head.id);
  const { env } = tools.repositories.find(({ name }) => name === head.repository?.name) ?? {};
  const veil = await veilOf(contents, head, { env, more: step.kind === "run" ? [step.files] : [] });
  if (STEPS[step.kind].by !== "bot") await core.window.learn();
  const lessReply = (tokens: number) => tokens - Math.min(meter.options.maxOutputTokens, Math.floor(tokens / 4));
  const { embedder } = meter.options;
  const turnsTaken = new Map<Persona, number>();
  const agency: Agency = {
    formFor: (persona) => meter.formFor(persona),
    seesPictures: (persona) => meter.seesPictures(persona),
    mostCalls: meter.options.turnCalls,
    heard: [],
    journal(persona) {
      const ordinal = turnsTaken.get(persona) ?? 0;
      turnsTaken.set(persona, ordinal + 1);
      const number = journalNumber(head, step);
      const isResumed = number !== head.counts.steps || runningTurn(head)?.claims !== 1;
      return openJournal(projects.records, { project: head.id, persona, ordinal, step: number }, isResumed, signal);
    },
    async waiting(persona) {
      const latest = persona === STEPS[step.kind].by ? await projects.head(head.id) : undefined;
      return latest ? steeringFor(latest, step).map(({ text, author }) => ({ text, author })) : [];
    },
  };
  extras.heard = agency.heard;
  return {
    ...tools,
    agency,
    likeness:
      embedder &&
      ((persona) =>
        likenessIn(core, head.id, {
          model: embedder.name,
          embed: (texts) =>
            meter.embed(
              caller,
              persona,
              embedder,
              texts.map((text) => veil.hide(text)),
              signal,
            ),
        })),
    verifier: veiled(tools.verifier, veil),
    veil,
    head,
    signal,
    show,
    notice,
    contextTokens: core.window.tokens,
    promptTokens: lessReply(core.window.tokens),
    openingTokens: lessReply(Math.min(core.window.tokens, core.window.opening)),
    contents,
    archive: () => archiveOf(projects, head),
    takeIn: (upload, known) => takeIn(contents, upload, known, core.secrets),
    async ask(question) {
      const { persona } = question;
      const reply = await meter.ask(caller, veiledQuestion(question, veil), question.signal ?? signal);
      if (head.hasNewPictures && persona !== "tester" && !meter.seesPictures(persona)) {
        notice(
          `The ${SPEAKER_NAMES[persona]}'s model takes no pictures, so it has not seen yours. Say in words what matters in it.`,
        );
      }
      return reply;
    },
    keepTests(tests) {
      extras.tests = tests;
    },
    editRecord: {
      read: () => projects.records.get(editsKey),
      async add(failed) {
        await projects.records.update(editsKey, (record) => recordEdit(record, failed));
      },
    },
  };
}
