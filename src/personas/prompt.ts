import { clip } from "../context/clip.ts";
import { fitFiles } from "../context/fit.ts";
import type { Focus } from "../context/focus.ts";
import { Texts, unshownIn } from "../context/texts.ts";
import { Refusal } from "../errors.ts";
import type { TextFiles } from "../files/files.ts";
import { paragraphs } from "../text/markdown.ts";
import { estimateTokens, tokensIn } from "../text/tokens.ts";
import { instructions } from "./instructions.ts";

/** A part of a prompt. One with nothing in it is left out. */
export type Section = { title?: string; text: string | false | undefined } | { title: string; files: TextFiles };

/** A prompt before it is cut to size. Sections that change least come first, so that servers can cache them. */
export interface Brief {
  system: string;
  sections: Section[];
  /** What to do now. It comes last, where it weighs most. */
  task: string;
  focus?: Focus;
  /** Where not all fit, the last are shown. */
  pictures?: Picture[];
}

export interface Picture {
  caption: string;
  png: Uint8Array;
}

export interface Prompt {
  system: string;
  user: string;
  images?: Uint8Array[];
  /** Files that are not shown whole. */
  partial: Set<string>;
}

/** What text may take when files want the room too, and what the last set of files is sure to get of the rest. */
const TEXT_SHARE = 0.5;
const MAIN_FILES_SHARE = 0.7;
/** With tools, a small project still goes in whole, and of a larger one only the best blocks and a map. */
const LEAN = { wholeUpTo: 12_000, files: 6_000 };
const HEADING_TOKENS = 24;
const SMALLEST_ROOM = 400;

/** Cuts a brief to `tokens`. The longest texts are clipped first, and files shrink to what matters. */
export async function fitPrompt(brief: Brief, tokens: number, { isLean = false } = {}): Promise<Prompt> {
  const focus = { text: "", ...brief.focus, isLean };
  const system = paragraphs(brief.system, instructions("language"));
  const sections: Section[] = [...brief.sections, { text: brief.task }];
  const used = sections.filter((section) =>
    "files" in section ? section.files.size + unshownIn(section.files).size > 0 : section.text,
  );
  const room = tokens - estimateTokens(system) - used.length * HEADING_TOKENS;
  if (room < SMALLEST_ROOM) {
    throw new Refusal(
      "The model's window is too small for my instructions. The operator can raise `THREADSMITH_CONTEXT_TOKENS`.",
    );
  }
  const texts = used.flatMap((section) => ("text" in section && section.text ? [section.text] : []));
  const fileSets = used.flatMap((section) => ("files" in section ? [section.files] : []));
  const wanted = fileSets.map(roughTokens);
  const longest = fairShare(texts.map(estimateTokens), Math.max(room * TEXT_SHARE, room - sum(wanted)));
  let left = room - sum(texts.map((text) => Math.min(longest, estimateTokens(text))));
  if (isLean && sum(wanted) > LEAN.wholeUpTo) left = Math.min(left, LEAN.files);

  const partial = new Set<string>();
  const parts: string[] = [];
  for (const section of used) {
    // Not a Markdown heading: a plan has its own, and small models take them for a document to copy out.
    if (section.title) parts.push(`${section.title}:`);
    if ("text" in section) {
      parts.push(clip(section.text || "", longest));
      continue;
    }
    const later = sum(wanted.slice(fileSets.indexOf(section.files) + 1));
    const fitted = await fitFiles(section.files, Math.floor(left - Math.min(later, left * MAIN_FILES_SHARE)), focus);
    left -= estimateTokens(fitted.text);
    for (const path of fitted.partial) partial.add(path);
    parts.push(fitted.text.trimEnd());
  }
  return { system, user: paragraphs(...parts), partial };
}

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

function roughTokens(files: TextFiles): number {
  const { summaries, unshown } = Texts.of(files);
  let shown = 0;
  summaries.forEach(({ size }, path) => {
    shown += estimateTokens(path) + tokensIn(size) + 10;
  });
  return shown + sum([...unshown].map(([path, reason]) => 2 * estimateTokens(path + reason) + 20));
}

/** The largest cap on each size under which all of them fit the total. */
function fairShare(sizes: number[], total: number): number {
  let left = total;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - index));
    if (size > share) return share;
    left -= size;
  }
  return Math.floor(total);
}
