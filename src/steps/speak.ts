import { type PersonaTurn, takeTurn } from "../agent/turn.ts";
import { BadReply } from "../agent/voice.ts";
import { SPEAKER_NAMES } from "../chat/platform.ts";
import { ModelError } from "../model/model.ts";
import { repetitionStart, watchRepetition } from "../model/repetition.ts";
import type { Read } from "../personas/form.ts";
import { instructions } from "../personas/instructions.ts";
import type { Brief, Prompt } from "../personas/prompt.ts";
import type { Persona } from "../project/schema.ts";
import { deliveredFiles } from "../project/tree.ts";
import { closeFence } from "../text/fences.ts";
import { paragraphs } from "../text/markdown.ts";
import { baselineOf } from "./baseline.ts";
import type { StepContext } from "./context.ts";
import { conventionsIn, withConventions } from "./conventions.ts";
import { programGround } from "./ground.ts";

interface Manner {
  /** What of the reply so far to show. */
  display?(text: string): string;
  /** Whether enough has been said. */
  isEnough?(text: string): boolean;
  /** Whether a reply that hit the cap has all that its form asks for. */
  isWhole?(text: string): boolean;
}

interface ReadingTask {
  persona: Persona;
  brief: Brief;
  /** Whether it has tools, on a copy of the current version. A bare one has no packages and no tests to run. */
  looks?: boolean;
  isBare?: boolean;
  needsAll?: boolean;
}

/** The turn of a persona who writes prose. */
export async function readingTurn<T>(
  context: StepContext,
  { persona, brief, looks, isBare, ...fitting }: ReadingTask,
  work: (turn: PersonaTurn, prompt: Prompt) => Promise<T>,
): Promise<T> {
  const { head } = context;
  const full = withConventions(brief, conventionsIn(await baselineOf(context)));
  const hasFiles = deliveredFiles(head).length > 0;
  const ground = looks && hasFiles ? await programGround(context, head.version?.files ?? [], { isBare }) : undefined;
  return takeTurn(context, { persona, ground }, async (turn) => work(turn, await turn.fit(full, fitting)));
}

/** Has a persona write prose into the draft. One that starts to repeat itself is cut short. */
export async function speak(
  { voice, persona, talk }: PersonaTurn,
  prompt: Prompt,
  manner: Manner = {},
): Promise<string> {
  const { display = (text) => text, isEnough, isWhole } = manner;
  const watch = () => {
    const rambles = watchRepetition();
    return (soFar: string) => {
      voice.show(display(soFar));
      return rambles(soFar) || isEnough?.(soFar) ? "stop" : undefined;
    };
  };
  const opening = { system: prompt.system, user: prompt.user, images: prompt.images };
  const ask = () =>
    talk.ask(opening, { watch }).catch((error) => {
      if (!(error instanceof ModelError && error.beforeCut && isWhole?.(error.beforeCut))) throw error;
      voice.notice(`The ${SPEAKER_NAMES[persona]} ran on to the limit of a reply, which ends at its last whole line.`);
      return { text: closeFence(error.beforeCut.trimEnd()) };
    });
  let { text } = await ask();
  if (!text.trim()) {
    talk.sendBack("Now give your answer, in its form.");
    ({ text } = await ask());
  }
  if (!text.trim()) throw new BadReply(`The ${SPEAKER_NAMES[persona]}'s reply was empty.`);
  const end = repetitionStart(text);
  if (end) voice.notice(`The ${SPEAKER_NAMES[persona]} began to repeat itself, and was cut short.`);
  return text.slice(0, end || undefined).trim();
}

/** A reply that hit the cap with words. One that spent it all on reasoning would do so again. */
export const hasRunOn = (error: unknown): boolean => error instanceof ModelError && !!error.beforeCut;

/** Reads a reply by its form, one of the `form-` prompts. One that does not fit, or hits the cap, goes back once. */
export async function inForm<T extends Read>(
  { talk }: PersonaTurn,
  form: string,
  prompt: Prompt,
  ask: (prompt: Prompt) => Promise<T>,
): Promise<T> {
  const first = await ask(prompt).catch((error) => (hasRunOn(error) ? undefined : Promise.reject(error)));
  if (first && !first.misfit) return first;
  const misfit = `Your last reply did not fit its form. ${first?.misfit ?? "It was far too long."} Give all of it again, in this form:`;
  const reminder = paragraphs(misfit, instructions(`form-${form}`));
  talk.sendBack(reminder);
  return ask({ ...prompt, user: paragraphs(prompt.user, reminder) });
}
