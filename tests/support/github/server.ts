import { createHash } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { createEmulator } from "emulate";
import { commitFiles, git, startGitServer } from "../git-server.ts";
import { exampleOf, failure, faultsIn, routeOf } from "./description.ts";

export const TOKEN = "loopback-forge-credential-0001";
const ROOT = "/repos/acme/shop";

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

async function startEmulator() {
  const probe = createServer();
  const port = await listening(probe);
  await once(probe.close(), "close");
  const tokens = { [TOKEN]: { login: "bot", scopes: ["repo"] }, rita: { login: "rita", scopes: ["repo"] } };
  const github = {
    users: [{ login: "bot" }, { login: "rita" }],
    orgs: [{ login: "acme", members: ["bot", "rita"].map((login) => ({ login, role: "admin" })) }],
    repos: [{ owner: "acme", name: "shop", auto_init: true }],
  };
  const baseUrl = `http://127.0.0.1:${port}`;
  return createEmulator({ service: "github", port, hostname: "127.0.0.1", baseUrl, seed: { tokens, github } });
}

/**
 * GitHub Enterprise on loopback: real git, and `emulate` behind a front that holds each request to GitHub's description.
 * The front adds what `emulate` lacks or lets pass: duplicates, drafts, the true commits, ETags, checks and logs.
 */
export async function startGitHub(files) {
  const [gitServer, emulator] = await Promise.all([startGitServer({ token: TOKEN }), startEmulator()]);
  const { dir, url } = gitServer.host("acme/shop", files);
  const site = url.replace(/\.git$/, "");
  const [drafts, logs, merged, checks] = [new Map(), new Map(), new Map(), []];
  const hub = {
    dir,
    site,
    requests: [],
    violations: [],
    /** Answers by route that take the emulator's place. One that returns nothing passes the request on. */
    scripts: {},
    statuses: [],
  };

  async function emulated(method, path, body, token = "rita") {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await fetch(emulator.url + path, { method, headers, body: body && JSON.stringify(body) });
    const link = response.headers.get("link");
    return { status: response.status, body: await response.json(), headers: link ? { link } : {} };
  }
  const tipOf = (branch) => git(dir, "for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`);
  const truthful = (pull) => ({
    ...pull,
    draft: drafts.get(pull.node_id) ?? pull.draft,
    ...(merged.has(pull.number) && {
      merged_at: pull.closed_at,
      merged_by: { login: "rita" },
      merge_commit_sha: merged.get(pull.number).commit,
    }),
    html_url: `${site}/pull/${pull.number}`,
    head: { ...pull.head, sha: merged.get(pull.number)?.head ?? tipOf(pull.head.ref) },
  });
  const pulls = async () => (await emulated("GET", `${ROOT}/pulls?state=all`)).body.map(truthful);

  const OWN = {
    async "POST /pulls"({ body }) {
      const refused = (error) => failure(422, "Validation Failed", { errors: [{ resource: "PullRequest", ...error }] });
      if (!tipOf(body.head)) return refused({ field: "head", code: "invalid" });
      if ((await pulls()).some(({ head, state }) => head.ref === body.head && state === "open"))
        return refused({ code: "custom", message: `A pull request already exists for acme:${body.head}.` });
    },
    "GET /git/commits/{commit_sha}"({ path }) {
      const [author, name, email] = git(dir, "log", "-1", "--format=%an%n%cn%n%ce", path.split("/").at(-1)).split("\n");
      const example = exampleOf("GET /git/commits/{commit_sha}");
      return {
        body: {
          ...example,
          author: { ...example.author, name: author },
          committer: { ...example.committer, name, email },
        },
      };
    },
    "GET /commits/{ref}/check-runs": ({ path }) => ({
      body: { check_runs: checks.filter(({ head_sha }) => path.includes(head_sha)) },
    }),
    "GET /commits/{ref}/status": () => ({
      body: { ...exampleOf("GET /commits/{ref}/status"), statuses: hub.statuses },
    }),
    "GET /actions/jobs/{job_id}/logs": ({ path }) => ({
      status: 302,
      headers: { location: `${storeOrigin}/${path.split("/").at(-2)}` },
    }),
  };

  async function answer(request, body) {
    const { pathname, searchParams, search } = new URL(request.url, "http://loopback");
    if (request.headers.authorization !== `token ${TOKEN}`) return failure(401, "Bad credentials");
    if (pathname === "/api/graphql") {
      if (hub.scripts.graphql) return hub.scripts.graphql();
      const [, mutation] =
        /\{ (markPullRequestReadyForReview|convertPullRequestToDraft)\(input: \{ pullRequestId: \$id/.exec(body.query);
      drafts.set(body.variables.id, mutation === "convertPullRequestToDraft");
      return { body: { data: { [mutation]: { clientMutationId: null } } } };
    }
    const path = pathname.replace("/api/v3", "");
    const route = routeOf(request.method, path);
    hub.violations.push(
      ...(route ? faultsIn(route, searchParams, body) : [`${request.method} ${path} is no operation`]),
    );
    const asked = {
      route,
      path,
      body,
      query: searchParams,
      pass: () => emulated(request.method, path + search, body, TOKEN),
    };
    hub.requests.push(Object.assign(request, { route }));
    const given = (await hub.scripts[route]?.(asked)) ?? (await OWN[route]?.(asked)) ?? (await asked.pass());
    if (given.status === 0 || given.status >= 300) return given;
    if (/ \/pulls(\/\{pull_number\})?$/.test(route))
      given.body = Array.isArray(given.body) ? given.body.map(truthful) : truthful(given.body);
    if (route === "GET /issues/{issue_number}") given.body.html_url = `${site}/issues/${given.body.number}`;
    return given;
  }

  const front = createServer(async (request, response) => {
    const sent = await text(request);
    const {
      status = 200,
      body,
      headers,
    } = await answer(request, sent ? JSON.parse(sent) : undefined).catch((error) => {
      hub.violations.push(error.stack);
      return failure(500, "The front failed");
    });
    if (status === 0) return response.destroy();
    const json = JSON.stringify(body);
    const etag = status === 200 && request.method === "GET" && `W/"${createHash("md5").update(json).digest("hex")}"`;
    request.status = etag && request.headers["if-none-match"] === etag ? 304 : status;
    response.writeHead(request.status, { "content-type": "application/json", ...(etag && { etag }), ...headers });
    response.end(request.status === 304 ? undefined : json);
  });
  // Logs lie on another host, which must not get the token.
  const store = createServer((request, response) => {
    if (request.headers.authorization) hub.violations.push("The token was sent to the host of the logs");
    response.end(logs.get(request.url.slice(1)));
  });
  const storeOrigin = `http://127.0.0.1:${await listening(store)}`;
  const entry = {
    name: "shop",
    url,
    api: `http://127.0.0.1:${await listening(front)}/api/v3`,
    credentialEnv: "SHOP_TOKEN",
  };
  const asRita = async (method, path, body) => (await emulated(method, ROOT + path, body)).body;

  return Object.assign(hub, {
    entry,
    pulls,
    asRita,
    gitServer,
    git: (...args) => git(dir, ...args),
    branch: () => git(dir, "for-each-ref", "--format=%(refname:short)", "refs/heads/threadsmith"),
    /** Lists the repository in a file in `folder`, and returns the settings for it. */
    settings(folder, fields = {}) {
      const path = join(folder, "repositories.json");
      writeFileSync(path, JSON.stringify([{ ...entry, users: ["*"], ...fields }]));
      return { THREADSMITH_REPOSITORIES: path, THREADSMITH_POLL_SECONDS: "1", SHOP_TOKEN: TOKEN };
    },
    /** A teammate's commit. */
    push(branch, changed) {
      git(dir, "checkout", "--quiet", branch);
      const commit = commitFiles(dir, changed);
      git(dir, "checkout", "--quiet", "main");
      return commit;
    },
    async failCheck(name, log) {
      const [{ head }] = await pulls();
      const [example] = exampleOf("GET /commits/{ref}/check-runs").check_runs;
      const run = {
        id: checks.length + 1,
        name,
        head_sha: head.sha,
        conclusion: "failure",
        app: { slug: "github-actions" },
      };
      checks.push({ ...example, ...run, output: { title: null, summary: null, text: null } });
      logs.set(String(run.id), log);
    },
    /** A squash merge. `emulate` has none of the commits, so it only closes it. */
    async merge(number) {
      const { head } = (await pulls()).find((pull) => pull.number === number);
      git(dir, "merge", "--squash", head.sha);
      merged.set(number, { head: head.sha, commit: commitFiles(dir, {}) });
      await asRita("PATCH", `/pulls/${number}`, { state: "closed" });
    },
    async close() {
      for (const server of [front, store]) server.close().closeAllConnections();
      await Promise.all([gitServer.close(), emulator.close()]);
    },
  });
}
