import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { install } from "../../src/model/install.ts";
import { defaultWeights } from "../../src/model/weights.ts";
import { scratch } from "../support/process.ts";

const PINNED = { address: "hf:a/b/c.gguf#abc", sha256: createHash("sha256").update("sound").digest("hex") };

/** An installation whose runtime, like the real one, names a file by its revision. Every download brings `served`. */
function installation(served) {
  const dir = scratch();
  const weights = join(dir, "weights");
  mkdirSync(weights);
  writeFileSync(
    join(dir, "llama-3.21.1.mjs"),
    `import { statSync, writeFileSync } from "node:fs";
    const pathOf = (address, dir) => dir + "/" + (address.split("#")[1] ?? "main");
    export const resolveModelFile = async (address, { directory }) => statSync(pathOf(address, directory)) && pathOf(address, directory);
    export const createModelDownloader = async ({ modelUri, dirPath }) => ({
      totalSize: 5,
      download: async () => (writeFileSync(pathOf(modelUri, dirPath), "${served}"), pathOf(modelUri, dirPath)),
    });`,
  );
  const said = [];
  const fetch = async () =>
    (await install(PINNED, { dir, announce: (line) => said.push(line.split(" ")[0]) })).modelPath;
  return { weights, said, fetch };
}

test.each([8e9, 16e9])("the weights for %d bytes of memory are pinned", (memory) => {
  expect(defaultWeights(memory)).toMatchObject({
    address: expect.stringMatching(/#[\da-f]{40}$/),
    sha256: expect.stringMatching(/^[\da-f]{64}$/),
  });
});

test("a download is checked once, and fetched again if it has changed since", async () => {
  const { fetch, said } = installation("sound");
  const path = await fetch();
  expect([await fetch(), said]).toEqual([path, ["Downloading", "Checking"]]);
  writeFileSync(path, "damaged");
  expect(readFileSync(await fetch(), "utf8")).toBe("sound");
});

test("a download with another checksum is refused and deleted", async () => {
  const { fetch, weights } = installation("other");
  await expect(fetch()).rejects.toThrow(/do not have the checksum/);
  expect(readdirSync(weights)).toEqual([]);
});

test("the same file from an unpinned download is not fetched again", async () => {
  const { fetch, weights, said } = installation("other");
  writeFileSync(join(weights, "main"), "sound");
  expect([await fetch(), said]).toEqual([join(weights, "main"), ["Checking"]]);
});
