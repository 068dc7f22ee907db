import type { Contents } from "../engine/store/contents.ts";
import { Refusal } from "../errors.ts";
import type { Files } from "../files/files.ts";
import type { Completion, ModelRequest } from "../model/model.ts";
import type { EditRecord } from "../personas/edit-form.ts";
import type { Head } from "../project/head.ts";
import type { Persona } from "../project/schema.ts";
import type { WrittenTests } from "../project/step.ts";
import type { Recipe } from "../recipes/recipe.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import type { Veil } from "../secrets/veil.ts";
import type { Archive } from "../transfer/archive.ts";
import type { Repository } from "../transfer/repositories.ts";
import type { Verifier } from "../verify/verifier.ts";

/** A generous allowance for one picture. */
export const IMAGE_TOKENS = 1_500;

/** A model's reply that cannot be used, although another try may give one that can. */
export class BadReply extends Refusal {}

export interface Question extends Pick<ModelRequest, "system" | "user" | "images" | "onText"> {
  persona: Persona;
  /** For a call that can be cancelled apart from its step. */
  signal?: AbortSignal;
}

/** What is the same for every step. */
export interface Tools {
  verifier: Verifier;
  sandbox(): Promise<{ sandbox: Sandbox } | { advice: string }>;
  /** Throws a Refusal for a recipe that is not there. */
  recipe(name: string): Promise<Recipe>;
  prepare(recipe: Recipe, files: Files, signal: AbortSignal): Promise<{ brief: string; files: Files }>;
  repositories: Repository[];
  /** The operator's limit on one run, if set, and the cap on one that follows from the baseline. */
  runSeconds: { byHand: number | undefined; most: number };
  /** Coders side by side in `auto`. */
  candidates: number;
  /** Whether the Tester writes tests unasked, and whether `auto` calls the Reviewer. */
  withTester: boolean;
  withReviewer: boolean;
  reviewerSeesImages: boolean;
}

/** All that a step can reach. It can store files, but only the engine can make them part of the project. */
export interface StepContext extends Tools {
  head: Head;
  signal: AbortSignal;
  contents: Contents;
  /** Between the files and whatever a model or the thread is shown of them. */
  veil: Veil;
  contextTokens: number;
  /** The window, less the room kept for a reply. */
  promptTokens: number;
  archive(): Promise<Archive>;
  ask(question: Question): Promise<Completion>;
  /** Updates the draft: the prose so far, and a line on what is happening. */
  show(prose: string, progress?: string): void;
  /** A warning for the thread. */
  notice(text: string): void;
  /** Has these tests locked, however the rest of the step goes. */
  keepTests(tests: WrittenTests): void;
  /** How the Coder's model has fared with edits. */
  editRecord: { read(): Promise<EditRecord | undefined>; add(failed: boolean): Promise<void> };
}
