// In a container, the sandbox's Python is not the one that fetches its packages.
import { readdirSync } from "node:fs";
import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { installPackages } from "../../../src/verify/packages/install.ts";
import { python } from "../../../src/verify/python/language.ts";
import { pythonPackages } from "../../../src/verify/python/packages/packages.ts";
import { POETRY, UV } from "../../../src/verify/python/packages/tools.ts";
import { folderWith, open, textsOf } from "../../sandbox/support.ts";
import { signal, treeOf } from "../harness.ts";
import { BACKEND, BUILT, pyproject, startIndex } from "./python-index.ts";
import { tarball } from "./registry.ts";

const { index } = await startIndex([UV, POETRY, "pytest"]);
const cacheDir = folderWith();
const real = await open({ choice: "bwrap" });

index.wheel("chatter", { requires: ['audioop-lts; python_version >= "3.13"'] });
index.wheel("audioop-lts", { python: ">=3.13" });
index.wheel("builder", { texts: { "builder.py": BACKEND } });
for (const version of ["1.0.0", "2.0.0"]) {
  const texts = { "pyproject.toml": pyproject("source", [], BUILT), "src/source/__init__.py": "" };
  index.pythonFile("source", `source-${version}.tar.gz`, tarball(`source-${version}`, texts));
}

/** The real sandbox, whose Python gives this version when it is surveyed. */
function wanting(version, texts, baseline = texts) {
  const claim = `import platform, sys
platform.python_version = lambda: "${version}"
platform.python_version_tuple = lambda: "${version}".split(".")
exec(sys.argv[1])`;
  const run = (job, signal) =>
    real.run(job.command[2] === "-c" ? { ...job, command: job.command.toSpliced(3, 0, claim) } : job, signal);
  const sandbox = { ...real, run };
  return { files: treeOf(texts), baseline: treeOf(baseline), allowed: [], refused: [], cacheDir, sandbox };
}

async function installed(version, requirements) {
  const wants = { ...wanting(version, { "requirements.txt": requirements }), languages: [python] };
  const { lend } = await installPackages(wants, signal);
  return readdirSync(lend.PYTHON_PACKAGES).flatMap((name) => /^(.*)-[\d.]+\.dist-info$/.exec(name)?.[1] ?? []);
}

test("a package's markers are judged by the sandbox's Python", async () => {
  expect(await installed("3.13.5", "chatter")).toEqual(["audioop_lts", "chatter"]);
  expect(await installed("3.12.3", "chatter")).toEqual(["chatter"]);
});

test("so is the version of a source that must be built", async () => {
  expect(await installed("3.15.1", 'source<2; python_version >= "3.15"')).toEqual(["source"]);
  expect(index.state.requests.filter((path) => path.includes("source-2"))).toEqual([]);
});

test.each([
  ["uv.lock", 'version = 1\nrequires-python = ">=3.15"\n'],
  [
    "poetry.lock",
    'package = []\n[metadata]\nlock-version = "2.0"\npython-versions = ">=3.15"\ncontent-hash = "stale"\n',
  ],
])("%s follows a project that needs a newer Python than this machine's", async (path, lock) => {
  const asking = (names) => ({ [path]: lock, "pyproject.toml": pyproject("shop", names).replace("3.9", "3.15") });
  const changed = textsOf(await pythonPackages.relock(wanting("3.15.1", asking(["chatter"]), asking([])), signal));
  expect(parse(changed[path]).package.map(({ name }) => name)).toContain("audioop-lts");
});
