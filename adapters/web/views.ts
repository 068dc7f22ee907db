// What the server sends and the page draws. The page's type check reads this file too, so it imports nothing.

export type PageAction = "stop" | "auto" | "allow" | "deny";

export interface Tally {
  passed: number;
  failed: number;
}

export interface ProjectRow {
  id: string;
  name: string;
  platform: string;
  phase: string;
  verdict?: string;
  version?: number;
  /** Whether it is BLOCKED, and `version` is the best that was tried. */
  isBest?: boolean;
  /** The state of the turn, unless the project is at rest. */
  state?: "running" | "failed" | "stopped" | "asking";
  updatedAt: number;
}

export interface Overview {
  projects: ProjectRow[];
  /** How many older ones are left out. */
  more: number;
}

export interface Offer {
  recipes: { name: string; description: string; needsTable: boolean }[];
  commands: { name: string; usage: string; summary: string }[];
  /** Why no project can be started from the page. */
  obstacle?: string;
}

export interface Started {
  id: string;
  /** A file that was left out, a secret that was masked. */
  notices: string[];
}

export interface PlanView {
  kind: "plan";
  at: number;
  revision: number;
  text: string;
}

export interface VersionView {
  kind: "version";
  at: number;
  number: number;
  origin: string;
  summary: string;
  tally?: Tally;
  passed: string[];
  failed: { id: string; error?: string }[];
  /** Why nothing ran, or what is wrong apart from single tests. */
  problem?: string;
  outputs: { path: string; hash: string; isPicture: boolean }[];
  review?: { verdict: string; text: string };
}

export interface Spending {
  persona: string;
  prompt: number;
  completion: number;
  /** Of the calls whose model has a price. */
  cost?: number;
}

export interface ProjectView extends ProjectRow {
  request: string;
  recipe: string;
  creator: string;
  /** What is under way, or why nothing is, in Markdown. */
  status?: string;
  actions: PageAction[];
  hasPage: boolean;
  /** Whether a link to the running app is open. */
  hasPreview: boolean;
  spending: Spending[];
  /** The models that were called and have no price. */
  unpriced: string[];
  /** Newest first. */
  timeline: (PlanView | VersionView)[];
}

export interface DiffView {
  path: string;
  added: number;
  removed: number;
  lines: { kind: "added" | "removed" | "same" | "note"; number?: number; text: string }[];
}

export interface ButtonView {
  id: string;
  label: string;
  style?: "primary" | "danger";
  /** It does nothing once the conversation's stamp is another. */
  stamp?: number;
}

export interface PostView {
  key: string;
  at: number;
  /** `operator`, `bot` or a persona. */
  from: string;
  name: string;
  /** Markdown. */
  text: string;
  /** `path` is under /api/. A file without one is only named. */
  files: { name: string; size: string; isPicture: boolean; path?: string }[];
  buttons: ButtonView[];
  link?: { id: string; name: string };
}

export interface ConversationView {
  /** Oldest first. */
  posts: PostView[];
  /** The `from` that gives only what comes after these. */
  next: number;
  draft?: PostView;
  stamp: number;
  /** What can come next, for a project that has no posts to offer it. */
  buttons: ButtonView[];
}

export interface Received {
  /** The id of another project that the message opened, or was answered with. */
  leadsTo?: string;
}

export interface ProofView {
  /** Of the tests' last run, unless the code or the tests have changed since. */
  version?: number;
  tally: string;
  /** What the review marked: `R1`, `N2`. */
  marks: { id: string; met: boolean; coverage: "tested" | "untested" | "unknown" }[];
  /** Each change that had a version before it, with the tests that failed on that and pass now. */
  changes: { about: string; tests: string[] }[];
  /** Once the tests have passed and a review was asked for. */
  trial?: {
    isControlled: boolean;
    caught: number;
    untried: number;
    survivors: { path: string; line: number; was: string; now: string }[];
  };
  caveats: string[];
  sources: { path: string; hash: string; owner: string; isHeld: boolean }[];
  /** How many sources are left out. */
  more: number;
}

export interface TurnsView {
  /** The latest calls to a model, oldest first. */
  calls: {
    persona: string;
    model: string;
    prompt: number;
    completion: number;
    ms: number;
    cost?: number;
    ending: string;
  }[];
  /** How many earlier ones are left out. */
  more: number;
  /** The turns of each persona's latest step, oldest first. */
  transcripts: { persona: string; parts: TranscriptPart[] }[];
}

export interface TranscriptPart {
  kind: "instructions" | "told" | "reply" | "call" | "result";
  /** The tool of a call. */
  tool?: string;
  text: string;
}
