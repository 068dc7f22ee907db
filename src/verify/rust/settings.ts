import type { Layout } from "../language.ts";
import { parseRust } from "./items.ts";
import type { CargoManifest } from "./manifest.ts";

type Table = Record<string, unknown>;

const TARGET_SETTINGS = ["test", "doctest", "harness", "required-features"];

function withKeys<T extends Table>(keys: string[], now: T, before: Table = {}): T {
  const only = (table: Table, isWanted: boolean) =>
    Object.entries(table).filter(([key]) => keys.includes(key) === isWanted);
  return Object.fromEntries([...only(now, false), ...only(before, true)]) as T;
}

const union = (now: string[] = [], before: string[] = []) => [...new Set([...before, ...now])];

/** Every feature that was on by default stays on, since tests may stand behind it. */
function withDefaults(now: Record<string, string[]>, before: Record<string, string[]> = {}) {
  const enabled = new Set(before.default ? ["default"] : []);
  const features = { ...now };
  for (const name of enabled) {
    const implied = before[name]?.filter((each) => each in before) ?? [];
    features[name] = union(now[name], implied);
    for (const each of implied) enabled.add(each);
  }
  return features;
}

/** With the baseline's word on whatever could hide a test, swap its harness, or run before it is compiled. */
export function withBaselineSettings(now: CargoManifest, before: CargoManifest = {}): CargoManifest {
  const manifest = withKeys(["test", "profile"], now, before);
  const { lib = before.lib, bin, workspace = before.workspace, features = before.features } = now;
  if (now.package) {
    const discovery = before.package ? ["autolib", "autobins", "metadata"] : [];
    manifest.package = withKeys(["autotests", "build", ...discovery], now.package, before.package);
  }
  if (lib)
    manifest.lib = withKeys([...TARGET_SETTINGS, ...(before.package ? ["path", "crate-type"] : [])], lib, before.lib);
  if (bin && before.package) {
    const earlier = (name: unknown) => before.bin?.find((each) => each.name === name);
    manifest.bin = bin.map((each) => withKeys(TARGET_SETTINGS, each, earlier(each.name)));
  }
  if (workspace) {
    const members = union(workspace.members, before.workspace?.members);
    manifest.workspace = { ...withKeys(["default-members", "exclude"], workspace, before.workspace), members };
  }
  if (features) manifest.features = withDefaults(features, before.features);
  return manifest;
}

/** Lets a program of one file, wherever it lies, be started and be imported by the tests. */
export async function completed(manifest: CargoManifest, { files, entry, tests }: Layout): Promise<CargoManifest> {
  const name = manifest.package?.name;
  if (name === undefined || !entry.endsWith(".rs")) return manifest;
  const crate = new RegExp(`\\b${name.replace(/\W/g, "_")}::`);
  const isImported = tests.some((path) => crate.test(files.text(path) ?? ""));
  const { items } = await parseRust(files.text(entry) ?? "");
  const hasMain = items.some((item) => item.kind === "function_item" && item.name === "main");
  const library = ["src/lib.rs", "lib.rs"].find((path) => files.has(path)) ?? ((isImported || !hasMain) && entry);
  // A program that is its own library would run each inline test twice.
  const bin = { name, path: entry, test: library !== entry };
  const atRoot = tests.filter((path) => /^[^/]+\.rs$/.test(path));
  return {
    ...(library && { lib: { path: library } }),
    ...(hasMain && !entry.startsWith("src/bin/") && { bin: [bin] }),
    ...manifest,
    test: atRoot.map((path) => ({ name: path.replace(/\.rs$/, ""), path })),
  };
}
