import { z } from "zod";

// The fields of GitHub's answers that are read.

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? "");
/** An account that was deleted is null. */
const login = z
  .object({ login: z.string() })
  .nullish()
  .transform((user) => user?.login ?? "ghost");

export const Repo = z.object({ default_branch: z.string(), permissions: z.object({ push: z.boolean() }).optional() });

export const PullRequest = z.object({
  number: z.number(),
  node_id: z.string(),
  html_url: z.string(),
  state: z.string(),
  title: z.string(),
  body: text,
  draft: z.boolean().optional(),
  merged_at: z.string().nullish(),
  merged_by: login,
  merge_commit_sha: z.string().nullish(),
  mergeable: z.boolean().nullish(),
  head: z.object({ ref: z.string(), sha: z.string() }),
});

export const Comment = z.object({
  id: z.number(),
  user: login,
  body: text,
  html_url: z.string(),
  path: z.string().optional(),
  line: z.number().nullish(),
  original_line: z.number().nullish(),
});

export const Review = Comment.extend({ state: z.string() });

export const IssueText = z.object({ title: z.string(), user: login, body: text, html_url: z.string() });

const Signature = z.object({ name: z.string(), email: z.string() });
export const Commit = z.object({ author: Signature, committer: Signature });

/** A check run, or a job of GitHub Actions, which has the same id. */
const Run = z.object({
  id: z.number(),
  name: z.string(),
  conclusion: text,
  html_url: text,
  app: z.object({ slug: z.string().optional() }).nullish(),
  output: z.object({ title: text, summary: text, text }).optional(),
});
export const CheckRuns = z.object({ check_runs: z.array(Run) }).transform((page) => page.check_runs);
export const Jobs = z.object({ jobs: z.array(Run) }).transform((page) => page.jobs);
export const WorkflowRuns = z
  .object({ workflow_runs: z.array(z.object({ id: z.number(), conclusion: text })) })
  .transform((page) => page.workflow_runs);

export const Statuses = z
  .object({
    statuses: z.array(
      z.object({ id: z.number(), state: z.string(), context: z.string(), description: text, target_url: text }),
    ),
  })
  .transform((page) => page.statuses);
