import type { Files, Modes } from "../files/files.ts";

/** A project's whole history with its contents, apart from any store. */
export interface Archive {
  name: string;
  request: string;
  recipe: string;
  phase: "planning" | "coding" | "reviewing" | "done";
  notes: string[];
  testCommand?: string;
  setupCommand?: string;
  /** Each list is in order. Numbers may have gaps. */
  plans: { revision: number; text: string; at: number }[];
  versions: ArchivedVersion[];
  reviews: { version: number; text: string; at: number }[];
}

export interface ArchivedVersion {
  number: number;
  at: number;
  /** One line on what changed. */
  summary: string;
  /** Of the plan that it was written to, if there was one. */
  planRevision?: number;
  /** Whether it holds existing work as it came, from which the others differ. */
  isOriginal?: boolean;
  /** The program and its locked tests, under their true names. */
  files: Files;
  modes?: Modes;
  /** Who owns each path that is not the Coder's. */
  owners: ReadonlyMap<string, "manager" | "tester">;
  /** The paths that are locked tests. */
  locked: string[];
  tests?: { passed: number; failed: number };
  verdict?: "PASS" | "PARTIAL" | "FAIL" | "UNVERIFIED" | "BLOCKED";
}
