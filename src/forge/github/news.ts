import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { z } from "zod";
import { lines, printable, shorten } from "../../text/markdown.ts";
import type { News } from "../forge.ts";
import type { Client } from "./client.ts";
import { CheckRuns, Comment, Commit, Jobs, PullRequest, Review, Statuses, WorkflowRuns } from "./shapes.ts";

const FAILED = ["failure", "timed_out", "action_required", "error"];
const REVIEWS: Record<string, News["kind"]> = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "changesRequested",
  COMMENTED: "comment",
};
const LOG = { lines: 120, lineChars: 400, chars: 10_000 };

export async function newsOf(
  client: Client,
  pull_number: number,
  committer: string,
  signal: AbortSignal,
): Promise<News[]> {
  client.requireSpare();
  const pull = await client.get("/pulls/{pull_number}", { pull_number }, PullRequest, signal);
  // One at a time, as GitHub asks.
  const reviews = await client.list("/pulls/{pull_number}/reviews", { pull_number }, z.array(Review), signal);
  const onLines = await client.list("/pulls/{pull_number}/comments", { pull_number }, z.array(Comment), signal);
  const general = await client.list(
    "/issues/{issue_number}/comments",
    { issue_number: pull_number },
    z.array(Comment),
    signal,
  );
  const remarks = [
    ...reviews.flatMap((review) => {
      const kind = REVIEWS[review.state];
      // A review that only holds comments on lines has no words of its own.
      return kind && (review.body || kind !== "comment") ? said("review", kind, review) : [];
    }),
    ...onLines.map((comment) => said("line", "comment", comment)),
    ...general.map((comment) => said("comment", "comment", comment)),
  ];
  const { html_url: url, merged_by: who } = pull;
  if (pull.state === "closed")
    return [...remarks, { key: "closed", kind: pull.merged_at ? "merged" : "closed", who, text: "", url }];

  const { sha } = pull.head;
  const commit = await client.unlessHidden("/git/commits/{commit_sha}", () =>
    client.get("/git/commits/{commit_sha}", { commit_sha: sha }, Commit, signal),
  );
  const isTheirs = commit && `${commit.committer.name} <${commit.committer.email}>` !== committer;
  // One who amends a commit of ours is only its committer.
  const pusher = commit && (committer.startsWith(`${commit.author.name} <`) ? commit.committer : commit.author).name;
  return [
    ...remarks,
    ...(isTheirs ? [{ key: `push-${sha}`, kind: "push" as const, who: pusher ?? "", text: "" }] : []),
    ...(pull.mergeable === false ? [{ key: `conflict-${sha}`, kind: "conflict" as const, who: "", text: "" }] : []),
    ...(await failedChecks(client, sha, signal)),
  ];
}

function said(prefix: string, kind: News["kind"], comment: z.infer<typeof Comment>): News {
  const { id, user, body, html_url, path, line, original_line } = comment;
  const where = path && [path, line ?? original_line].filter(Boolean).join(":");
  return { key: `${prefix}-${id}`, kind, who: user, where, text: body, url: html_url };
}

export async function checkRuns(
  client: Client,
  ref: string,
  signal: AbortSignal,
): Promise<z.infer<typeof CheckRuns> | undefined> {
  const runs = await client.unlessHidden("/commits/{ref}/check-runs", () =>
    client.list("/commits/{ref}/check-runs", { ref }, CheckRuns, signal),
  );
  if (runs) return runs;
  // A fine-grained token cannot be given the right to read check runs, but can read the jobs of Actions.
  const workflows = await client.unlessHidden("/actions/runs", () =>
    client.list("/actions/runs", { head_sha: ref }, WorkflowRuns, signal),
  );
  const jobs: z.infer<typeof Jobs> = [];
  for (const { id } of failedOf(workflows ?? [])) {
    jobs.push(...(await client.list("/actions/runs/{run_id}/jobs", { run_id: id }, Jobs, signal)));
  }
  return workflows && jobs.map((job) => ({ ...job, app: { slug: "github-actions" } }));
}

/** A job that runs out of time is cancelled. So are the siblings of one that fails, which are no news. */
function failedOf<Run extends { conclusion: string }>(runs: Run[]): Run[] {
  const failed = runs.filter(({ conclusion }) => FAILED.includes(conclusion));
  return failed.length > 0 ? failed : runs.filter(({ conclusion }) => conclusion === "cancelled");
}

async function failedChecks(client: Client, ref: string, signal: AbortSignal): Promise<News[]> {
  const runs = (await checkRuns(client, ref, signal)) ?? [];
  const statuses =
    (await client.unlessHidden("/commits/{ref}/status", () =>
      client.list("/commits/{ref}/status", { ref }, Statuses, signal),
    )) ?? [];
  return [
    ...failedOf(runs).map(
      ({ id, name, html_url, app, output }): News => ({
        key: `check-${id}`,
        kind: "check",
        who: name,
        text: lines(output?.title, output?.summary, output?.text),
        url: html_url,
        log: app?.slug === "github-actions" ? String(id) : undefined,
      }),
    ),
    ...statuses
      .filter(({ state }) => FAILED.includes(state))
      .map(
        ({ id, context, description, target_url }): News => ({
          key: `status-${id}`,
          kind: "check",
          who: context,
          text: description,
          url: target_url,
        }),
      ),
  ];
}

/** A log may be huge, and ends in cleaning up. What counts lies before the runner's last mark of an error. */
export async function logOf(client: Client, job: string, signal: AbortSignal): Promise<string> {
  const parameters = { job_id: Number(job), request: { parseSuccessResponseBody: false } };
  const { data } = await client.call("GET", "/actions/jobs/{job_id}/logs", parameters, signal);
  let [recent, failure]: [string[], string[]?] = [[]];
  for await (const stamped of createInterface({
    input: Readable.fromWeb(data as Parameters<typeof Readable.fromWeb>[0]),
  })) {
    const line = shorten(printable(stamped.replace(/^\ufeff?\d{4}-[\d-]+T[\d:.]+Z /, "")), LOG.lineChars);
    recent = [...recent.slice(1 - LOG.lines), line];
    if (line.startsWith("##[error]")) failure = recent;
  }
  return (failure ?? recent).join("\n").slice(-LOG.chars);
}
