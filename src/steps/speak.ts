import { SPEAKER_NAMES } from "../chat/platform.ts";
import { repetitionStart, watchRepetition } from "../model/repetition.ts";
import type { Prompt } from "../personas/prompt.ts";
import type { Persona } from "../project/schema.ts";
import type { StepContext } from "./context.ts";

interface Manner {
  /** What of the reply so far to show. */
  display?(text: string): string;
  /** Whether enough has been said. */
  isEnough?(text: string): boolean;
  images?: Uint8Array[];
}

/** Has a persona write prose into the draft. One that starts to repeat itself is cut short. */
export async function speak(
  context: Pick<StepContext, "ask" | "show" | "notice">,
  persona: Persona,
  prompt: Prompt,
  manner: Manner = {},
): Promise<string> {
  const { display = (text) => text, isEnough, images } = manner;
  const rambles = watchRepetition();
  const { text } = await context.ask({
    persona,
    system: prompt.system,
    user: prompt.user,
    images,
    onText(soFar) {
      context.show(display(soFar));
      return rambles(soFar) || isEnough?.(soFar) ? "stop" : undefined;
    },
  });
  const end = repetitionStart(text);
  if (end) context.notice(`The ${SPEAKER_NAMES[persona]} began to repeat itself, and was cut short.`);
  return text.slice(0, end || undefined).trim();
}
