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
  recipes: { name: string; description: string }[];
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
}

export interface ProjectView extends ProjectRow {
  request: string;
  recipe: string;
  creator: string;
  /** What is under way, or why nothing is. */
  status?: string;
  actions: PageAction[];
  hasPage: boolean;
  spending: Spending[];
  /** Newest first. */
  timeline: (PlanView | VersionView)[];
}

export interface DiffView {
  path: string;
  added: number;
  removed: number;
  lines: { kind: "added" | "removed" | "same" | "note"; number?: number; text: string }[];
}
