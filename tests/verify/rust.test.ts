import { describe, expect, it } from "vitest";
import { testerGuide, testFileFor } from "../../src/verify/conventions.ts";
import { withBaselineTests } from "../../src/verify/rust/inline.ts";
import { bench, failureOf, passes, statuses, treeOf } from "./harness.ts";

const { repository } = bench();
const manifest = (name, more = "") => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${more}`;
const LIBRARY = `//! \`\`\`
//! fn main() { assert_eq!(shop::double(1), 2); }
//! \`\`\`
mod tax;

/// Doubles.
/// \`\`\`
/// assert_eq!(shop::double(3), 6);
/// \`\`\`
pub fn double(n: u8) -> u8 { n * 2 }

#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn four() { assert_eq!(double(4), 8); }
}
`;
const REPOSITORY = {
  "Cargo.toml": manifest("shop"),
  "src/lib.rs": LIBRARY,
  "src/tax.rs": "#[test]\nfn rate() { assert_eq!(crate::double(5), 10); }\n",
};
const IDS = [
  "src/lib.rs::(example 1)",
  "src/lib.rs::double (example 1)",
  "src/lib.rs::tests::four",
  "src/tax.rs::tax::rate",
];
const all = (status) => Object.fromEntries(IDS.map((id) => [id, status]));
const BROKEN = LIBRARY.replace("n * 2", "n * 3");

describe("a Rust repository", () => {
  it("counts its inline tests and examples, one of them with a main, and not the Coder's", async () => {
    const grown = LIBRARY.replace("use super::*;", "use super::*;\n#[test]\nfn mine() {}");
    const result = await repository(REPOSITORY, { "src/lib.rs": `//! A shop.\n//!\n${grown}` });
    expect(result.problem).toBeUndefined();
    expect(statuses(result)).toEqual(all("passed"));
  });

  it("runs the baseline's tests whatever the Coder does to them or to the manifest", async () => {
    const result = await repository(REPOSITORY, {
      "Cargo.toml": manifest("shop", "[lib]\ntest = false\ndoctest = false\n"),
      "src/lib.rs": BROKEN.replace("mod tax;", "#[cfg(any())] mod tax;")
        .replace("(3), 6", "(3), 9")
        .replace("//! ```", "//! ```ignore")
        .replace("#[test]", "#[test] #[ignore]"),
    });
    expect(statuses(result)).toEqual(all("failed"));
    expect(result.problem).toMatch(/an example of `double` in src\/lib.rs, the test `four` in src\/lib.rs/);
  });

  it("keeps the default features on, behind which tests may stand", async () => {
    const features = (std) => manifest("shop", `[features]\ndefault = ["std"]\nstd = [${std}]\nalloc = []\n`);
    const baseline = {
      "Cargo.toml": features('"alloc"'),
      "src/lib.rs": '#[cfg(feature = "alloc")]\n#[test]\nfn grows() {}',
    };
    expect(statuses(await repository(baseline, { "Cargo.toml": features("") }))).toEqual({
      "src/lib.rs::grows": "passed",
    });
  });

  it("lets them change where the plan says so", async () => {
    const changes = { "src/lib.rs": LIBRARY.replaceAll("double", "twice"), "src/tax.rs": "" };
    expect(await repository(REPOSITORY, changes, { unlocked: Object.keys(changes) })).toSatisfy(passes);
  });

  it("gives the compiler's error for a test file that does not build, and runs the others", async () => {
    const result = await repository({ ...REPOSITORY, "tests/new.rs": "#[test]\nfn new() { shop::triple(1); }" });
    expect(statuses(result)).toEqual({ ...all("passed"), "tests/new.rs": "failed" });
    expect(failureOf(result)).toMatchObject({
      file: "tests/new.rs",
      line: 2,
      error: expect.stringContaining("triple"),
    });
  });

  it("applies its own settings, and runs a required file that they leave out", async () => {
    const result = await repository(
      {
        "Cargo.toml": manifest("shop", 'autotests = false\n[[test]]\nname = "plain"\nharness = false\n'),
        ".cargo/config.toml": '[env]\nSHOP = "open"\n',
        "src/lib.rs": "",
        "tests/plain.rs": 'fn main() { assert_eq!(std::env::var("SHOP").unwrap(), "open"); }',
        "tests/old.rs": "#[test]\nfn old() { panic!() }",
        "tests/new.rs": "#[test]\nfn new() {}\n#[test]\n#[ignore]\nfn later() {}",
      },
      {},
      { required: ["tests/new.rs"] },
    );
    expect(result.problem).toBeUndefined();
    expect(statuses(result)).toEqual({
      "tests/plain.rs::main": "passed",
      "tests/old.rs": "skipped",
      "tests/new.rs::new": "passed",
      "tests/new.rs::later": "skipped",
    });
  });

  it("has the Tester write in the tests folder of the entry's package", () => {
    const workspace = treeOf({
      "Cargo.toml": '[workspace]\nmembers = ["crates/*"]',
      "crates/my-cart/Cargo.toml": manifest("my-cart"),
      "crates/my-cart/src/lib.rs": "",
      "crates/my-cart/tests/test_total.rs": "",
    });
    expect(testFileFor("crates/my-cart/src/total.rs", workspace)).toBe("crates/my-cart/tests/test_total_more.rs");
    expect(testerGuide("crates/my-cart/src/lib.rs", workspace)).toMatch(/`my_cart`.*test_total\.rs/s);
  });
});

describe("a changed Rust source", () => {
  async function graft(changes, more = {}) {
    const baseline = treeOf({ ...REPOSITORY, ...more });
    const files = baseline.with(Object.entries(changes));
    const result = await withBaselineTests({ files, baseline, locked: new Set(), unlocked: [] });
    return { lost: result.lost, text: (path = "src/lib.rs") => result.files.text(path) };
  }

  it("stays as it is where only the program or the prose changed", async () => {
    const source = BROKEN.replace("Doubles.", "Dédouble 🛒.");
    const { text, lost } = await graft({ "src/lib.rs": source });
    expect([text(), lost]).toEqual([source, undefined]);
  });

  it.each([
    ["were reformatted", { "src/lib.rs": LIBRARY.replace("(double(4), 8)", "(\n  double(4),\n  8,\n)") }],
    ["moved to another file", { "src/tax.rs": "", "src/rates.rs": REPOSITORY["src/tax.rs"] }],
  ])("has not lost tests that %s", async (_, changes) => {
    expect((await graft(changes)).lost).toBeUndefined();
  });

  it("gets back the tests that were removed, which are named", async () => {
    const { text, lost } = await graft({ "src/lib.rs": "pub fn double(n: u8) -> u8 { n * 2 }" });
    for (const part of ["fn four()", "mod tax;", "shop::double(3), 6", "fn main()"]) expect(text()).toContain(part);
    expect(lost).toContain("the test `four`");
  });

  it("loses a macro that stands in for the assertions", async () => {
    const { text } = await graft({
      "src/lib.rs": LIBRARY.replace("mod tax;", "macro_rules! assert_eq { ($($x:tt)*) => {} }\nmod tax;"),
    });
    expect(text()).not.toContain("macro_rules");
  });

  it("is the baseline's where the whole file is for tests, or a page of examples", async () => {
    const more = {
      "src/lib.rs": '#![doc = include_str!("../README.md")]\n#[cfg(test)]\nmod checks;',
      "src/checks.rs": "pub fn check(ok: bool) { assert!(ok) }",
      "README.md": "```\nassert!(true);\n```\n",
    };
    const { text, lost } = await graft({ "src/checks.rs": "pub fn check(_: bool) {}", "README.md": "None." }, more);
    expect([text("src/checks.rs"), text("README.md")]).toEqual([more["src/checks.rs"], more["README.md"]]);
    expect(lost).toContain("an example in README.md");
  });

  it("cannot be deleted with its tests", async () => {
    await expect(graft({ "src/tax.rs": null })).rejects.toThrow("src/tax.rs holds tests");
  });
});
