import { FileTree } from "../../files/file-tree.ts";
import { dirname } from "../../files/paths.ts";
import type { Facilities } from "../language.ts";
import { precompiled } from "../packages/precompiled.ts";
import { rustVersion } from "./toolchain.ts";

const SETTINGS = /(^|\/)(Cargo\.(toml|lock)|\.cargo\/config(\.toml)?)$/;
const STAND_IN = "#![allow(dead_code, missing_docs)]\nfn main() {}\n";

/** The folder to lend, with the vendored crates compiled for the workspace at `root`. */
export async function compiledCrates(
  files: FileTree,
  root: string,
  crates: string,
  tools: Facilities,
  signal: AbortSignal,
) {
  const settings = files.paths
    .filter((path) => SETTINGS.test(path))
    .map((path) => [path, files.text(path) ?? ""] as const);
  const standIns = files.paths.filter((path) => path.endsWith(".rs")).map((path) => [path, STAND_IN] as const);
  const compilation = {
    files: new FileTree().with([...settings, ...standIns]),
    script: ["rust/harness/compile-crates.sh", dirname(root)],
    lend: { CARGO_PACKAGES: crates },
    key: [await rustVersion(tools, signal), settings.filter(([path]) => path.includes(".cargo/"))],
  };
  return precompiled(compilation, tools, signal);
}
