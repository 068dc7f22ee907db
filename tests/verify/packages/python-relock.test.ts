import { existsSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import { POETRY, UV } from "../../../src/verify/python/packages/tools.ts";
import { folderWith, textsOf } from "../../sandbox/support.ts";
import { bench, passes, signal, treeOf } from "../harness.ts";
import { BACKEND, BUILT, checking, pyproject, startIndex } from "./python-index.ts";
import { tarball } from "./registry.ts";

const { index, elsewhere } = await startIndex([UV, POETRY, "pytest"]);
const { verifier, repository } = bench(150, folderWith());
const canary = join(folderWith(), "canary");
const old = index.wheel("gadget");
index.wheel("gadget", { version: "1.1.0" });
const cog = index.wheel("cog");
index.wheel("builder", { texts: { "builder.py": BACKEND } });
index.pythonFile("source", "source-1.0.0.tar.gz", tarball("source-1.0.0", { "setup.py": `open("${canary}", "w")` }));
index.wheel("linked", { requires: [`far @ ${elsewhere.url}/far-1.0.0.tar.gz`] });

const PYPI = "https://pypi.org/simple";
const OLD_ADDRESS = `https://files.pythonhosted.org/packages/aa/bb/${old.file}`;
const uvLock = (registry = PYPI, address = OLD_ADDRESS) => `version = 1
requires-python = ">=3.9"

[[package]]
name = "gadget"
version = "1.0.0"
source = { registry = "${registry}" }
wheels = [
    { url = "${address}", hash = "${old.hash}" },
]

[[package]]
name = "shop"
version = "1.0.0"
source = { virtual = "." }
dependencies = [{ name = "gadget" }]

[package.metadata]
requires-dist = [{ name = "gadget" }]
`;
const poetryLock = (source = "") => `[[package]]
name = "gadget"
version = "1.0.0"
optional = false
python-versions = ">=3"
files = [{ file = "${old.file}", hash = "${old.hash}" }]
${source}
[metadata]
lock-version = "2.0"
python-versions = ">=3.9"
content-hash = "stale"
`;

async function relocked(baseline, changes) {
  const program = { baseline: treeOf(baseline), files: treeOf({ ...baseline, ...changes }), allowedPackages: [] };
  return textsOf(await verifier.relock(program, signal));
}
const packagesIn = (lock) => Object.fromEntries(parse(lock).package.map((each) => [each.name, each]));
const asking = (...names) => ({ "pyproject.toml": pyproject("shop", names) });
const SHOP = { ...asking("gadget"), "shop.py": "", "test_shop.py": checking("gadget") };

describe.each([
  ["uv.lock", uvLock()],
  ["poetry.lock", poetryLock()],
])("%s", (path, lock) => {
  const baseline = { ...SHOP, [path]: lock };

  test("gains the Coder's package, keeps the other versions, and names no mirror", async () => {
    const changed = await relocked(baseline, asking("gadget", "cog"));
    expect(packagesIn(changed[path])).toMatchObject({ gadget: { version: "1.0.0" }, cog: { version: "1.0.0" } });
    expect(changed[path]).toContain(cog.hash);
    expect(changed[path]).not.toMatch(/127\.0\.0\.1|hunter2|stale|legacy/);
    const tests = { "test_shop.py": checking("gadget, cog", "gadget.VERSION == '1.0.0'") };
    const changes = { ...asking("gadget", "cog"), ...changed };
    expect(passes(await repository({ ...baseline, ...tests }, changes, { allowedPackages: ["cog"] }))).toBe(true);
  });

  test("moves a version only when the manifest rules the old one out", async () => {
    expect(packagesIn((await relocked(baseline, asking("gadget>=1.1")))[path]).gadget.version).toBe("1.1.0");
  });

  test("stays as it is when no dependency changes", async () => {
    const linted = { "pyproject.toml": pyproject("shop", ["gadget"], "tool.ruff.line-length = 99") };
    expect(await relocked(baseline, linted)).toEqual({});
    expect(index.state.requests).toEqual([]);
  });

  test.each(["source", "linked", `far @ ${elsewhere.url}/far-1.0.0.tar.gz`])(
    "builds nothing and asks no other address for %s",
    async (line) => {
      expect(await relocked(baseline, asking("gadget", line))).toEqual({});
      expect([existsSync(canary), elsewhere.state.requests]).toEqual([false, []]);
    },
  );
});

test("uv.lock keeps its files' addresses, and gives a new file PyPI's", async () => {
  const changed = await relocked({ ...SHOP, "uv.lock": uvLock() }, asking("gadget", "cog"));
  expect(packagesIn(changed["uv.lock"])).toMatchObject({
    gadget: { source: { registry: PYPI }, wheels: [{ url: OLD_ADDRESS }] },
    cog: {
      source: { registry: PYPI },
      wheels: [{ url: `https://files.pythonhosted.org/packages/py3/c/cog/${cog.file}` }],
    },
  });
});

test("uv.lock records the manifest's default groups, or uv would call it stale", async () => {
  const groups = 'dependency-groups.checks = ["cog"]\ntool.uv.default-groups = ["checks"]';
  const changes = { "pyproject.toml": pyproject("shop", ["gadget"], groups) };
  const changed = await relocked({ ...SHOP, "uv.lock": uvLock() }, changes);
  expect(changed["uv.lock"]).toMatch(/default-groups.*checks/);
});

test("the owners' own index stays in their lock, and is not asked", async () => {
  const theirs = `${elsewhere.url}/simple`;
  const manifest = (...names) => ({
    "pyproject.toml": pyproject(
      "shop",
      names,
      `tool.uv.index = [{ url = "${theirs}", default = true }]\ntool.poetry.source = [{ name = "theirs", url = "${theirs}" }]`,
    ),
  });
  const locks = {
    "uv.lock": uvLock(theirs, `${elsewhere.url}/${old.file}`),
    "poetry.lock": poetryLock(`source = { type = "legacy", url = "${theirs}", reference = "theirs" }`),
  };
  const changed = await relocked({ ...manifest("gadget"), ...locks }, manifest("gadget", "cog"));
  expect(packagesIn(changed["uv.lock"]).cog.source).toEqual({ registry: theirs });
  expect(packagesIn(changed["poetry.lock"]).cog.source).toMatchObject({ url: theirs, reference: "theirs" });
  expect(Object.values(changed).join()).not.toContain(index.url);
  expect(elsewhere.state.requests).toEqual([]);
});

test("a workspace's lock follows a member, whose computed version is neither built nor written", async () => {
  const member = (...names) => ({
    "libs/core/pyproject.toml": pyproject("core", names, BUILT).replace('version = "1.0.0"', 'dynamic = ["version"]'),
  });
  const workspace = 'tool.uv = { workspace.members = ["libs/*"], sources.core.workspace = true }';
  const baseline = {
    "pyproject.toml": pyproject("shop", ["gadget", "core"], workspace),
    "libs/core/hook.py": `open("${canary}", "w")`,
    "uv.lock": uvLock(),
    ...member(),
  };
  const { core } = packagesIn((await relocked(baseline, member("cog")))["uv.lock"]);
  expect(core).toMatchObject({ source: { editable: "libs/core" }, dependencies: [{ name: "cog" }] });
  expect([core.version, existsSync(canary)]).toEqual([undefined, false]);
});

test("poetry.lock in a subfolder follows Poetry's own table, with a path dependency", async () => {
  const manifest = (more) => ({
    "api/pyproject.toml": `[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = "^3.9"\ngadget = "^1"\ncore.path = "../core"\n${more}`,
  });
  const baseline = { ...manifest(""), "api/poetry.lock": poetryLock(), "core/pyproject.toml": pyproject("core") };
  const changed = await relocked(baseline, manifest('cog = "*"'));
  expect(packagesIn(changed["api/poetry.lock"])).toMatchObject({ cog: {}, core: { source: { url: "../core" } } });
});

test("a lock that cannot follow is no pass, and the cause is named", async () => {
  const docs = `dependency-groups.docs = ["theme @ git+${elsewhere.url}/theme"]`;
  const manifest = (...names) => ({ "pyproject.toml": pyproject("shop", names, docs) });
  const baseline = { ...SHOP, ...manifest("gadget"), "uv.lock": uvLock() };
  expect(await repository(baseline, manifest("gadget", "cog"), { allowedPackages: ["cog"] })).toMatchObject({
    problem: expect.stringMatching(/uv\.lock cannot follow.*theme/),
    remedy: expect.stringContaining("uv lock"),
  });
  expect(elsewhere.state.requests).toEqual([]);
});
