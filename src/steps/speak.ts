import { type PersonaTurn, takeTurn } from "../agent/turn.ts";
import { BadReply } from "../agent/voice.ts";
import { SPEAKER_NAMES } from "../chat/platform.ts";
import { repetitionStart, watchRepetition } from "../model/repetition.ts";
import type { Read } from "../personas/form.ts";
import { instructions } from "../personas/instructions.ts";
import type { Brief, Prompt } from "../personas/prompt.ts";
import type { Persona } from "../project/schema.ts";
import { deliveredFiles } from "../project/tree.ts";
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
  const { display = (text) => text, isEnough } = manner;
  const watch = () => {
    const rambles = watchRepetition();
    return (soFar: string) => {
      voice.show(display(soFar));
      return rambles(soFar) || isEnough?.(soFar) ? "stop" : undefined;
    };
  };
  const opening = { system: prompt.system, user: prompt.user, images: prompt.images };
  let { text } = await talk.ask(opening, { watch });
  if (!text.trim()) {
    talk.sendBack("Now give your answer, in its form.");
    ({ text } = await talk.ask(opening, { watch }));
  }
  if (!text.trim()) throw new BadReply(`The ${SPEAKER_NAMES[persona]}'s reply was empty.`);
  const end = repetitionStart(text);
  if (end) voice.notice(`The ${SPEAKER_NAMES[persona]} began to repeat itself, and was cut short.`);
  return text.slice(0, end || undefined).trim();
}

/** Reads a reply by its form, one of the `form-` prompts. One that does not fit goes back once, with that form. */
export async function inForm<T extends Read>(
  { talk }: PersonaTurn,
  form: string,
  prompt: Prompt,
  ask: (prompt: Prompt) => Promise<T>,
): Promise<T> {
  const first = await ask(prompt);
  if (!first.misfit) return first;
  const misfit = `Your last reply did not fit its form. ${first.misfit} Give all of it again, in this form:`;
  const reminder = paragraphs(misfit, instructions(`form-${form}`));
  talk.sendBack(reminder);
  return ask({ ...prompt, user: paragraphs(prompt.user, reminder) });
}
