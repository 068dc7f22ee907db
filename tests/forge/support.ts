import { expect, onTestFinished, vi } from "vitest";
import { startGitHub, TOKEN } from "../support/github/server.ts";
import { scratch } from "../support/process.ts";
import { startSession } from "../support/session.ts";
import { adder, file } from "../support/team.ts";

const FILLER = Array.from({ length: 8 }, (_, index) => `LIMIT_${index} = ${index}\n`).join("");
export const source = (expression, last = "LAST = 0\n") => `${adder(expression)}\n\n${FILLER}${last}`;
export const OLD_TEST = "from script import add\n\n\ndef test_zero():\n    assert add(1, 0) == 1\n";
export const SHOP = { "script.py": source("a - b"), "test_old.py": OLD_TEST, "README.md": "# Shop\n" };
export const MEND = file("script.py", source("a + b"));

export async function openHub(files = SHOP) {
  const hub = await startGitHub(files);
  vi.stubEnv("SHOP_TOKEN", TOKEN);
  onTestFinished(async () => {
    await hub.close();
    expect(hub.violations).toEqual([]);
  });
  return hub;
}

/** A project of the terminal's on that repository, whose Coder has written version 2. */
export async function startWork(script = {}, settings = {}, { fields, files, uploads } = {}) {
  const hub = await openHub(files);
  const session = await startSession({ coder: MEND, ...script }, { ...hub.settings(scratch(), fields), ...settings });
  await session.say("/newproject name:sum repo:shop Mend the sum", uploads);
  await session.say("/next");
  const heard = async (wanted) => {
    await expect.poll(() => session.messages.map(({ text }) => text).join("\n")).toMatch(wanted);
    await session.quiet();
  };
  return { ...session, hub, heard };
}
