import { posix } from "node:path";
import { Impasse } from "../language.ts";
import type { Wants } from "../packages/ecosystem.ts";
import { askOnce, faultIn, isNewer } from "../packages/skeleton.ts";
import type { CargoManifest } from "./manifest.ts";

const REMEDY = "Install that version of Rust where the sandbox runs, and restart.";
const EDITION_2024 = "1.85";

export async function rustVersion({ sandbox }: Pick<Wants, "sandbox">, signal: AbortSignal): Promise<string> {
  return (await askOnce(sandbox, ["rustc", "--version"], signal)).split(" ")[1] ?? "";
}

/** A pinned toolchain is passed over, unless the code cannot do without it. */
export async function checkToolchain(manifests: Map<string, CargoManifest>, wants: Wants, signal: AbortSignal) {
  const { files, baseline } = wants;
  const present = () => rustVersion(wants, signal);
  const wantsNightly = ["rust-toolchain", "rust-toolchain.toml"].some((path) =>
    /^(channel\s*=\s*["'])?nightly/m.test(baseline.text(path) ?? ""),
  );
  for (const path of manifests.keys()) {
    for (const [line, least] of files
      .text(path)
      ?.matchAll(/^(?:rust-version\s*=\s*["']([\d.]+)["']|edition\s*=\s*"2024")/gm) ?? []) {
      if (!isNewer(least ?? EDITION_2024, await present())) continue;
      throw faultIn(path, line, wants, `${line} asks for a newer Rust than the sandbox's ${await present()}.`, REMEDY);
    }
    // In a workspace for stable Rust, the other members can still be tested.
    const roots =
      wantsNightly || manifests.size === 1 ? ["lib", "main"].map((name) => posix.join(path, `../src/${name}.rs`)) : [];
    const unstable = roots.find((root) =>
      [baseline, files].every((tree) => /^#!\[feature\(/m.test(tree.text(root) ?? "")),
    );
    if (unstable && !(await present()).includes("nightly")) {
      throw new Impasse(`${unstable} needs a nightly Rust, and the sandbox has ${await present()}.`, REMEDY);
    }
  }
}
