import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startModelServer } from "../../support/model-server.ts";
import { startFenced } from "./fence.ts";
import { folderWith } from "./programs.ts";

const PROBE = `
const fs = require("fs");
const [allowed, other, lent, hidden] = process.argv.slice(1);
const works = async (act) => Promise.resolve().then(act).then(() => true, () => false);
(async () => console.log(JSON.stringify({
  allowed: await works(() => fetch(allowed + "/models")),
  other: await works(() => fetch(other + "/models")),
  readsLent: await works(() => fs.readFileSync(lent + "/file")),
  writesLent: await works(() => fs.writeFileSync(lent + "/file", "")),
  readsHidden: await works(() => fs.readFileSync(hidden + "/file")),
  writesOwn: await works(() => fs.writeFileSync("made", "")),
  variables: Object.keys(process.env).sort(),
})))()`;

test("a fenced program has its folder, what it is lent and the named servers, and nothing else", async () => {
  const [allowed, other] = await Promise.all([startModelServer(() => ""), startModelServer(() => "")]);
  onTestFinished(() => Promise.all([allowed.close(), other.close()]));
  const [dir, lent, hidden] = [folderWith(), folderWith([["file", "lent"]]), folderWith([["file", "the fix"]])];
  const command = [process.execPath, "-e", PROBE, allowed.url, other.url, lent, hidden];
  const fence = { dir, home: folderWith(), readable: [lent], urls: [allowed.url], env: { GIVEN: "1" } };
  const program = await startFenced(command, fence);

  expect(await program.finish(), program.lastWords()).toBe(0);
  expect(JSON.parse(program.output.stdout)).toEqual({
    ...{ allowed: true, readsLent: true, writesOwn: true, other: false, writesLent: false, readsHidden: false },
    variables: ["GIVEN", "HOME", "LANG", "PATH", "PWD"],
  });
  expect(existsSync(join(dir, "made"))).toBe(true);
});
