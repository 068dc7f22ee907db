import { Refusal } from "../errors.ts";
import type { FileTree } from "../files/file-tree.ts";
import type { Files, Modes } from "../files/files.ts";
import type { Completion, ModelRequest } from "../model/model.ts";
import type { EditRecord } from "../personas/edit-form.ts";
import type { Head } from "../project/head.ts";
import type { PastVersion } from "../project/history.ts";
import type { Outcome, WrittenTests } from "../project/outcome.ts";
import type { FileRef, Persona } from "../project/schema.ts";
import type { Step } from "../project/step.ts";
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

/** One project's stored files and history. */
export interface ProjectContents {
  bytes(hash: string): Promise<Uint8Array>;
  read(files: FileRef[]): Promise<Map<string, Uint8Array>>;
  /** The two sides of the files that differ between two lists. */
  differing(before: FileRef[], after: FileRef[]): Promise<[Files, Files]>;
  /** A large one is good only until the step ends. With `orMore` it may hold other files too, which is cheaper. */
  tree(files: FileRef[], options?: { orMore: boolean }): Promise<FileTree>;
  version(tip: string | undefined, number: number): Promise<PastVersion | undefined>;
  save(path: string, bytes: Uint8Array, owner: FileRef["owner"]): Promise<FileRef>;
  saveAll(files: Files, owner: FileRef["owner"], modes?: Modes): Promise<FileRef[]>;
  /** For a file that only a message needs. It is kept until that is delivered. */
  attach(path: string, bytes: Uint8Array): Promise<FileRef>;
  /** As `attach`, for a file that takes the work out. Even a full project gives one, though only one at a time. */
  handOut(path: string, bytes: Uint8Array): Promise<FileRef>;
  /** Throws NoRoom, whose message begins with `outcome`, unless the project may store these files too. */
  checkFits(files: Files, size: number, outcome: string): Promise<void>;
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
  /** How many to plant at most. */
  plantedFaults: number;
}

/** All that a step can reach. It can store files, but only the engine can make them part of the project. */
export interface StepContext extends Tools {
  head: Head;
  signal: AbortSignal;
  contents: ProjectContents;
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

/** The part of a context that a persona needs to write. */
export type Voice = Pick<StepContext, "ask" | "show" | "notice" | "contextTokens" | "promptTokens" | "editRecord">;

export type RunStep = (step: Step, context: StepContext) => Promise<Outcome>;
