import type { Likeness } from "../../context/focus.ts";
import { messageOf } from "../../errors.ts";
import type { Core } from "../core.ts";
import { hashOf } from "../store/batches.ts";
import { keys } from "../store/keys.ts";

/** Every server takes this many texts at once. */
const BATCH = 96;

/** A byte for each dimension. Only the direction matters, so the largest sets the scale. */
function pack(vector: number[]): string {
  const largest = Math.max(...vector.map(Math.abs)) || 1;
  return Buffer.from(Int8Array.from(vector, (value) => Math.round((value / largest) * 127)).buffer).toString("base64");
}

function cosine(packedA: string, packedB: string): number {
  const [a, b] = [packedA, packedB].map((packed) => new Int8Array(Buffer.from(packed, "base64"))) as [
    Int8Array,
    Int8Array,
  ];
  const dot = (x: Int8Array, y: Int8Array) => x.reduce((sum, value, index) => sum + value * (y[index] ?? 0), 0);
  return dot(a, b) / (Math.sqrt(dot(a, a) * dot(b, b)) || 1);
}

/** The vector index of a project's blocks. Each content is embedded once, and kept with the project. */
export function likenessIn(
  { projects: { records }, log }: Pick<Core, "projects" | "log">,
  project: string,
  { model, embed }: { model: string; embed(texts: string[]): Promise<number[][]> },
): Likeness {
  let hasFailed = false;

  async function vectorsOf(texts: string[]): Promise<string[]> {
    const keyOf = (text: string) => keys.vector(project, hashOf(`${model}\0${text}`));
    const known = await records.getMany(texts.map(keyOf));
    const missing = [...new Set(texts.filter((_, index) => !known[index]))];
    const made = new Map(
      missing.length > 0 ? (await embed(missing)).map((vector, index) => [missing[index] ?? "", pack(vector)]) : [],
    );
    if (made.size > 0) await records.setMany([...made].map(([text, vector]) => [keyOf(text), vector]));
    return texts.map((text, index) => known[index] ?? made.get(text) ?? "");
  }

  return async (query, texts) => {
    if (hasFailed) return undefined;
    try {
      const [all, vectors]: [string[], string[]] = [[query, ...texts], []];
      for (let at = 0; at < all.length; at += BATCH) vectors.push(...(await vectorsOf(all.slice(at, at + BATCH))));
      return vectors.slice(1).map((vector) => cosine(vectors[0] ?? "", vector));
    } catch (error) {
      hasFailed = true;
      log.warn({ project, error: messageOf(error) }, "Embedding failed, so code is ranked without it");
      return undefined;
    }
  };
}
