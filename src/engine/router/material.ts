import type { MessageContent } from "../../chat/platform.ts";
import { quote } from "../../project/quoted.ts";
import { nameOf } from "../../project/speech.ts";
import { maskSecrets } from "../../secrets/mask.ts";

/** What comes with a manager's words and is not theirs: quotes, the discussion around them, or linked issues. */
export interface Material {
  /** With secrets masked. */
  quoted: string[];
  notices: string[];
}

/** `<@U123>` means nothing to a model. */
export function withNames(text: string, { names = {} }: MessageContent): string {
  return text.replace(/<@(\w+)>/g, (mention, id: string) =>
    Object.hasOwn(names, id) ? `@${nameOf(names[id] ?? "")}` : mention,
  );
}

export function quotesOf({ quotes = [] }: MessageContent, secrets: string[]): string[] {
  return quotes.map(({ source, text }) => quote(source, maskSecrets(text, secrets)));
}
