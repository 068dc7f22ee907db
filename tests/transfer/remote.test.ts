import { chmodSync, mkdirSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { beforeEach, describe, expect, it, vi } from "vitest";
import { LIMITS } from "../../src/files/limits.ts";
import { initRepository } from "../../src/git/objects.ts";
import { Remote } from "../../src/git/remote.ts";
import { fetchRepository } from "../../src/transfer/remote.ts";
import { commitFiles, type GitServer, git, startGitServer } from "../support/git-server.ts";
import { scratch } from "../support/process.ts";
import { startSshServer } from "../support/ssh-server.ts";
import { archiveOf, filesOf, publish } from "./samples.ts";

const TOKEN = "made-up-token";
const BRANCH = "threadsmith/clock";
const ORIGINAL = { "run.sh": "echo 1\n", "lib/a.py": "A = 1\n", "lib/old.py": "" };
const SECOND = { "run.sh": "echo 2\n", "lib/b.py": "B = 1\n" };
const { signal } = new AbortController();

let server: GitServer;
beforeEach(async () => {
  vi.stubEnv("SHOP_TOKEN", TOKEN);
  server = await startGitServer({ token: TOKEN });
  return () => server.close();
});

function listed(url) {
  return { name: "shop", url, credentialEnv: "SHOP_TOKEN", users: [], roles: [] };
}

/** A repository of two commits, with an executable, a secret, a link and a submodule. */
function hostShop() {
  const { dir, url } = server.host("shop", { ...ORIGINAL, "lib/.env": "A=1" });
  chmodSync(join(dir, "run.sh"), 0o755);
  symlinkSync("run.sh", join(dir, "start"));
  mkdirSync(join(dir, "vendor"));
  git(dir, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},vendor`);
  const commit = commitFiles(dir, {});
  const target = { repository: listed(url), commit, branch: BRANCH };
  const push = (history, changes = {}) => publish(archiveOf(history, { existing: true }), { ...target, ...changes });
  return { dir, url, target, push, ...target };
}

describe("fetchRepository", () => {
  it("gives the files at the tip, and names what it leaves out", async () => {
    const { repository, commit } = hostShop();
    const { files, ...rest } = await fetchRepository(repository, signal);
    expect(new Map(files)).toEqual(filesOf({ ...ORIGINAL, start: "run.sh" }));
    expect(rest).toMatchObject({
      commit,
      modes: new Map([
        ["run.sh", "executable"],
        ["start", "link"],
      ]),
      leftOut: ["lib/.env (may hold secrets)"],
      remarks: [expect.stringMatching(/^`vendor` is a submodule, whose files did not come/)],
    });
  });

  it("takes the listed branch, or else the default one of any name", async () => {
    const { dir, repository, commit } = hostShop();
    git(dir, "checkout", "-b", "trunk");
    const newer = commitFiles(dir, { "new.py": "" });
    expect((await fetchRepository(repository, signal)).commit).toBe(newer);
    expect((await fetchRepository({ ...repository, branch: "main" }, signal)).commit).toBe(commit);
    await expect(fetchRepository({ ...repository, branch: "gone" }, signal)).rejects.toThrow(/has no branch gone/);
  });

  it("refuses a repository that is empty, missing or too large", async () => {
    const { url } = server.host("empty");
    const large = server.host("large", { "a.bin": new Uint8Array(LIMITS.fileBytes + 1) });
    await expect(fetchRepository(listed(url), signal)).rejects.toThrow(/no default branch with a commit/);
    await expect(fetchRepository(listed(`${url}x`), signal)).rejects.toThrow(/no such repository/);
    await expect(fetchRepository(listed(large.url), signal)).rejects.toThrow(/a.bin is over the limit/);
  });

  it("refuses a wrong credential", async () => {
    vi.stubEnv("SHOP_TOKEN", "wrong");
    await expect(fetchRepository(hostShop().repository, signal)).rejects.toThrow(/denied access/);
  });

  it.each([
    ["a redirect", (response) => response.writeHead(302, { location: "/other.git" }).end(), /redirect/],
    ["a web page", (response) => response.end(`<html>\t${TOKEN}\n`), /not a git repository/],
    ["nothing", (response) => response.destroy(), /Could not use the repository shop/],
  ])("stops at a server that answers with %s", async (_, answer, cause) => {
    const { url } = server.host("shop");
    server.intercept = (_request, response) => answer(response);
    const error = await fetchRepository(listed(url), signal).catch((thrown) => thrown);
    expect(error.message).toMatch(cause);
    expect(inspect(error)).not.toContain(TOKEN);
    expect(server.requests).toHaveLength(1);
  });

  it("stops a download that passes the limit", async () => {
    const { url } = server.host("shop");
    const dir = scratch();
    await initRepository(dir);
    mkdirSync(join(dir, "objects/pack"), { recursive: true });
    // As much as has come by then, without the wait for it.
    server.intercept = () => {
      writeFileSync(join(dir, "objects/pack/tmp_pack"), "");
      truncateSync(join(dir, "objects/pack/tmp_pack"), 2 * LIMITS.projectBytes);
    };
    await expect(new Remote(listed(url), dir, signal).fetch("HEAD", 1)).rejects.toThrow(/download limit/);
  });

  it("can be stopped", async () => {
    const stop = new AbortController();
    server.intercept = () => stop.abort();
    const fetching = fetchRepository(listed(server.host("shop").url), stop.signal);
    await expect(fetching).rejects.toMatchObject({ name: "AbortError" });
  });
});

describe("publish", () => {
  it("pushes a branch on the base, in which everything unseen survives", async () => {
    const { dir, url, commit, push } = hostShop();
    expect(await push([ORIGINAL, SECOND])).toMatchObject({ commits: 1, link: url.replace(".git", `/tree/${BRANCH}`) });
    expect(git(dir, "rev-parse", `${BRANCH}~`, "main")).toBe(`${commit}\n${commit}`);
    expect(git(dir, "ls-tree", "-r", "--format=%(objectmode) %(path)", BRANCH).split("\n")).toEqual([
      "100644 lib/.env",
      "100644 lib/b.py",
      "100755 run.sh",
      "120000 start",
      "160000 vendor",
    ]);
    expect(git(dir, "show", `${BRANCH}:run.sh`)).toBe("echo 2");
    expect(git(dir, "fsck", "--strict")).toBe("");
  });

  it("publishes again after new versions, new verdicts and new commits on the base branch", async () => {
    const { dir, target, push } = hostShop();
    await push([ORIGINAL, SECOND]);
    await push([ORIGINAL, SECOND]);
    const first = git(dir, "rev-parse", BRANCH);
    for (const name of ["x", "y"]) commitFiles(dir, { [name]: "" });
    const archive = archiveOf([ORIGINAL, SECOND, { ...SECOND, "c.py": "" }], { existing: true });
    archive.versions[1].verdict = "PASS";
    await publish(archive, target);
    expect(git(dir, "rev-parse", `${BRANCH}~`)).toBe(first);
    expect(git(dir, "log", "--format=%s", `main..${BRANCH}`)).toBe("Step 3\nStep 2");
  });

  it("commits files that came with the request, and links as the operator says", async () => {
    const { dir, repository, push } = hostShop();
    const changes = { repository: { ...repository, link: "https://git.example/src/{branch}" }, branch: "a/ü#1" };
    const { link } = await push([{ ...ORIGINAL, "test_a.py": "" }], changes);
    expect(link).toBe("https://git.example/src/a/%C3%BC%231");
    expect(git(dir, "diff", "--name-status", "main", "a/ü#1")).toBe("A\ttest_a.py");
  });

  it("adds to a branch that an earlier release published", async () => {
    const { dir, push } = hostShop();
    await push([ORIGINAL, SECOND], { committer: "Threadsmith <threadsmith@localhost>" });
    expect(await push([ORIGINAL, SECOND, { ...SECOND, "c.py": "" }])).toMatchObject({ commits: 1 });
    expect(git(dir, "rev-list", "--count", `main..${BRANCH}`)).toBe("2");
  });

  it("moves no branch that holds other work", async () => {
    const { dir, commit, push } = hostShop();
    await push([ORIGINAL, SECOND]);
    git(dir, "checkout", BRANCH);
    const theirs = commitFiles(dir, { "theirs.py": "" });
    git(dir, "checkout", "main");
    await expect(push([ORIGINAL, SECOND, ORIGINAL])).rejects.toThrow(/has not taken in/);
    expect(git(dir, "rev-parse", "main", BRANCH)).toBe(`${commit}\n${theirs}`);
  });

  it.each(["lib/.env", "start", "vendor/a.py"])("refuses to write over the unseen %s", async (path) => {
    await expect(hostShop().push([ORIGINAL, { ...ORIGINAL, [path]: "x" }])).rejects.toThrow(`${path} would replace`);
  });

  it("refuses when nothing changed, or the base is gone", async () => {
    const { push } = hostShop();
    await expect(push([ORIGINAL])).rejects.toThrow(/no changes to publish/);
    await expect(push([ORIGINAL, SECOND], { commit: "2".repeat(40) })).rejects.toThrow(/no longer in the recent/);
  });

  it("passes on the server's rejection", async () => {
    const { dir, push } = hostShop();
    writeFileSync(join(dir, ".git/hooks/pre-receive"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
    await expect(push([ORIGINAL, SECOND])).rejects.toThrow(/rejected the branch: pre-receive hook declined/);
  });
});

it("fetches and publishes over SSH, with the listed key and a known host only", async () => {
  const { dir, commit } = hostShop();
  const { url, sshKey, otherKey, command } = await startSshServer(dir);
  const repository = { name: "shop", url, sshKey, users: [], roles: [] };
  vi.stubEnv("GIT_SSH_COMMAND", command({ knowsHost: false }));
  await expect(fetchRepository(repository, signal)).rejects.toThrow(/not among the known SSH hosts/);
  vi.stubEnv("GIT_SSH_COMMAND", command({ knowsHost: true }));
  await expect(fetchRepository({ ...repository, sshKey: otherKey }, signal)).rejects.toThrow(
    /does not know the SSH key/,
  );

  expect((await fetchRepository(repository, signal)).commit).toBe(commit);
  const archive = archiveOf([ORIGINAL, SECOND], { existing: true });
  expect(await publish(archive, { repository, commit, branch: BRANCH })).toMatchObject({
    commits: 1,
    link: `https://127.0.0.1/acme/shop/tree/${BRANCH}`,
  });
  expect(git(dir, "show", `${BRANCH}:run.sh`)).toBe("echo 2");
});
