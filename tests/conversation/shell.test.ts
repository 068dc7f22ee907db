import { expect, test } from "vitest";
import { SANDBOXED, startSession } from "../support/session.ts";
import { script } from "../support/team.ts";

async function atFirstVersion(lines = {}, uploads = {}) {
  const session = await startSession(lines, SANDBOXED);
  await session.say("/newproject name:adder Add two numbers", uploads);
  await session.say("/next");
  return session;
}

test("sh runs a command on the current version, with no key, and keeps nothing that it writes", async () => {
  const { say, head, messages, team } = await atFirstVersion();
  const [before, calls] = [(await head()).version, team.requests.length];
  const said = await say(
    `/sh python3 -c 'import script; print(script.add(20, 22))' && echo "[$OPENAI_API_KEY]" | tee new script.py`,
  );
  expect(said).toMatch(/^▶️ \*\*Version 1\*\*: `python3 .*` ran\.\n\n```\n42\n\[\]\n```$/);
  expect(messages.at(-1).files).toEqual([]);
  expect(await say("/sh cat script.py new")).toMatch(/ended with status 1[\s\S]*def add[\s\S]*new: No such file/);
  expect([(await head()).version, team.requests.length]).toEqual([before, calls]);
  expect(await say("/sh")).toContain("Name a command");
});

test("the next persona is shown the last output once, and the Tester never", async () => {
  const { say, team } = await atFirstVersion({ coder: [script(), script("b + a"), "ANSWER: Use `!diff`."] });
  await say("/sh echo $((6 * 111))");
  await say("tester: is that covered?");
  await say("fix that");
  await say("what changed?");
  const saw = (persona, text) => team.asked(persona).map(({ user }) => user.includes(text));
  expect(saw("coder", "666")).toEqual([false, true, false]);
  expect(saw("tester", "666")).not.toContain(true);
  expect(saw("coder", "!rollback [N]")).toEqual([false, true, true]);
  expect(saw("tester", "!rollback [N]").slice(0, 2)).toEqual([false, true]);
});

test("a secret that a command prints is masked for the thread and the model", async () => {
  const { say, team } = await atFirstVersion({}, { "config.py": 'password = "vK7-hunter-9Qz-tr0ub4dor"\n' });
  expect(await say("/sh cat config.py")).toContain('password = "MASKED_');
  await say("is that right?");
  expect(team.asked("coder").at(-1).user).not.toContain("hunter");
});
