import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { checkName, nameFromRequest, trueName, versionedName } from "../../src/files/names.ts";
import { readTokens } from "../../src/project/budget.ts";
import { isApprovalPhrase } from "../../src/project/speech.ts";
import { SettingsSchema } from "../../src/settings.ts";

test.each([
  ["Sounds good!", true],
  ["sounds good, but use pygame", false],
  ["ok?", false],
])("%j approves a plan: %s", (text, expected) => {
  expect(isApprovalPhrase(text)).toBe(expected);
});

test.each([
  ["script.py", "script_v3.py"],
  ["lib.d/a.test.ts", "lib.d/a.test_v3.ts"],
  ["Makefile", "Makefile_v3"],
  [".gitignore", ".gitignore_v3"],
])("%s is attached as %s, and known again by it", (path, attached) => {
  expect([versionedName(path, 3), trueName(attached)]).toEqual([attached, path]);
});

test.each(["../x", "a/b", "a\\b", ".git", "", "a\u0000", "x".repeat(61)])("%j is no name", (name) => {
  expect(() => checkName(name)).toThrow(/file name/);
});

test.each([
  ["Make an analog clock", "analog-clock"],
  ["Сделай часы", "сделай-часы"],
  ["!!!", "project"],
])("%j is named %s", (request, name) => {
  expect(checkName(nameFromRequest(request))).toBe(name);
});

test.each([
  ["2,000,000", 2e6],
  ["1.5M", 1.5e6],
  ["1.500", undefined],
  ["2.000", undefined],
  ["-5", undefined],
  ["lots", undefined],
])("a budget of %j is %s tokens", (typed, tokens) => {
  expect(readTokens(typed)).toBe(tokens);
});

test(".env.example explains every setting, and no other", () => {
  const example = readFileSync(new URL("../../.env.example", import.meta.url), "utf8");
  const explained = [...example.matchAll(/^(?:# )?([A-Z_]+)=/gm)].map(([, name]) => name);
  expect(explained.sort()).toEqual(Object.keys(SettingsSchema.shape).sort());
});
