import { expect, test } from "vitest";
import { toBytes, toText } from "../../src/files/files.ts";
import { Veil } from "../../src/secrets/veil.ts";
import { diffStat, saveChanges } from "../../src/steps/changes.ts";
import { readTexts } from "../../src/steps/reading.ts";
import { writeFiles } from "../../src/steps/write-files.ts";
import { NOTEBOOK } from "../context/notebooks.ts";
import { startSession } from "../support/session.ts";
import { fenced } from "./support.ts";

const edit = (path, from, to) => fenced(path, `<<<<<<< SEARCH\n${from}\n=======\n${to}\n>>>>>>> REPLACE\n`);
const FILES = {
  "greet.sh": "#!/bin/sh\necho hi\n",
  "plain.sh": "#!/bin/sh\necho hi\n",
  "sales.ipynb": NOTEBOOK,
  "till.py": Buffer.from("# coding: latin-1\nname = 'café'\n", "latin1"),
  "logo.png": Uint8Array.of(0x89, 0, 1),
  "model.bin": `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 9\n`,
  "latest.sh": "greet.sh",
  "long.py": "\n".repeat(100_000),
  "rows.csv": "secret,rows\n",
};
const MODES = new Map([
  ["greet.sh", "executable"],
  ["latest.sh", "link"],
]);

/** One turn of a Coder that always replies so, on stored files. */
async function turn(reply) {
  const { app } = await startSession();
  const context = { contents: app.core.projects.contents("project"), veil: new Veil("", []) };
  const bytes = Object.entries(FILES).map(([path, data]) => [path, typeof data === "string" ? toBytes(data) : data]);
  const before = await context.contents.saveAll(new Map(bytes), "manager", MODES);
  const files = await readTexts(context, before);
  let prompt = "";
  const voice = {
    contextTokens: 16_000,
    promptTokens: 12_000,
    openingTokens: 12_000,
    show() {},
    editRecord: { read: async () => undefined, add: async () => {} },
    async ask({ user }) {
      prompt = user;
      return { text: reply, calls: [] };
    },
  };
  const { changes, forbidden } = await writeFiles(voice, {
    persona: "coder",
    brief: () => ({ system: "", sections: [{ title: "Files", files }], task: "Edit." }),
    files,
    options: {},
    needsFiles: true,
    refusal: () => undefined,
  });
  const after = await saveChanges(context, before, changes, "coder");
  const tree = await context.contents.tree(after);
  return { prompt, forbidden, tree, stat: await diffStat(context, before, after) };
}

test.each([
  ["till.py", /latin-1 text, not UTF-8\. Save it as UTF-8/],
  ["logo.png", /a binary file/],
  ["model.bin", /a Git LFS pointer/],
  ["latest.sh", /a link to greet\.sh/],
  ["rows.csv", /a table/],
  ["long.py", /too long to show or edit: over 2 MiB or 100,000 lines/],
])("%s is named for what it is, and is never overwritten", async (path, reason) => {
  const { prompt, forbidden, tree } = await turn(fenced(path, "x = 1\n") + edit("greet.sh", "echo hi", "echo ho"));
  expect(prompt.split("\n").find((line) => line.startsWith(`${path} is not shown`))).toMatch(reason);
  expect(prompt).not.toContain("secret");
  expect(forbidden).toEqual([{ path, reason: expect.stringMatching(reason) }]);
  expect(Buffer.from(tree.bytes(path))).toEqual(Buffer.from(FILES[path]));
});

test("a reply that only edits such a file is refused with the reason", async () => {
  await expect(turn(edit("till.py", "name = 'café'", "name = 'tea'"))).rejects.toThrow(/latin-1.*Save it as UTF-8/);
});

test("nothing is written through a link", async () => {
  await expect(turn(fenced("latest.sh/a.py", "x = 1\n"))).rejects.toThrow(/clashes with latest\.sh/);
});

test("an edited file keeps its mode, and a new script is executable", async () => {
  const edits = ["greet.sh", "plain.sh"].map((path) => edit(path, "echo hi", "echo ho"));
  const { tree } = await turn([...edits, fenced("new.sh", "#!/bin/sh\nls\n"), fenced("a.py", "x = 1\n")].join(""));
  expect(tree.paths.filter((path) => tree.mode(path) === "executable")).toEqual(["greet.sh", "new.sh"]);
});

test.each([
  ["an edit", edit("sales.ipynb", "plot(rate)", "plot(rate * 2)"), { added: 1, removed: 1 }],
  [
    "a whole file",
    "sales.ipynb\n```python\n# %% [markdown]\n# Tea\n\n# %%\nrate = 0.2\nprint(rate)\n\n# %%\nplot(rate * 2)\n```\n",
    { added: 2, removed: 3 },
  ],
])("%s changes a notebook's cells, and no prompt holds its pictures", async (_, reply, lines) => {
  const { prompt, tree, stat } = await turn(reply);
  expect(prompt).toContain("# %%\nplot(rate)\n#> [image/png]\n");
  expect(prompt).not.toContain("iVBOR");
  const [, rate, plot] = JSON.parse(toText(tree.bytes("sales.ipynb"))).cells;
  expect(rate).toEqual(JSON.parse(NOTEBOOK).cells[1]);
  expect(plot).toMatchObject({ id: "plot", source: ["plot(rate * 2)"], outputs: [] });
  expect(stat).toEqual(lines);
});
