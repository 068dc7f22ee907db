import type { FileTree } from "../../files/file-tree.ts";
import { basename, dirname, normalize, shellWord, stemOf } from "../../files/paths.ts";
import { appTestsBeside } from "../browser/browser.ts";
import type { Language } from "../language.ts";
import { unusedName } from "../unused-name.ts";

const TESTS = /^((?!src\/)[^/]+\/)*tests\/[^/]+(\/main)?\.rs$|^(test_[^/]*|[^/]*_test)\.rs$/;

/** The baseline's package that holds `path`, or else its first. */
function packageOf(path: string, baseline: FileTree) {
  const folders = baseline.paths.filter((each) => basename(each) === "Cargo.toml").map(dirname);
  const around = folders.filter((folder) => folder === "." || path.startsWith(`${folder}/`));
  for (const folder of [...around.sort((a, b) => b.length - a.length), ...folders]) {
    const within = (rest: string) => normalize(`${folder}/${rest}`);
    const manifest = baseline.text(within("Cargo.toml")) ?? "";
    const nameIn = (table: string) =>
      new RegExp(`^\\[${table}\\](?:\\r?\\n(?!\\[).*)*?\\r?\\nname\\s*=\\s*["']([\\w-]+)`, "m").exec(manifest)?.[1];
    const name = nameIn("package");
    const isProgram =
      baseline.has(within("src/main.rs")) && !baseline.has(within("src/lib.rs")) && !/^\[lib\]/m.test(manifest);
    if (name) return { name, library: isProgram ? undefined : (nameIn("lib") ?? name), tests: within("tests/") };
  }
  return undefined;
}

function styleGuide(entry: string, baseline: FileTree): string[] {
  const found = packageOf(entry, baseline);
  if (!found) {
    return [
      "Use the standard library only.",
      'Unless the plan or Cargo.toml names it, the crate is `program`: import with `use program::*;`, or start `env!("CARGO_BIN_EXE_program")`.',
    ];
  }
  const example = baseline.paths.find((path) => path.startsWith(found.tests) && TESTS.test(path));
  return [
    found.library
      ? `It sees the public items of \`${found.library.replaceAll("-", "_")}\`, and the crates that its Cargo.toml names.`
      : `The package has no library to import: start \`env!("CARGO_BIN_EXE_${found.name}")\`.`,
    "To test another package, put the file in that one's `tests` folder.",
    ...(example ? [`Follow the style of \`${example}\`.`] : []),
  ];
}

export const rust: Language = {
  name: "Rust",
  extensions: [".rs"],
  entryNames: ["main", "script", "lib"],
  tests: TESTS,
  declaresTest: /^[ \t]*#\[(\w+::)*test\b/m,
  runnerConfig:
    /(^|\/)(\.cargo\/config(\.toml)?|rust-toolchain(\.toml)?|nextest\.toml)$|^((?!src\/)[^/]+\/)*build\.rs$/,
  manifest: /(^|\/)Cargo\.toml$/,
  lockFile: /(^|\/)Cargo\.lock$/,
  packages: async () => (await import("./packages.ts")).cargoEcosystem,
  toolchain: {
    probe: "cargo --version && command -v cc",
    install: "Rust (cargo) and a C linker (gcc)",
    debian: ["cargo", "gcc", "libc6-dev"],
    root: ["rustc", "--print", "sysroot"],
  },
  byProducts: /^Cargo\.lock$/,
  memoryMb: 4096,
  diskMb: 3072,
  scripts: {
    setup: '. "$RUNNER/rust/harness/setup.sh"',
    check: 'eval "$rust_check"',
    test: 'sh "$RUNNER/harness/tool.sh" rust/harness/run_tests.py files "$@"',
    start: 'sh "$RUNNER/rust/harness/start.sh" "$@"',
  },
  prepare: async (workspace, tools, signal) => (await import("./prepare.ts")).prepareRust(workspace, tools, signal),
  crashes: {
    any: /^thread .* (panicked at|has overflowed its stack)/m,
    certain: /has overflowed its stack|^not (yet )?implemented/m,
    takesInput: /\b(env|stdin|fs|File|net|Command|clap|reqwest|ureq)\b/,
  },
  rig: async () => (await import("./rig.ts")).rig,
  shows: (sources) =>
    sources.some((source) => /\b(TcpListener::bind|HttpServer::new|Server::http)\(/.test(source)) ? "app" : undefined,
  variables: /\benv::var(?:_os)?\("(\w+)/g,
  directions(entry, project) {
    if (stemOf(entry) === "lib") return { prepare: [] };
    const manifest = entry.replace(/(^|\/)src\/.*/, "$1Cargo.toml");
    if (manifest !== entry && manifest.includes("/") && project.has(manifest)) {
      return { prepare: [], start: `cargo run --manifest-path ${shellWord(manifest)} --` };
    }
    if (project.has("Cargo.toml")) return { prepare: [], start: "cargo run --" };
    return { prepare: [`rustc --edition 2021 ${shellWord(entry)}`], start: `./${shellWord(stemOf(entry))}` };
  },
  testFile(entry, baseline) {
    const found = packageOf(entry, baseline);
    if (!found) return unusedName("tests/program", "_test.rs", baseline);
    const prefix = baseline.paths.some((path) => path.startsWith(`${found.tests}test_`)) ? "test_" : "";
    const topic = rust.entryNames.includes(stemOf(entry)) || stemOf(entry) === "mod" ? "behaviour" : stemOf(entry);
    return unusedName(found.tests + prefix + topic, ".rs", baseline);
  },
  testerGuide: (entry, testFile, baseline) => [
    `Write a file of \`#[test]\` functions, \`${testFile}\`.`,
    ...styleGuide(entry, baseline),
    "There is no network and nobody types.",
    appTestsBeside("app.test.mjs"),
  ],
  coderGuide: (entry) => [
    `A new program starts at \`${entry}\`. Tests import its \`pub\` items, or those of \`src/lib.rs\` if there is one. Keep \`main\` thin.`,
    "Name any crate in `Cargo.toml`; `Cargo.lock` follows by itself. A new package is called `program` unless the plan says otherwise, and has no build script.",
    'Leave existing inline tests and doc examples as they are, unless the plan lists their file under "Tests to change". Those that you add do not count.',
  ],
  emptySource: (path) => (stemOf(path) === "lib" ? "" : "fn main() {}\n"),
};
