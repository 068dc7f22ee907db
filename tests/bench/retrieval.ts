// How often is the function to mend among the first ten blocks, for a request in prose?
// Usage: npm run bench -- retrieval FOLDER [EMBEDDING_URL MODEL]
// FOLDER holds a clone of each repository in retrieval/fixes.json, under its name without ".js".
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parsePatch } from "diff";
import { highest } from "../../src/context/scores.ts";
import { survey } from "../../src/context/shrink.ts";
import { Texts } from "../../src/context/texts.ts";
import { likenessIn } from "../../src/engine/worker/vectors.ts";
import { toText } from "../../src/files/files.ts";
import { createEmbedder } from "../../src/model/embeddings.ts";
import { grammarOf } from "../../src/syntax/grammars.ts";
import { isLockFile, isTestFile } from "../../src/verify/conventions.ts";

/** What a lean prompt has for the program's files. */
const ROOM_BYTES = 12_600;
const FIRST = 10;

const [folder, baseUrl, model] = process.argv.slice(2);
if (!folder) throw new Error("Usage: npm run bench -- retrieval FOLDER [EMBEDDING_URL MODEL]");
const fixes = JSON.parse(readFileSync(join(import.meta.dirname, "retrieval/fixes.json"), "utf8"));

function likenessOn(server) {
  const [embedder, kept] = [createEmbedder(model, server), new Map()];
  const records = {
    getMany: async (keys) => keys.map(({ key }) => kept.get(key)),
    setMany: async (all) => all.map(([{ key }, vector]) => kept.set(key, vector)),
  };
  const log = {
    warn({ error }) {
      throw new Error(error);
    },
  };
  const embed = async (texts) => (await embedder.embed(texts, new AbortController().signal)).vectors;
  return likenessIn({ projects: { records }, log }, "bench", { model, embed });
}
const likeness = baseUrl && likenessOn({ baseUrl });

function before({ repository, commit }) {
  const cwd = join(folder, repository.split("/")[1].replace(/\.js$/, ""));
  const git = (...args) => execFileSync("git", args, { cwd, maxBuffer: 2 ** 28, stdio: "pipe" });
  const listed = git("ls-tree", "-rlz", `${commit}^`)
    .toString()
    .matchAll(/100\d+ blob (\w+) +(\d+)\t([^\0]+)/g);
  const files = [...listed].flatMap(([, hash, size, path]) => {
    const isWanted = Number(size) < 500_000 && !isTestFile(path) && !isLockFile(path) && !/\.(gif|png|jpg)$/.test(path);
    const text = isWanted ? toText(git("cat-file", "blob", hash)) : undefined;
    return text === undefined ? [] : [[path, text]];
  });
  const changed = parsePatch(git("diff", "-U0", "--no-prefix", `${commit}^`, commit).toString())
    .filter(({ oldFileName }) => grammarOf(oldFileName ?? ""))
    .flatMap(({ oldFileName: path, hunks }) =>
      hunks.map(({ oldStart, oldLines }) => ({
        path,
        from: oldStart - 1 - Number(oldLines === 0),
        to: oldStart - 1 + oldLines,
      })),
    );
  return { files: Texts.of(new Map(files)), changed };
}

const rows = [];
for (const fix of fixes) {
  const { files, changed } = before(fix);
  const isMended = (piece) =>
    piece.kind !== "import" &&
    changed.some(
      ({ path, from, to }) => path === piece.path && piece.start <= from && Math.min(to, from + 2) <= piece.end,
    );
  const placeWith = async (likeness) => {
    const { scores } = await survey(files, ROOM_BYTES, { text: fix.request, asked: fix.request, likeness });
    return highest(scores).findIndex(([piece]) => isMended(piece)) + 1 || Number.POSITIVE_INFINITY;
  };
  const fused = likeness && { fused: await placeWith(likeness) };
  rows.push({ fix: `${fix.repository}@${fix.commit.slice(0, 7)}`, words: await placeWith(undefined), ...fused });
}
console.table(rows);
for (const way of likeness ? ["words", "fused"] : ["words"]) {
  console.log(
    `${way}: among the first ${FIRST} in ${rows.filter((row) => row[way] <= FIRST).length} of ${rows.length}`,
  );
}
