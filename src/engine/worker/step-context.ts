import { recordEdit } from "../../personas/edit-form.ts";
import { currentSlot, type Head } from "../../project/head.ts";
import { loopStatus } from "../../project/messages/status.ts";
import type { StepResult } from "../../project/outcome.ts";
import type { Step } from "../../project/step.ts";
import { STEPS } from "../../project/step.ts";
import type { StepContext } from "../../steps/context.ts";
import { closeFence } from "../../text/fences.ts";
import { paragraphs } from "../../text/markdown.ts";
import { archiveOf } from "../archive.ts";
import type { Core } from "../core.ts";
import { keys } from "../store/keys.ts";
import { veiled, veiledQuestion, veilOf } from "../veiling.ts";
import type { Meter } from "./meter.ts";
import type { SandboxTurns } from "./sandbox-turns.ts";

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
  return {
    ...tools,
    verifier: veiled(tools.verifier, veil),
    veil,
    head,
    signal,
    show,
    notice,
    promptTokens: core.contextTokens - Math.min(meter.options.maxOutputTokens, Math.floor(core.contextTokens / 4)),
    contextTokens: core.contextTokens,
    contents,
    archive: () => archiveOf(projects, head),
    ask: (question) => meter.ask(caller, veiledQuestion(question, veil), question.signal ?? signal),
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
