import fc from "fast-check";
import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { toBytes } from "../../src/files/files.ts";
import { SANDBOXED, startSession } from "../support/session.ts";
import { file } from "../support/team.ts";
import { filesOf, zip } from "../transfer/samples.ts";
import { HOLDERS, ORDINARY, PEM } from "./samples.ts";

const SETTINGS = 'URL = "postgres://shop:swordfish9@db/shop"\nSECRET_KEY = "k2-zebra-77"\nFEE = 2\n';
const edit = (path, from, to) => file(path, `<<<<<<< SEARCH\n${from}\n=======\n${to}\n>>>>>>> REPLACE`);
const lineOf = ({ user }, name) => new RegExp(`^${name} = .*`, "m").exec(user)[0];
const prompts = ({ team }) => team.requests.map(({ system, user }) => system + user).join();

test.each([
  ["a whole file", (asked) => file("settings.py", `${lineOf(asked, "URL")}\n${lineOf(asked, "SECRET_KEY")}\nFEE = 3`)],
  [
    "an edit",
    (asked) =>
      edit("settings.py", `${lineOf(asked, "SECRET_KEY")}\nFEE = 2`, `${lineOf(asked, "SECRET_KEY")}\nFEE = 3`),
  ],
])("%s written against the masked view gets the true bytes back", async (_, coder) => {
  const session = await startSession({ coder });
  const uploads = { "settings.py": SETTINGS, "credentials.json": '{"client_secret": "marigold-5"}' };
  expect(await session.say("/newproject Raise the fee", uploads)).toMatch(
    /secret in `settings.py`, `credentials.json`/,
  );
  await session.say("/next");
  await session.say("/next");
  expect(session.read("settings_v2.py")).toBe(SETTINGS.replace("FEE = 2", "FEE = 3"));
  expect(await session.say("/diff")).toContain("+FEE = 3");
  expect(session.team.asked("reviewer")[0].user).toContain("+FEE = 3");
  const posts = [...session.messages, ...session.drafts].map(({ text }) => text).join();
  expect(prompts(session) + posts).not.toMatch(/swordfish|zebra|marigold/);
});

test("a stand-in that the model misspells goes back", async () => {
  const wrong = edit("settings.py", "FEE = 2", 'FEE = 3\nOLD_KEY = "MASKED_00000000"');
  const session = await startSession({ coder: [wrong, edit("settings.py", "FEE = 2", "FEE = 3")] });
  await session.say("/newproject Raise the fee", { "settings.py": SETTINGS });
  await session.say("/next");
  expect(session.team.asked("coder")[1].user).toContain("MASKED_00000000 stands for no secret");
  expect(session.read("settings_v2.py")).toBe(SETTINGS.replace("FEE = 2", "FEE = 3"));
});

test("the program runs with the true secret, and what it prints of it is masked", async () => {
  const session = await startSession({}, SANDBOXED);
  await session.say("/newproject Mend it", {
    "main.py": `${SETTINGS}print("key", SECRET_KEY, len(SECRET_KEY))\n`,
    "test_main.py":
      'import main\nimport pytest\n\n\n@pytest.mark.parametrize("key", [main.SECRET_KEY])\ndef test_it(key):\n    assert main.URL + key is None\n',
  });
  expect(await session.say("/run")).toMatch(/key MASKED_\w{8} 11/);
  const shown = [
    prompts(session),
    session.read(session.fileNames().find((name) => name.includes("log"))),
    ...session.messages.map(({ text }) => text),
  ];
  expect(shown.join()).toContain("test_it");
  expect(shown.join()).not.toMatch(/swordfish|zebra/);
});

test("any upload is delivered unchanged, apart from what was edited", async () => {
  const session = await startSession({ coder: edit("main.py", "FEE = 2", "FEE = 3") });
  const pieces = [...HOLDERS.map(([, form, secret]) => form.replace("§", secret)), ...ORDINARY.map(([, text]) => text)];
  const line = fc.oneof(
    fc.constantFrom(...pieces, "\uFEFF", "[masked]", "MASKED_0123abcd"),
    fc.string({ unit: "binary" }),
  );
  const text = fc.tuple(fc.array(line), fc.constantFrom("\n", "\r\n")).map(([lines, end]) => toBytes(lines.join(end)));
  const names = fc.constantFrom("a.py", "b/c.js", "secrets.toml", "credentials.json", "d.css", "月报.txt", "e.bin");
  const comments = fc.subarray([...pieces, ...PEM.split("\n")]).map((all) => all.join("\n").replace(/^/gm, "# "));
  const isWhole = fc.asyncProperty(
    fc.dictionary(names, fc.oneof(text, fc.uint8Array())),
    comments,
    async (others, top) => {
      const given = filesOf({ ...others, "main.py": `${top}\nFEE = 2\n${top}` });
      await session.say("/newproject Raise the fee", { "work.zip": zip(given) });
      await session.say("/next");
      await session.say("/files");
      const delivered = unzipSync(session.bytes(`${(await session.head()).name}_v2.zip`));
      expect(filesOf(delivered)).toEqual(given.set("main.py", toBytes(`${top}\nFEE = 3\n${top}`)));
    },
  );
  await fc.assert(isWhole, { seed: 12, numRuns: 25 });
});
