import { stringify } from "smol-toml";
import type { FileTree } from "../../files/file-tree.ts";
import { basename, dirname, shellWord } from "../../files/paths.ts";
import type { Facilities, Layout, Prepared } from "../language.ts";
import { keptChanges, placeOf } from "../packages/skeleton.ts";
import { compiledCrates } from "./crates.ts";
import { hasInlineTests, withBaselineTests } from "./inline.ts";
import { manifestsOf, originalManifests, rootsOf } from "./manifest.ts";
import { completed, withBaselineSettings } from "./settings.ts";

const NEW_MANIFEST = '[package]\nname = "program"\nversion = "0.1.0"\nedition = "2021"\n';

/** The baseline's own manifests stay as they are. A model's have the baseline's settings put back. */
async function withManifests(workspace: Layout): Promise<FileTree> {
  const { baseline, unlocked } = workspace;
  const lost = rootsOf(baseline).filter((root) => !workspace.files.has(root));
  let files = workspace.files.withFrom(baseline, lost);
  if (rootsOf(files).length === 0) files = files.with([["Cargo.toml", NEW_MANIFEST]]);
  const changed = files.changedSince(baseline);
  const original = originalManifests(baseline);
  for (const [path, now] of manifestsOf(files)) {
    const before = changed.includes(path) ? original.get(path) : now;
    const scripts = [before?.package?.build, ...(before?.test ?? []).map((target) => target.path)];
    const places = scripts.flatMap((script) => (typeof script === "string" && placeOf(path, script)) || []);
    const isCoders = (place: string) =>
      changed.includes(place) && !unlocked.includes(place) && !workspace.locked.has(place);
    files = files.withFrom(baseline, places.filter(isCoders));
    if (before === now) continue;
    const manifest = withBaselineSettings(now, before);
    const isNew = path === "Cargo.toml" && !baseline.has(path);
    files = files.with([[path, stringify(isNew ? await completed(manifest, workspace) : manifest)]]);
  }
  return files;
}

export async function prepareRust(given: Layout, tools: Facilities, signal: AbortSignal): Promise<Prepared> {
  const { baseline, locked, tests, lend } = given;
  // Where nothing is locked, a command that was set by hand may count the Coder's own tests.
  const isJudged = baseline.paths.length + locked.size > 0;
  const { files: sources, lost } = isJudged ? await withBaselineTests(given) : { files: given.files, lost: undefined };
  const files = await withManifests({ ...given, files: sources.with(await keptChanges(lend.CARGO_PACKAGES)) });
  // A package may itself lie under a `src`, where no test file is known by its name.
  const isInPackage = (path: string) =>
    basename(dirname(path)) === "tests" && baseline.has(`${dirname(dirname(path))}/Cargo.toml`);
  const hasTestFiles =
    rootsOf(baseline).length > 0 && [...tests, ...[...locked].filter(isInPackage)].some((path) => path.endsWith(".rs"));
  const hasSuite = hasTestFiles || hasInlineTests(baseline);
  const roots = rootsOf(files);
  const folders = roots.map((root) => shellWord(`./${dirname(root)}`));
  const builds = folders.map((folder) => `(cd ${folder} && sh "$RUNNER/rust/harness/check.sh")`);
  // The suite compiles every target itself, and goes on past a broken one.
  const checks = hasSuite ? [] : builds;
  // Several workspaces would each need a copy of their own.
  const [root = "", crates] = [roots[0], roots.length === 1 && lend.CARGO_PACKAGES];
  return {
    ...given,
    files,
    fault: lost,
    lend: { ...lend, ...(crates && { RUST_BUILT: await compiledCrates(files, root, crates, tools, signal) }) },
    env: { ...given.env, RUST_CHECK: checks.join(" && "), RUST_TARGET: `./${dirname(root)}/target` },
    suite: hasSuite ? `sh "$RUNNER/harness/tool.sh" rust/harness/run_tests.py suite ${folders.join(" ")}` : undefined,
  };
}
