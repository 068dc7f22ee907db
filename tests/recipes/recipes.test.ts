import { expect, test } from "vitest";
import { assetPath } from "../../src/assets.ts";
import { SetupError } from "../../src/errors.ts";
import { loadRecipes } from "../../src/recipes/recipes.ts";
import { estimateTokens } from "../../src/text/tokens.ts";
import { folderOf, prepared, recipes, tools } from "./support.ts";

const manifest = (more = "") => `description = "Mine"\n${more}`;
const scripted = async (script) =>
  (await loadRecipes(await folderOf({ "own/recipe.toml": manifest(), "own/prepare.py": script }))).recipes.get("own");

test("three recipes are built in, and the portfolio review inherits from the report", () => {
  expect([...recipes.keys()]).toEqual(["portfolio-review", "program", "report"]);
  const review = recipes.get("portfolio-review");
  expect(review).toMatchObject({ needsTable: true, deliverable: "report.md" });
  expect(review.prompts.coder.startsWith(`${recipes.get("report").prompts.coder}\n\n`)).toBe(true);
});

test("an operator's folder adjusts the built-in recipe of its name", async () => {
  const folder = await folderOf({
    "portfolio-review/recipe.toml": manifest('extends = "portfolio-review"\n[settings]\nloss_percent = 5'),
    "README.md": "Not a recipe",
    ".git/HEAD": "",
  });
  const loaded = await loadRecipes(folder);
  expect(loaded.broken).toEqual([]);
  expect(loaded.recipes.get("portfolio-review").settings).toMatchObject({ loss_percent: 5, loss_days: 365 });
});

test.each([
  ["bad/notes.md", "", /no recipe\.toml/],
  ["bad/recipe.toml", "description = ", /Mend recipe\.toml/],
  ["bad/recipe.toml", "needs_table = true", /description/],
  ["bad/recipe.toml", manifest("needsTable = true"), /needsTable/],
  ["bad/recipe.toml", manifest('deliverable = "../x"'), /plain file name/],
  ["bad/recipe.toml", manifest('extends = "nothing"'), /extends nothing/],
  ["bad/recipe.toml", manifest('extends = "portfolio-review"\n[settings]\nlos_days = 1'), /los_days.*loss_days/],
  ["bad/recipe.toml", manifest('extends = "portfolio-review"\n[settings]\nloss_days = "1"'), /must be a number/],
  ["My Recipe/recipe.toml", manifest(), /Rename its folder/],
])("a broken recipe is named and skipped: %s holding %j", async (path, text, reason) => {
  const loaded = await loadRecipes(await folderOf({ [path]: text, "good/recipe.toml": manifest() }));
  expect(loaded.broken).toEqual([{ name: path.split("/")[0], reason: expect.stringMatching(reason) }]);
  expect([...loaded.recipes.keys()]).toEqual([...recipes.keys(), "good"]);
});

test("recipes that extend each other are both broken", async () => {
  const folder = await folderOf({
    "a/recipe.toml": manifest('extends = "b"'),
    "b/recipe.toml": manifest('extends = "a"'),
  });
  const { broken } = await loadRecipes(folder);
  expect(broken.map(({ reason }) => /leads back/.test(reason))).toEqual([true, true]);
});

test("a recipes folder that is not there is a set-up error", async () => {
  await expect(loadRecipes(`${await folderOf({})}/absent`)).rejects.toThrow(SetupError);
});

test("the example in the docs prepares its brief", async () => {
  const example = (await loadRecipes(assetPath("docs", "examples"))).recipes.get("expense-audit");
  const { brief, text } = await prepared(example, { "trips.csv": "Who;Amount\nA;620,50\nB;80\n", "csv.py": "1 / 0" });
  expect(brief).toContain("Expenses above 500: 1, totalling 620.50");
  expect(text("prepared/audit/large.csv")).toBe("table,row,amount\r\nprepared/trips.csv,1,620.5\r\n");
});

test("a script's failure is refused in its own words, and its brief is bounded", async () => {
  await expect(prepared(await scripted('raise SystemExit("Attach a log.")'), {})).rejects.toThrow("Attach a log.");
  const { brief } = await prepared(await scripted('print("word\\n" * 50_000)'), {});
  expect(estimateTokens(brief)).toBeLessThanOrEqual(1_000);
});

test("a program's tables are profiled as they are, and no fault in them stops it", async () => {
  const rows = Array.from({ length: 2_000 }, (_, n) => `item ${n};${n},5\n`).join("");
  const { brief, files } = await prepared(recipes.get("program"), { "a.csv": `Name;Net Price\n${rows}`, "b.csv": "" });
  expect(brief).toContain("2000 rows and 2 columns, separated by semicolons");
  expect(brief).toContain("`Net Price`: number, from 0.5 to 1999.5");
  expect(brief).toContain("`b.csv` cannot be read: it is empty");
  expect(brief).not.toContain("item 1000");
  expect(files.size).toBe(0);
});

test("without a sandbox a program goes on, and a report is refused", async () => {
  const none = { ...tools, sandbox: undefined };
  const files = { "a.csv": "a,b\n1,2\n" };
  expect((await prepared(recipes.get("program"), files, none)).brief).toMatch(/`a\.csv` was not profiled/);
  expect((await prepared(recipes.get("program"), {}, none)).brief).toBe("");
  await expect(prepared(recipes.get("report"), files, none)).rejects.toThrow(/sandbox/);
  await expect(prepared(recipes.get("report"), {})).rejects.toThrow(/Attach a \.csv/);
});
