import type { Voice } from "../agent/voice.ts";
import type { FileTree } from "../files/file-tree.ts";
import type { Files, Modes } from "../files/files.ts";
import type { Head } from "../project/head.ts";
import type { PastVersion } from "../project/history.ts";
import type { Outcome, WrittenTests } from "../project/outcome.ts";
import type { FileRef } from "../project/schema.ts";
import type { Step } from "../project/step.ts";
import type { Recipe } from "../recipes/recipe.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import type { Veil } from "../secrets/veil.ts";
import type { Archive } from "../transfer/archive.ts";
import type { Upload } from "../transfer/intake.ts";
import type { Repository } from "../transfer/repositories.ts";
import type { Verifier } from "../verify/verifier.ts";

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
  /** How many to plant at most. */
  plantedFaults: number;
}

/** All that a step can reach. It can store files, but only the engine can make them part of the project. */
export interface StepContext extends Tools, Voice {
  head: Head;
  signal: AbortSignal;
  contents: ProjectContents;
  /** Between the files and whatever a model or the thread is shown of them. */
  veil: Veil;
  archive(): Promise<Archive>;
  /** Stores a repository's files as any upload's are. Those among `known` are not written again. */
  takeIn(upload: Upload, known: FileRef[]): Promise<FileRef[]>;
  /** Has these tests locked, however the rest of the step goes. */
  keepTests(tests: WrittenTests): void;
}

export type RunStep = (step: Step, context: StepContext) => Promise<Outcome>;
