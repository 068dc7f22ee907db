import { isDeepStrictEqual } from "node:util";
import type { FileTree } from "../../files/file-tree.ts";
import { basename, dirname } from "../../files/paths.ts";
import { type PackageJson, pick, readableManifest } from "./packages/manifest.ts";
import { RUNNERS } from "./packages/sources.ts";
import { reachedFrom } from "./scripts.ts";

/** The fields that steer a runner, or a check that a test script calls. */
const STEERING = /^(jest|mocha|ava|tap|c8|nyc|tsd|xo|standard|eslintConfig|eslintIgnore|prettier|config|wireit|nx)$/;
const VITE_CONFIG = /(^|\/)vite\.config\.\w+$/;

function withOwnersFields(manifest: PackageJson, owners: PackageJson | undefined, hasSuite: boolean): PackageJson {
  const tests = Object.keys({ ...owners?.scripts, ...manifest.scripts }).filter((name) =>
    /^(pre|post)?test\b/.test(name),
  );
  // A new script counts too where the owners' would call it, by a pattern or as its pre or post script.
  const steering = tests.flatMap((name) => reachedFrom(name, { ...manifest.scripts, ...owners?.scripts }));
  const scripts = Object.entries({ ...manifest.scripts, ...owners?.scripts }).flatMap(([name, script]) => {
    if (!steering.includes(name)) return manifest.scripts?.[name] === undefined ? [] : [[name, manifest.scripts[name]]];
    if (owners?.scripts?.[name] !== undefined) return [[name, script]];
    // A manager that runs every workspace's tests fails at one that has none.
    return !owners && name === "test" ? [[name, "exit 0"]] : [];
  });
  const poses = RUNNERS.test(manifest.name ?? "") && manifest.name !== owners?.name;
  return {
    ...Object.fromEntries(
      Object.entries(manifest).filter(([key]) => !STEERING.test(key) && !(poses && key === "name")),
    ),
    ...pick(owners, STEERING),
    ...(hasSuite && (manifest.scripts || owners?.scripts) && { scripts: Object.fromEntries(scripts) }),
  };
}

/** The files, less a model's changes to the test scripts and the runners' settings. */
export function withOwnersSettings(
  files: FileTree,
  baseline: FileTree,
  changed: string[],
  hasSuite: boolean,
): FileTree {
  const manifests = changed
    .filter((path) => basename(path) === "package.json")
    .flatMap((path): [string, string][] => {
      const [manifest, owners] = [files, baseline].map((tree) => readableManifest(tree, dirname(path)));
      if (!manifest) return owners ? [[path, baseline.text(path) ?? ""]] : [];
      const kept = withOwnersFields(manifest, owners, hasSuite);
      if (isDeepStrictEqual(kept, manifest)) return [];
      const text = files.text(path) ?? "";
      const inOrder = Object.keys({ ...JSON.parse(text.trimStart()), ...kept }).map((key) => [key, kept[key]]);
      return [[path, `${JSON.stringify(Object.fromEntries(inOrder), null, /^[ \t]+/m.exec(text)?.[0] ?? 2)}\n`]];
    });
  const configuresTests = (path: string) =>
    [files, baseline].some((tree) => /\btest["']?\s*[:,}]/.test(tree.text(path) ?? ""));
  const configs = changed.filter((path) => hasSuite && VITE_CONFIG.test(path) && configuresTests(path));
  return files.with(manifests).withFrom(baseline, configs);
}
