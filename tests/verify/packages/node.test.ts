import { existsSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, it, vi } from "vitest";
import { toText } from "../../../src/files/files.ts";
import { managerOf } from "../../../src/verify/node/packages/choice.ts";
import { NEWER_NPM, obtain } from "../../../src/verify/node/packages/managers.ts";
import { folderWith } from "../../sandbox/support.ts";
import { bench, failureOf, passes, signal, treeOf } from "../harness.ts";
import { startNpmRegistry } from "./npm-registry.ts";

const { repository, verifier } = bench();
const registry = await startNpmRegistry();
const canary = join(folderWith(), "canary");
const touch = `require("fs").writeFileSync("${canary}", "")`;
const hooks = { preinstall: `touch ${canary}`, postinstall: `touch ${canary}`, prepare: `touch ${canary}` };
// Installs are cached from run to run, and so each run has names of its own.
const [gadget, cog, extra, linked] = ["gadget", "cog", "extra", "linked"].map((name) => `${name}${Date.now()}`);

const pinned = registry.publish(gadget, "1.0.0", { scripts: hooks });
registry.publish(gadget, "1.1.0");
registry.publish(cog, "1.0.0");
registry.publish(extra, "1.0.0", { dependencies: { [cog]: "^1" } });
registry.publish(linked, "1.0.0", { dependencies: { far: `${registry.url}/elsewhere/far.tgz` } });

const json = (fields) => JSON.stringify({ name: "app", version: "1.0.0", ...fields }, null, 2);
const asserting = (condition) => `require("node:test").test("it", () => require("assert").ok(${condition}));`;
const scripts = { test: "node --test", ...hooks };
const OWNERS_MIRROR = `${registry.url}/owners/${gadget}/-/${gadget}-1.0.0.tgz`;

const MANAGERS = {
  npm: {
    "package-lock.json": json({
      lockfileVersion: 3,
      packages: {
        "": { name: "app", version: "1.0.0", dependencies: { [gadget]: "^1.0.0" } },
        [`node_modules/${gadget}`]: { version: "1.0.0", resolved: OWNERS_MIRROR, integrity: pinned.integrity },
      },
    }),
    ".npmrc": `ignore-scripts=false\nregistry=${registry.url}/owners/`,
  },
  pnpm: {
    "pnpm-lock.yaml": `lockfileVersion: '9.0'\n\nsettings:\n  autoInstallPeers: true\n  excludeLinksFromLockfile: false\n
pnpmfileChecksum: abc\n\nimporters:\n\n  .:\n    dependencies:\n      ${gadget}:\n        specifier: ^1.0.0\n        version: 1.0.0\n
packages:\n\n  ${gadget}@1.0.0:\n    resolution: {integrity: ${pinned.integrity}, tarball: ${OWNERS_MIRROR}}\n
snapshots:\n\n  ${gadget}@1.0.0: {}\n`,
    ".pnpmfile.cjs": `try { ${touch} } catch {}`,
  },
  yarn: {
    "yarn.lock": `# yarn lockfile v1\n\n\n${gadget}@^1.0.0:\n  version "1.0.0"\n  resolved "${OWNERS_MIRROR}#${pinned.shasum}"\n  integrity ${pinned.integrity}\n`,
    ".yarnrc": 'yarn-path "./own.js"',
    "own.js": touch,
  },
  berry: {
    "yarn.lock": `__metadata:\n  version: 8\n  cacheKey: 10c0\n\n"${gadget}@npm:^1.0.0":\n  version: 1.0.0
  resolution: "${gadget}@npm:1.0.0::__archiveUrl=${encodeURIComponent(OWNERS_MIRROR)}"\n  languageName: node\n  linkType: hard\n`,
    ".yarnrc.yml": "yarnPath: ./own.js\nplugins:\n  - ./own.js\n",
    "own.js": touch,
  },
};

const run = (baseline, changes = {}, more = {}) =>
  verifier.test(
    {
      files: treeOf({ ...baseline, ...changes }),
      baseline: treeOf(baseline),
      locked: new Set(),
      allowedPackages: [],
      photograph: false,
      ...more,
    },
    signal,
  );

// pnpm and yarn themselves come from this machine's registry, once.
beforeAll(async () => {
  const cacheDir = join(tmpdir(), `threadsmith-runner-tests-${process.getuid?.()}`);
  for (const files of Object.values(MANAGERS)) {
    const { release } = managerOf(treeOf(files), ".");
    await obtain(release ?? NEWER_NPM, cacheDir, signal);
  }
}, 300_000);
beforeEach(() => {
  vi.unstubAllEnvs();
  for (const [name, value] of Object.entries(registry.settings)) vi.stubEnv(name, value);
  Object.assign(registry.state, { requests: [], isDown: false });
});
afterAll(() => registry.close());

describe.each(Object.entries(MANAGERS))("%s", (kind, own) => {
  const [lock] = Object.keys(own);
  const manifest = (more = {}) => json({ scripts, dependencies: { [gadget]: "^1.0.0", ...more } });
  const baseline = {
    ...own,
    "package.json": manifest(),
    "index.js": `exports.version = require("${gadget}").version;`,
  };

  it("installs the locked version unasked, from the operator's registry, and runs no code", async () => {
    const needs = (version) => asserting(`require("./index.js").version === "${version}"`);
    const result = await repository({ ...baseline, "old.test.js": needs("1.0.0"), "new.test.js": needs("1.1.0") });
    expect(result.cases, result.log).toMatchObject([
      { id: "new.test.js::it", status: "failed" },
      { id: "old.test.js::it", status: "passed" },
    ]);
    expect(registry.state.requests.filter((path) => !path.startsWith("/npm/"))).toEqual([]);
    expect(existsSync(canary)).toBe(false);
  });

  it("has the lock follow a new package, and names no mirror of the operator's in it", async () => {
    const files = treeOf({ ...baseline, "package.json": manifest({ [extra]: "^1.0.0" }) });
    const changed = await verifier.relock({ files, baseline: treeOf(baseline), allowedPackages: [extra] }, signal);
    const text = toText(changed.get(lock));
    expect(text).toContain(cog);
    expect(text).not.toContain("1.1.0");
    expect(decodeURIComponent(text)).toContain(OWNERS_MIRROR);
    expect(decodeURIComponent(text)).not.toContain(`${registry.url}/npm`);
    expect(existsSync(canary)).toBe(false);
  });

  it("links workspaces and path packages to the project's code", async () => {
    const spec = kind === "npm" || kind === "yarn" ? "*" : "workspace:*";
    const monorepo = {
      [lock]: { npm: "{}", pnpm: "lockfileVersion: '9.0'\n", yarn: "", berry: "__metadata:\n  version: 8\n" }[kind],
      ...(kind === "pnpm" && { "pnpm-workspace.yaml": `packages: [packages/*]\ncatalog:\n  ${cog}: ^1.0.0` }),
      "package.json": json({ private: true, workspaces: ["packages/*"] }),
      "packages/sum/package.json": json({ name: "@shop/sum", dependencies: { one: "file:../../libs/one" } }),
      "packages/sum/index.js": 'module.exports = (n) => n - require("one");',
      "libs/one/package.json": json({ name: "one" }),
      "libs/one/index.js": "module.exports = 1;",
      "packages/cart/package.json": json({
        name: "cart",
        scripts: { test: `${kind === "berry" ? "yarn" : kind} run unit`, unit: "node --test" },
        dependencies: { "@shop/sum": spec, [cog]: kind === "pnpm" ? "catalog:" : "^1.0.0" },
      }),
      "packages/cart/cart.test.js": asserting(`require("${cog}") && require("@shop/sum")(1) === 2`),
    };
    const result = await repository(monorepo, {
      "packages/sum/index.js": 'module.exports = (n) => n + require("one");',
    });
    expect(result.cases, result.log).toMatchObject([{ id: "packages/cart/cart.test.js::it", status: "passed" }]);
    expect(result.problem).toBeUndefined();
  });

  it("sends a package that does not exist back to the Coder", async () => {
    const result = await run(baseline, { "package.json": manifest({ absent: "1" }) }, { allowedPackages: ["absent"] });
    expect(result).toMatchObject({ kind: "tested", problem: expect.stringContaining("absent"), remedy: undefined });
  });
});

describe("sources", () => {
  const app = (dependencies) => ({
    "package.json": json({ scripts, dependencies }),
    "index.js": "",
    "a.test.js": asserting("1"),
  });
  const elsewhere = `${registry.url}/elsewhere/x.tgz`;

  it("waits for a click on the Coder's package, before any request", async () => {
    const result = await run(app({ [cog]: "1" }), app({ [cog]: "1", [extra]: "1" }));
    expect(result).toEqual({ kind: "needsApproval", packages: [extra] });
    expect(registry.state.requests).toEqual([]);
  });

  it("does without a refused package", async () => {
    expect(await run(app({}), app({ absent: "1" }), { refusedPackages: ["absent"] })).toSatisfy(passes);
    expect(registry.state.requests).toEqual([]);
  });

  it("installs a package in a subfolder, with no lock file", async () => {
    const result = await repository({
      "web/package.json": json({ scripts, dependencies: { [gadget]: "^1.0.0" } }),
      "web/index.js": "",
      "web/a.test.js": asserting(`require("${gadget}").version === "1.1.0"`),
    });
    expect(result, failureOf(result)?.error).toSatisfy(passes);
  });

  it("brings out what a run writes, and none of the packages", async () => {
    const files = treeOf({
      "web/package.json": json({ scripts, dependencies: { [gadget]: "^1.0.0" } }),
      "web/index.js": `require("fs").writeFileSync("out.txt", require("${gadget}").version);`,
    });
    const result = await verifier.run({ files, baseline: files, args: [], allowedPackages: [] }, signal);
    expect([...result.written.keys(), ...result.skipped]).toEqual(["out.txt"]);
  });

  it.each([elsewhere, `git+${elsewhere}`, "file:..", "..", "user/repo", "npm:other@1", "x.tgz", 1])(
    "refuses the Coder's %j, and asks for nothing",
    async (spec) => {
      const result = await run(app({}), app({ ms: spec }));
      expect(result).toMatchObject({ problem: expect.stringContaining("package.json"), remedy: undefined });
      expect(registry.state.requests).toEqual([]);
    },
  );

  it.each([
    { "package.json": "{" },
    { "package.json": json({ dependencies: { "../x": "1" } }) },
    { "package.json": json({ overrides: { ms: elsewhere } }) },
    { "package.json": json({ workspaces: ["../*"] }) },
    { "package.json": json({ dependencies: { vitest: "file:fake" } }), "fake/package.json": "{}" },
  ])("refuses the Coder's manifest %j", async (changes) => {
    expect((await run(app({}), changes)).problem).toContain("package.json");
  });

  it.each([
    ["package.json", app({ ms: `git+${elsewhere}` })],
    [
      "package-lock.json",
      { ...app({ ms: "1" }), "package-lock.json": json({ packages: { "node_modules/ms": { resolved: elsewhere } } }) },
    ],
    ["yarn.lock", { ...app({ ms: "1" }), "yarn.lock": `ms@1:\n  resolved "${elsewhere}"\n` }],
    [
      "pnpm-lock.yaml",
      {
        ...app({ ms: "1" }),
        "pnpm-lock.yaml": `packages:\n  ms@1.0.0:\n    resolution:\n      tarball: ${elsewhere}\n`,
      },
    ],
  ])("stops at an address in the baseline's %s", async (path, baseline) => {
    expect(await run(baseline)).toMatchObject({
      problem: expect.stringContaining(`${path} takes`),
      remedy: expect.stringContaining("released"),
    });
    expect(registry.state.requests).toEqual([]);
  });

  it("refuses a package that depends on an address", async () => {
    expect((await run(app({}), app({ [linked]: "1" }), { allowedPackages: [linked] })).problem).toMatch(/far|EALLOW/);
  });

  it("does not blame the Coder for a registry that is down, nor show its address", async () => {
    registry.state.isDown = true;
    expect(await run(app({}), app({ ms: "1" }))).toEqual({
      kind: "unavailable",
      advice: expect.not.stringContaining("http:"),
    });
  });

  it("shows npm the mirror, and none of the bot's secrets", async () => {
    const seen = join(folderWith(), "env");
    vi.stubEnv("PATH", `${folderWith({ npm: `#!/bin/sh\n/usr/bin/env > ${seen}; exit 1` })}:${process.env.PATH}`);
    vi.stubEnv("DISCORD_TOKEN", "canary");
    await run(app({}), app({ ms: "1" }));
    expect(readFileSync(seen, "utf8")).toContain("npm_config_registry=");
    expect(readFileSync(seen, "utf8")).not.toContain("DISCORD_TOKEN");
  });
});
