/** It shows as nothing, and ends whatever a forge would have read as a mention, a reference or a tag. */
const JOINER = "\u2060";

/** Text that mentions nobody and refers to no issue, so that "fixes #1" closes nothing. */
export function inert(text: string): string {
  return text.replace(/@(?=\S)|#(?=[\d&\\]|x[\da-f])|\bGH\\?-(?=\d)|\/(?:issues|pull)\\?\/(?=[\d%&])/gi, `$&${JOINER}`);
}

/** The same for Markdown, where it also has no HTML, no entity, and no picture from elsewhere. */
export function inertMarkdown(text: string): string {
  return inert(text).replace(/<(?=[a-z/!?])|&(?=\w+;)|!(?=\[)/gi, `$&${JOINER}`);
}
