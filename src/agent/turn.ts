import { ModelError } from "../model/model.ts";
import { estimatePrompt, IMAGE_TOKENS } from "../model/reply.ts";
import { instructions } from "../personas/instructions.ts";
import { type Brief, fitPrompt, type Prompt } from "../personas/prompt.ts";
import { picturesSections } from "../personas/sections.ts";
import type { Persona } from "../project/schema.ts";
import { paragraphs } from "../text/markdown.ts";
import { Folder, RUN_TESTS } from "./folder.ts";
import { Journal } from "./journal.ts";
import { Kit } from "./kit.ts";
import { Conversation } from "./loop.ts";
import type { Ground } from "./mirror.ts";
import type { ToolForm, Voice } from "./voice.ts";

/** What a step works with while a persona has the floor. */
export interface PersonaTurn {
  voice: Voice;
  persona: Persona;
  talk: Conversation;
  folder: Folder | undefined;
  /** Whether the persona can run commands. */
  canRun: boolean;
  /** Cuts a brief to an opening, with its pictures. Unless it `needsAll`, tools will find the rest. */
  fit(brief: Brief, options?: { needsAll?: boolean }): Promise<Prompt>;
}

/** The rest of the window is for what the tools bring. */
const OPENING_SHARE = 0.75;

/** Runs `work` as one persona's turn. Without a ground it has no tools. The folder is gone afterwards. */
export async function takeTurn<T>(
  voice: Voice,
  { persona, ground, signal }: { persona: Persona; ground?: Ground; signal?: AbortSignal },
  work: (turn: PersonaTurn) => Promise<T>,
): Promise<T> {
  const { agency } = voice;
  const journal = (await agency?.journal(persona)) ?? new Journal();
  const formNow = (): ToolForm => {
    const form = (ground && agency?.formFor(persona)) || "off";
    return form === "text" && !ground?.canRun ? "off" : form;
  };
  for (;;) {
    const form = formNow();
    const canRun = form !== "off" && !!ground?.canRun;
    const folder = ground && new Folder(ground);
    const kit = new Kit(voice, persona, form, folder);
    const fit: PersonaTurn["fit"] = async ({ pictures = [], ...brief }, { needsAll = false } = {}) => {
      const room = Math.min(voice.openingTokens, canRun ? voice.promptTokens * OPENING_SHARE : voice.promptTokens);
      const specs = estimatePrompt({ system: "", user: "", tools: kit.specs });
      const system = paragraphs(brief.system, canRun && guideTo(form, persona, ground?.isBare));
      const focus = { text: "", ...brief.focus, likeness: voice.likeness?.(persona) };
      const shown = agency?.seesPictures(persona)
        ? pictures.slice(-Math.floor(room / 3 / IMAGE_TOKENS) || pictures.length)
        : [];
      const sections = [...brief.sections, ...picturesSections(pictures, shown)];
      const tokens = Math.floor(room - specs - shown.length * IMAGE_TOKENS);
      const prompt = await fitPrompt({ ...brief, system, sections, focus }, tokens, { isLean: canRun && !needsAll });
      return { ...prompt, images: shown.map(({ png }) => png) };
    };
    try {
      const talk = new Conversation(voice, persona, kit, journal, signal);
      return await work({ voice, persona, talk, folder, canRun, fit });
    } catch (error) {
      if (!(error instanceof ModelError) || error.fault !== "tools" || formNow() === form) throw error;
      journal.rewind();
    } finally {
      await folder?.close();
    }
  }
}

function guideTo(form: ToolForm, persona: Persona, isBare = false): string {
  const role = persona === "coder" || persona === "tester" ? persona : "reader";
  return instructions(isBare ? "tools-bare" : "tools", {
    how: instructions(`tools-${form}`),
    role: instructions(`tools-${role}`),
    runTests: RUN_TESTS,
  });
}
