import fc from "fast-check";
import { expect, test } from "vitest";
import { buttonId, readButton } from "../../src/chat/buttons.ts";
import { COMMAND_NAMES } from "../../src/chat/commands.ts";
import { parseCommand, straightened } from "../../src/chat/parse.ts";
import { Refusal } from "../../src/errors.ts";

test.each([
  ["diff v2  3", "diff", { from: "2", to: "3" }],
  ["Next!", "next", {}],
  ["next my clock", "next", { project: "my clock" }],
  ["notes DROP 4", "notes", { drop: "4" }],
  ["evolve 2 be faster", "evolve", { rounds: "2", goal: "be faster" }],
  ["evolve 3d views", "evolve", { goal: "3d views" }],
  ["invite <@U1|ben>", "invite", { user: "U1" }],
  ['run --name "A  b" < in.txt', "run", { args: '--name "A  b" < in.txt' }],
  [
    "newproject Name: “My clock” recipe:web Draw\nit",
    "newproject",
    { name: "My clock", recipe: "web", request: "Draw\nit" },
  ],
  ["newproject request: Draw it", "newproject", { request: "Draw it" }],
  ["newproject Goal: a clock", "newproject", { request: "Goal: a clock" }],
])("%j is read", (line, name, options) => {
  expect(parseCommand(line)).toEqual({ name, options });
});

test.each(["nice work", "nextly", "test/a.py fails", "constructor", ""])("%j is no command", (line) => {
  expect(parseCommand(line)).toBeUndefined();
});

test.each([
  ["rollback two", "!rollback [N]"],
  ["invite ben", "!invite @USER"],
  ["stop it", "takes nothing after it"],
])("%j is refused with the right form", (line, form) => {
  expect(() => parseCommand(line)).toThrow(form);
});

test("every command is known in any letter case and amid any spaces", () => {
  const spaces = fc.string({ unit: fc.constantFrom(" ", "\t", "\n", "\u00a0") });
  const spelt = fc.constantFrom(...COMMAND_NAMES).chain((name) => fc.mixedCase(fc.constant(name)));
  fc.assert(
    fc.property(spaces, spelt, spaces, (before, word, after) => {
      expect(parseCommand(before + word + after)).toEqual({ name: word.toLowerCase(), options: {} });
    }),
    { seed: 1 },
  );
});

test("whatever follows a command is read or refused", () => {
  fc.assert(
    fc.property(fc.constantFrom(...COMMAND_NAMES), fc.string({ unit: "binary" }), (name, rest) => {
      try {
        return parseCommand(`${name} ${rest}`)?.name === name;
      } catch (error) {
        return error instanceof Refusal;
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a button's id carries its press, with a stamp of 0 and a value with colons", () => {
  const press = { project: "abc", action: "adopt", stamp: 0, value: "a:b" };
  expect(readButton(buttonId(press))).toEqual(press);
});

test.each([
  ["run —label “two words” –v", '--label "two words" --v'],
  ["sh grep ‘a b’ “it’s” — x", `grep 'a b' "it’s" -- x`],
  ['sh echo "a — “b”" well—known', 'echo "a — “b”" well—known'],
  ["run —x <<< wait — “what”", "--x <<< wait — “what”"],
  ["pr Mend it — “now”", "Mend it — “now”"],
])("a phone's typing is put right in a command line alone: %s", (line, meant) => {
  expect(Object.values(straightened(parseCommand(line)).options)).toEqual([meant]);
});
