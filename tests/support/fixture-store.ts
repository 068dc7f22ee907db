import { copyFileSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { assetPath } from "../../src/assets.ts";
import { hashOf } from "../../src/engine/store/batches.ts";
import { sqlitePath } from "../../storage/sqlite.ts";
import { scratch } from "./process.ts";
import { openSession } from "./session.ts";
import { adder, startTeam } from "./team.ts";

export const fixturePath = (format: number) => assetPath(`tests/fixtures/stores/format-${format}.sqlite`);

/** A data folder that holds the store which that format wrote. */
export function copyFixture(format: number): string {
  const dir = scratch();
  copyFileSync(fixturePath(format), sqlitePath(dir));
  return dir;
}

/** Opens the store that these settings name, which holds a fixture, reads every version, and continues each project. */
export async function expectToCarryOn(store: Record<string, string>): Promise<void> {
  const team = await startTeam();
  const { app, say, quiet, read, fileNames, close } = await openSession({ ...team.env, ...store });
  onTestFinished(close);
  await quiet();
  const heads = await app.core.projects.heads(await app.core.projects.all());
  expect(heads.map(({ name, phase, version }) => [name, phase, version?.number])).toEqual([
    ["mid-turn", "coding", 1],
    ["in-a-loop", "done", 2],
    ["finished", "done", 2],
  ]);
  for (const { id, history } of heads) {
    const contents = app.core.projects.contents(id);
    const files = (await contents.history(history)).versions.flatMap((version) => [...version.files, ...version.tests]);
    expect(files).not.toEqual([]);
    for (const { hash } of files) expect(hashOf(await contents.bytes(hash))).toBe(hash);
  }
  expect(fileNames()).toContain("in-a-loop_v2.zip");
  expect(team.asked("coder").some(({ user }) => user.includes("a * b"))).toBe(true);

  expect(await say("/resume finished")).toContain("**done**");
  expect(await say("/notes")).toContain("It should add.");
  expect(await say("/trace")).toMatch(/planner[\s\S]*reviewer/i);
  await say("/rollback 1");
  expect(read("script_v3.py")).toBe(adder("a - b"));
}
