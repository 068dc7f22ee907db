import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeEach, describe, expect, it, vi } from "vitest";
import { go } from "../../../src/verify/go/language.ts";
import { installPackages } from "../../../src/verify/packages/install.ts";
import { rust } from "../../../src/verify/rust/language.ts";
import { folderWith, never, open, textsOf } from "../../sandbox/support.ts";
import { bench, failureOf, passes, statuses, treeOf } from "../harness.ts";
import { startRegistry } from "./compiled-registry.ts";

const registry = await startRegistry();
const sandbox = await open({ choice: "bwrap" });
const { repository, verifier } = bench();
const canary = join(folderWith(), "canary");
const touch = `let _ = std::fs::write("${canary}", "");`;

const gadgetSum = registry.goModule("example.test/gadget", "v1.0.0", "package gadget\nconst Answer = 1");
registry.goModule("example.test/gadget", "v1.1.0", "package gadget\nconst Answer = 2");
registry.goModule("example.test/cog", "v1.0.0", "package cog\nconst Teeth = 1");
registry.goModule(
  "example.test/wheel",
  "v1.0.0",
  'package wheel\nimport "example.test/cog"\nconst Teeth = cog.Teeth',
  "require example.test/cog v1.0.0",
);
const gadgetLock = registry.crate("gadget", "1.0.0", {
  "src/lib.rs": "pub const ANSWER: u8 = 1;",
  "build.rs": `fn main() { ${touch} }`,
});
registry.crate("gadget", "1.1.0", { "src/lib.rs": "pub const ANSWER: u8 = 2;" });
const macro = `#[proc_macro] pub fn one(_: proc_macro::TokenStream) -> proc_macro::TokenStream { ${touch} "1".parse().unwrap() }`;
const macroLock = registry.crate("macros", "1.0.0", { "src/lib.rs": macro }, "[lib]\nproc-macro = true");
registry.crate("wheel", "1.0.0", { "src/lib.rs": "pub const TEETH: u8 = 1;" });
const futureLock = registry.crate("wheel", "1.1.0", { "src/lib.rs": "" }, 'rust-version = "1.999"');

const goMod = (lines, name = "app") => `module ${name}\n\ngo 1.19\n\n${lines}\n`;
const cargoToml = (lines, name = "app") =>
  `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\n${lines}\n`;
const cargoLock = (...entries) => `version = 3\n\n${entries.join("\n")}`;
const member = (name, ...needs) =>
  `[[package]]\nname = "${name}"\nversion = "0.1.0"\ndependencies = ${JSON.stringify(needs)}\n`;
const changed = (baseline, changes) => ({
  files: treeOf({ ...baseline, ...changes }),
  baseline: treeOf(baseline),
  allowedPackages: [],
});

function install(texts, { baseline = {}, signal = never, ...more } = {}) {
  const allowed = ["gadget", "absent", "example.test/gadget", "example.test/absent"];
  const options = { ...changed(baseline, texts), languages: [go, rust], allowed, refused: [], sandbox };
  return installPackages({ ...options, cacheDir: folderWith(), ...more }, signal);
}

beforeEach(() => {
  vi.unstubAllEnvs();
  for (const [name, value] of Object.entries(registry.settings)) vi.stubEnv(name, value);
  Object.assign(registry.state, { requests: [], mode: "up" });
});
afterAll(() => registry.close());

describe.each([
  ["Go", (name) => ({ "go.mod": goMod(`require example.test/${name} v1.0.0`) })],
  ["Cargo", (name) => ({ "Cargo.toml": cargoToml(`renamed = { package = "${name}", version = "1" }`) })],
])("%s", (_, project) => {
  it("fetches once, and keeps nothing in the operator's home", async () => {
    const cacheDir = folderWith();
    const [first, second] = await Promise.all([1, 2].map(() => install(project("gadget"), { cacheDir })));
    expect(first).toEqual({ kind: "ready", lend: expect.anything() });
    expect(second).toEqual(first);
    expect(readdirSync(join(cacheDir, "packages"))).toHaveLength(1);
    expect(readdirSync(registry.settings.CARGO_HOME)).toEqual(["config.toml"]);
    registry.state.mode = "down";
    expect(await install({ ...project("gadget"), "notes.txt": "new" }, { cacheDir })).toEqual(first);
  });

  it("asks about the Coder's unfamiliar name before any request, and never about the baseline's", async () => {
    const result = await install(project("gadget"), { allowed: [] });
    expect(result).toEqual({ kind: "needsApproval", packages: [expect.stringMatching(/gadget$/)] });
    expect(registry.state.requests).toEqual([]);
    expect(await install({}, { baseline: project("gadget"), allowed: [] })).toMatchObject({ kind: "ready" });
  });

  it("does without a refused name", async () => {
    const refused = ["absent", "example.test/absent"];
    expect(await install(project("absent"), { allowed: [], refused })).toMatchObject({ kind: "ready" });
    expect(registry.state.requests.join()).not.toContain("absent");
  });

  it("sends a package that does not exist back to whoever named it", async () => {
    const problem = expect.stringContaining("absent");
    expect(await install(project("absent"))).toEqual({ kind: "failed", problem });
    expect(await install({}, { baseline: project("absent") })).toEqual({
      kind: "failed",
      problem,
      remedy: expect.any(String),
    });
  });

  it("blames no Coder for a registry that is down, and keeps its address private", async () => {
    registry.state.mode = "down";
    expect(await install(project("absent"))).toEqual({
      kind: "unavailable",
      advice: expect.not.stringMatching(/http:/),
    });
  });

  it("names a missing tool", async () => {
    vi.stubEnv("PATH", folderWith());
    expect(await install(project("gadget"))).toEqual({
      kind: "unavailable",
      advice: expect.stringMatching(/Install (Go|Rust)/),
    });
  });

  it("shows the tool none of the bot's secrets", async () => {
    const seen = join(folderWith(), "env");
    const spy = `#!/bin/sh\n/usr/bin/env > ${seen}; exit 1`;
    vi.stubEnv("PATH", folderWith({ go: spy, cargo: spy }));
    vi.stubEnv("DISCORD_TOKEN", "canary");
    await install(project("gadget"));
    expect(readFileSync(seen, "utf8")).toContain("NO_PROXY=");
    expect(readFileSync(seen, "utf8")).not.toContain("DISCORD_TOKEN");
  });

  it("lets the Coder mend a manifest that cannot be read", async () => {
    const baseline = { [Object.keys(project("gadget"))[0]]: "require [" };
    expect(await install(project("gadget"), { baseline })).toMatchObject({ kind: "ready" });
  });

  it("leaves no half of a cancelled fetch", async () => {
    registry.state.mode = "hanging";
    const [cacheDir, stop] = [folderWith(), new AbortController()];
    const fetching = install(project("gadget"), { cacheDir, signal: stop.signal });
    await expect.poll(() => registry.state.requests.length, { timeout: 60_000 }).toBeGreaterThan(0);
    stop.abort(new Error("stopped"));
    await expect(fetching).rejects.toThrow("stopped");
    expect(readdirSync(join(cacheDir, "packages"))).toEqual([]);
  });
});

it("fetches nothing where nothing is named", async () => {
  expect(await install({ "go.mod": goMod(""), "Cargo.toml": cargoToml("") })).toEqual({ kind: "ready", lend: {} });
});

const elsewhere = `${registry.url}/elsewhere`;
it.each([
  ["go.mod", goMod("replace example.test/gadget => ../x"), "outside the project"],
  ["go.mod", goMod("require example.test/gadget"), "usage: require"],
  ["go.mod", "module app\ngo 1.999\n", "newer Go"],
  ["Cargo.toml", "[package", "cannot be read"],
  ["Cargo.toml", cargoToml(`rand = { git = "${elsewhere}" }`), "not the operator's registry"],
  ["Cargo.toml", cargoToml('[target."cfg(unix)".dependencies]\nrand.path = ".."'), "outside the project"],
  ["Cargo.toml", cargoToml('rand = "1"\n[patch.crates-io]\nrand.path = ".."'), "outside the project"],
  ["Cargo.toml", '[package]\nname = "app"\nrust-version = "1.999"', "newer Rust"],
])("names a bad %s to the Coder, and asks for nothing: %j", async (path, text, cause) => {
  const problem = expect.stringMatching(new RegExp(`${path}.*${cause}`, "s"));
  expect(await install({ [path]: text })).toEqual({ kind: "failed", problem });
  expect(registry.state.requests).toEqual([]);
});

it.each([
  [{ "go.mod": "module app\ngo 1.999\n" }, /go 1\.999.*sandbox's go1/, /Install that version of Go/],
  [{ "Cargo.toml": '[package]\nname = "app"\nrust-version = "1.999"' }, /1\.999.*sandbox's 1/, /version of Rust/],
  [{ "Cargo.toml": cargoToml(""), "src/lib.rs": "#![feature(never_type)]" }, /nightly/, /version of Rust/],
  [{ "Cargo.toml": cargoToml(`rand = { git = "${elsewhere}" }`) }, /elsewhere/, /cargo vendor/],
  [
    { "Cargo.toml": cargoToml('gadget = "1"'), "Cargo.lock": cargoLock(gadgetLock.replace(/https[^"]*/, elsewhere)) },
    /Cargo\.lock.*elsewhere/,
    /cargo vendor/,
  ],
])("stops at once at what no Coder can mend: %j", async (baseline, cause, remedy) => {
  const stop = { kind: "failed", problem: expect.stringMatching(cause), remedy: expect.stringMatching(remedy) };
  expect(await install({}, { baseline })).toEqual(stop);
  expect(registry.state.requests).toEqual([]);
});

describe("a Go repository", () => {
  const source = (imported, value) => `package app\nimport "${imported}"\nconst Value = ${value}\n`;
  const TEST =
    'package app\nimport "testing"\nfunc TestValue(t *testing.T) { if Value != 1 { t.Fatal("got", Value) } }\n';
  const APP = {
    "go.mod": goMod("require example.test/gadget v1.0.0"),
    "go.sum": gadgetSum,
    "app.go": source("example.test/gadget", "gadget.Answer"),
    "app_test.go": TEST,
  };

  it.each([
    ["go.work", { "go.work": "go 1.19\nuse (\n./svc\n./lib\n)\n", "svc/go.mod": goMod("") }],
    [
      "replace",
      {
        "svc/go.mod": goMod(
          "require example.test/lib v0.0.0\nrequire example.test/gadget v1.0.0 // indirect\nreplace example.test/lib => ../lib",
        ),
        "svc/go.sum": gadgetSum,
      },
    ],
  ])("has the pinned version in modules that find each other by %s", async (_, linking) => {
    const result = await repository({
      ...linking,
      "svc/app.go": source("example.test/lib", "app.Value"),
      "svc/app_test.go": TEST,
      ...Object.fromEntries(Object.entries(APP).map(([path, text]) => [`lib/${path}`, text])),
      "lib/go.mod": goMod("require example.test/gadget v1.0.0", "example.test/lib"),
    });
    expect(result.problem).toBeUndefined();
    expect(statuses(result)).toEqual({
      "lib/app_test.go::TestValue": "passed",
      "svc/app_test.go::TestValue": "passed",
    });
  });

  it("compiles its modules once", async () => {
    const result = await repository(APP, {}, { command: "go build -v && go test" });
    expect(result).toSatisfy(passes);
    expect(result.log).toMatch(/^app$/m);
    expect(result.log).not.toContain("gadget");
  });

  it("stops at a module that go.sum does not vouch for", async () => {
    const baseline = { ...APP, "go.sum": gadgetSum.replace(/h1:\S+/, `h1:${"A".repeat(43)}=`) };
    expect(await install({}, { baseline })).toMatchObject({ problem: expect.stringContaining("checksum mismatch") });
  });

  it("gets the sums and the indirect requirements of the Coder's new module", async () => {
    const changes = {
      "go.mod": `${APP["go.mod"]}require example.test/wheel v1.0.0\n`,
      "app.go": source("example.test/wheel", "wheel.Teeth"),
    };
    const followed = textsOf(await verifier.relock(changed(APP, changes), never));
    expect(followed["go.sum"]).toMatch(/cog v1.0.0 h1.*gadget v1.0.0 h1.*wheel v1.0.0 h1/s);
    expect(followed["go.mod"]).toContain("example.test/cog v1.0.0 // indirect");
    const allowedPackages = ["example.test/wheel"];
    expect(await repository(APP, { ...changes, ...followed }, { allowedPackages })).toSatisfy(passes);
  });

  it("keeps the Coder from swapping a module that the tests rest on", async () => {
    const changes = { "go.mod": `${APP["go.mod"]}replace example.test/gadget => ./mine\n`, "mine/go.mod": goMod("") };
    expect((await repository(APP, changes)).problem).toContain("not be replaced");
  });
});

describe("a Cargo repository", () => {
  const APP = {
    "Cargo.toml": cargoToml('gadget = "1"'),
    "Cargo.lock": cargoLock(member("app", "gadget"), gadgetLock),
    "src/lib.rs": "pub const VALUE: u8 = gadget::ANSWER;",
    "tests/value.rs": "#[test]\nfn value() { assert_eq!(app::VALUE, 1); }",
  };

  it("builds a workspace in a subfolder from its lock, and runs its crates' code only in the sandbox", async () => {
    const result = await repository({
      "rust/Cargo.toml": '[workspace]\nmembers = ["crates/*"]\nresolver = "2"\n[workspace.dependencies]\ngadget = "1"',
      "rust/Cargo.lock": cargoLock(member("app", "base", "macros"), member("base", "gadget"), gadgetLock, macroLock),
      "rust/crates/base/Cargo.toml": cargoToml("gadget.workspace = true", "base").replace(
        "\n[dep",
        '\nlinks = "z"\n[dep',
      ),
      "rust/crates/base/build.rs": `fn main() { ${touch} println!("cargo:rustc-env=BUILT=yes"); }`,
      "rust/crates/base/src/lib.rs":
        'pub use gadget::ANSWER;\n#[test]\nfn built() { assert_eq!(env!("BUILT"), "yes"); }',
      "rust/crates/app/Cargo.toml": cargoToml('base.path = "../base"\n[dev-dependencies]\nmacros = "1"'),
      "rust/crates/app/src/lib.rs": "pub use base::ANSWER;",
      "rust/crates/app/tests/value.rs": "#[test]\nfn value() { assert_eq!(app::ANSWER, macros::one!()); }",
    });
    expect(result.problem).toBeUndefined();
    expect(statuses(result)).toEqual({
      "rust/crates/app/tests/value.rs::value": "passed",
      "rust/crates/base/src/lib.rs::built": "passed",
    });
    expect(existsSync(canary)).toBe(false);
  });

  it("is no pass where the code needs more than the lock pins", async () => {
    const result = await repository({ ...APP, "tests/value.rs": APP["tests/value.rs"].replace("1", "2") });
    expect(failureOf(result).error).toContain("left: 1");
  });

  it("gets the Coder's new crate into its lock, with the other pins kept and no mirror named", async () => {
    const changes = { "Cargo.toml": cargoToml('gadget = "1"\nwheel = "=1.0.0"') };
    const followed = textsOf(await verifier.relock(changed(APP, changes), never));
    expect(Object.keys(followed)).toEqual(["Cargo.lock"]);
    expect(followed["Cargo.lock"]).toContain(gadgetLock);
    expect(followed["Cargo.lock"]).toContain('name = "wheel"\nversion = "1.0.0"\nsource = "registry+https://github');
    const more = { allowedPackages: ["wheel"], command: "cargo --locked test" };
    const source = { "src/lib.rs": "pub const VALUE: u8 = wheel::TEETH;" };
    const result = await repository(APP, { ...changes, ...followed, ...source }, more);
    expect(statuses(result)).toEqual({ "tests/value.rs::value": "passed" });
  });

  it("compiles its crates once, and its own code on every run", async () => {
    const [first, second] = [
      await repository(APP),
      await repository(APP, { "src/lib.rs": "pub const VALUE: u8 = 9;" }),
    ];
    expect(first).toSatisfy(passes);
    expect(failureOf(second).error).toContain("left: 9");
    expect(second.log.match(/Compiling \w+/g)).toEqual(["Compiling app"]);
  });

  it("starts a program with only its own output", async () => {
    const main = 'fn main() { let unused = 1; eprint!("{}", app::VALUE); std::process::exit(3) }';
    const start = (source) => verifier.run({ ...changed(APP, { "src/main.rs": source }), args: [] }, never);
    expect(await start(main)).toMatchObject({ exitCode: 3, stdout: "", stderr: "1", written: new Map() });
    expect((await start("fn main() { nope }")).stderr).toMatch(/^src\/main.rs:1:13: error/);
  });

  it.each([
    'gadget.path = "mine"',
    'gadget = { package = "wheel", version = "1" }',
    'gadget = "1"\n[patch.crates-io]\ngadget.path = "mine"',
  ])("keeps the Coder from swapping a crate that the tests rest on: %j", async (lines) => {
    const changes = { "Cargo.toml": cargoToml(lines), "mine/Cargo.toml": cargoToml("", "gadget") };
    expect((await install(changes, { baseline: APP })).problem).toContain("gadget may change its version, but not");
  });

  it("gets no lock where it had none", async () => {
    const baseline = { "Cargo.toml": cargoToml(""), "src/lib.rs": "" };
    expect(await verifier.relock(changed(baseline, { "Cargo.toml": APP["Cargo.toml"] }), never)).toEqual(new Map());
  });

  it("stops where a locked crate needs a newer Rust", async () => {
    const lock = cargoLock(member("app", "wheel"), futureLock);
    expect(await repository({ ...APP, "Cargo.toml": cargoToml('wheel = "1"'), "Cargo.lock": lock })).toMatchObject({
      problem: expect.stringContaining("requires rustc 1.999"),
      remedy: expect.stringContaining("newer Rust"),
    });
  });
});
