import { Refusal } from "../errors.ts";

/** Where a repository's forge is. It names its credential, and never holds it. */
export interface ForgeAddress {
  name: string;
  url: string;
  api?: string;
  credentialEnv?: string;
}

export interface Pull {
  number: number;
  url: string;
  state: "open" | "closed" | "merged";
  title: string;
  body: string;
  isDraft: boolean;
  /** Once it is merged: its last commit, and the one that merged it. */
  landing?: { head: string; commit: string };
  /** The forge's own name for it. */
  handle: string;
}

export type PullText = Pick<Pull, "title" | "body" | "isDraft">;

export interface Issue {
  url: string;
  title: string;
  /** Its own text first, then the comments. */
  passages: { author: string; text: string }[];
}

export const NEWS_KINDS = [
  "comment",
  "changesRequested",
  "approved",
  "check",
  "push",
  "conflict",
  "merged",
  "closed",
  "trouble",
] as const;

export interface News {
  /** The same each time that it is found. At most 60 characters. */
  key: string;
  kind: (typeof NEWS_KINDS)[number];
  /** Who did it, or the check's name. */
  who: string;
  /** A comment's path and line. */
  where?: string;
  text: string;
  url?: string;
  /** What to ask for to get a check's log. */
  log?: string;
}

/** One repository on a forge. Every failure is a ForgeError, free of the credential. */
export interface Forge {
  /** What the credential lacks, as far as can be told without writing. */
  lacking(signal: AbortSignal): Promise<string[]>;
  issue(number: number, signal: AbortSignal): Promise<Issue>;
  /** The open pull request from this branch, or else the latest. */
  findPull(branch: string, signal: AbortSignal): Promise<Pull | undefined>;
  /** With no `base`, into the default branch. If the branch has an open one after all, that is returned. */
  openPull(pull: PullText & { branch: string; base?: string }, signal: AbortSignal): Promise<Pull>;
  /** What people have added around the body stays. */
  updatePull(pull: Pull, text: PullText, signal: AbortSignal): Promise<void>;
  /** All that has happened to it, oldest first. A push by `committer` is no news. */
  news(number: number, committer: string, signal: AbortSignal): Promise<News[]>;
  /** The part of a check's log that leads up to its failure. */
  log(id: string, signal: AbortSignal): Promise<string>;
}

export class ForgeError extends Refusal {
  /** Undefined if there was no answer. */
  readonly status: number | undefined;
  /** Whether it will pass by itself, as a rate limit or an outage does. */
  readonly isPassing: boolean;

  constructor(message: string, status: number | undefined, isPassing: boolean) {
    super(message);
    this.status = status;
    this.isPassing = isPassing;
  }
}
