import { z } from "zod";
import { type Forge, type ForgeAddress, ForgeError, type Pull } from "../forge.ts";
import { Client } from "./client.ts";
import { checkRuns, logOf, newsOf } from "./news.ts";
import { Comment, IssueText, PullRequest, Repo, Statuses } from "./shapes.ts";

const [START, END] = ["<!-- threadsmith -->", "<!-- /threadsmith -->"];

export function github(address: ForgeAddress, api: string): Forge {
  const client = new Client(address, api);

  async function findPull(branch: string, signal: AbortSignal): Promise<Pull | undefined> {
    const query = { head: `${client.owner}:${branch}`, state: "all" };
    const listed = await client.list("/pulls", query, z.array(PullRequest), signal);
    // GitHub ignores a filter that it cannot read.
    const pulls = listed
      .filter(({ head }) => head.ref === branch)
      .map(pullOf)
      .sort((a, b) => b.number - a.number);
    return pulls.find(({ state }) => state === "open") ?? pulls[0];
  }

  return {
    findPull,
    news: (number, committer, signal) => newsOf(client, number, committer, signal),
    log: (id, signal) => logOf(client, id, signal),

    async lacking(signal) {
      const { default_branch: ref, permissions } = await client.get("", {}, Repo, signal);
      const mayRead = (route: string) =>
        client.unlessHidden(route, () => client.call("GET", route, { per_page: 1 }, signal));
      const held = {
        "Contents: write": permissions?.push !== false,
        "Pull requests: write": await mayRead("/pulls"),
        "Issues: read": await mayRead("/issues"),
        "Actions: read": await checkRuns(client, ref, signal),
        "Commit statuses: read": await client.unlessHidden("/commits/{ref}/status", () =>
          client.list("/commits/{ref}/status", { ref }, Statuses, signal),
        ),
      };
      return Object.entries(held).flatMap(([permission, isHeld]) => (isHeld ? [] : permission));
    },

    async issue(issue_number, signal) {
      const issue = await client.get("/issues/{issue_number}", { issue_number }, IssueText, signal);
      const comments = await client.list("/issues/{issue_number}/comments", { issue_number }, z.array(Comment), signal);
      const passages = [issue, ...comments].map(({ user, body }) => ({ author: user, text: body }));
      return { url: issue.html_url, title: issue.title, passages };
    },

    async openPull({ branch, base, title, body, isDraft }, signal) {
      const into = base ?? (await client.get("", {}, Repo, signal)).default_branch;
      const fields = { head: branch, base: into, title, body: framed(body), draft: isDraft };
      try {
        return pullOf(client.read((await client.call("POST", "/pulls", fields, signal)).data, PullRequest));
      } catch (error) {
        // Another worker may have opened it, or the answer may have been lost.
        const mayExist = error instanceof ForgeError && (error.status === 422 || error.status === undefined);
        const found = mayExist ? await findPull(branch, signal) : undefined;
        if (found?.state === "open") return found;
        throw error;
      }
    },

    async updatePull(pull, { title, body, isDraft }, signal) {
      const [from, to] = [pull.body.indexOf(START), pull.body.lastIndexOf(END)];
      const [before, after] =
        from >= 0 && to > from
          ? [pull.body.slice(0, from), pull.body.slice(to + END.length)]
          : [`${pull.body}\n\n`, ""];
      const fields = { pull_number: pull.number, title, body: `${before}${framed(body)}${after}`.trim() };
      await client.call("PATCH", "/pulls/{pull_number}", fields, signal);
      if (isDraft === pull.isDraft) return;
      // The REST API cannot change this.
      const mutation = isDraft ? "convertPullRequestToDraft" : "markPullRequestReadyForReview";
      await client.graphql(
        `mutation($id: ID!) { ${mutation}(input: { pullRequestId: $id }) { clientMutationId } }`,
        { id: pull.handle },
        signal,
      );
    },
  };
}

const framed = (body: string) => `${START}\n\n${body}\n\n${END}`;

function pullOf(pull: z.infer<typeof PullRequest>): Pull {
  const { number, title, body, merged_at: mergedAt, merge_commit_sha: commit } = pull;
  return {
    number,
    title,
    body,
    url: pull.html_url,
    state: pull.state === "open" ? "open" : mergedAt ? "merged" : "closed",
    isDraft: pull.draft === true,
    landing: mergedAt && commit ? { head: pull.head.sha, commit } : undefined,
    handle: pull.node_id,
  };
}
