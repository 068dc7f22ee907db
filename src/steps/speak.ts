import { SPEAKER_NAMES } from "../chat/platform.ts";
import { repetitionStart, watchRepetition } from "../model/repetition.ts";
import type { Read } from "../personas/form.ts";
import { instructions } from "../personas/instructions.ts";
import type { Prompt } from "../personas/prompt.ts";
import type { Persona } from "../project/schema.ts";
import { paragraphs } from "../text/markdown.ts";
import type { Voice } from "./context.ts";

interface Manner {
  /** What of the reply so far to show. */
  display?(text: string): string;
  /** Whether enough has been said. */
  isEnough?(text: string): boolean;
  images?: Uint8Array[];
}

/** Has a persona write prose into the draft. One that starts to repeat itself is cut short. */
export async function speak(voice: Voice, persona: Persona, prompt: Prompt, manner: Manner = {}): Promise<string> {
  const { display = (text) => text, isEnough, images } = manner;
  const rambles = watchRepetition();
  const { text } = await voice.ask({
    persona,
    system: prompt.system,
    user: prompt.user,
    images,
    onText(soFar) {
      voice.show(display(soFar));
      return rambles(soFar) || isEnough?.(soFar) ? "stop" : undefined;
    },
  });
  const end = repetitionStart(text);
  if (end) voice.notice(`The ${SPEAKER_NAMES[persona]} began to repeat itself, and was cut short.`);
  return text.slice(0, end || undefined).trim();
}

/** Reads a reply by its form, one of the `form-` prompts. One that does not fit goes back once, with that form. */
export async function inForm<T extends Read>(
  form: string,
  prompt: Prompt,
  ask: (prompt: Prompt) => Promise<T>,
): Promise<T> {
  const first = await ask(prompt);
  if (!first.misfit) return first;
  const reminder = `Your last reply did not fit its form. ${first.misfit} Give all of it again, in this form:`;
  return ask({ ...prompt, user: paragraphs(prompt.user, reminder, instructions(`form-${form}`)) });
}
