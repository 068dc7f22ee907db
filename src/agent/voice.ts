import type { Likeness } from "../context/focus.ts";
import { Refusal } from "../errors.ts";
import type { Completion, ModelRequest } from "../model/model.ts";
import type { EditRecord } from "../personas/edit-form.ts";
import type { Persona, Said } from "../project/schema.ts";
import type { Journal } from "./journal.ts";

/** A model's reply that cannot be used, although another try may give one that can. */
export class BadReply extends Refusal {}

/** A budget has too little left for a call. */
export class OutOfTokens extends Refusal {}

export type ToolForm = "native" | "text" | "off";

export interface Question extends Omit<ModelRequest, "model" | "maxTokens" | "temperature" | "signal"> {
  persona: Persona;
  /** For a call that can be cancelled apart from its step. */
  signal?: AbortSignal;
}

export interface MeteredReply extends Completion {
  /** About how many more such calls the budgets allow. */
  affords?: number;
}

/** What a turn of many calls needs of the engine. */
export interface Agency {
  formFor(persona: Persona): ToolForm;
  seesPictures(persona: Persona): boolean;
  mostCalls: number;
  /** A new one each time. After an interruption, they come back in the same order. */
  journal(persona: Persona): Promise<Journal>;
  /** The managers' replies that wait for this persona. */
  waiting(persona: Persona): Promise<Said[]>;
  /** Those that a persona has been given in mid-turn. An aside asked for no change. */
  heard: (Said & { isAside: boolean })[];
}

/** All that a persona needs to speak. */
export interface Voice {
  ask(question: Question): Promise<MeteredReply>;
  /** Updates the draft: the prose so far, and a line on what is happening. */
  show(prose: string, progress?: string): void;
  /** A warning for the thread. */
  notice(text: string): void;
  contextTokens: number;
  /** The window, less the room kept for a reply. */
  promptTokens: number;
  /** How much of that a prompt may fill before any tool is called. */
  openingTokens: number;
  /** How the Coder's model has fared with edits. */
  editRecord: { read(): Promise<EditRecord | undefined>; add(failed: boolean): Promise<void> };
  likeness?(persona: Persona): Likeness;
  /** Without it, a persona has no tools. */
  agency?: Agency;
}
