import { isTestFile } from "../verify/conventions.ts";
import type { Focus } from "./focus.ts";
import { highest, type Scores } from "./scores.ts";
import type { Piece, Source } from "./source.ts";

/** These bound what a first prompt costs. A token is at least a byte, so a text fits the 512 of small models. */
const MOST = { pieces: 2_000, bytes: 500 };
const RESULTS = 20;
/** Scores are by rank, since each model spreads its similarities differently. */
const RANK_OFFSET = 2;

const startOf = (text: string) =>
  Buffer.from(text.slice(0, 4 * MOST.bytes).replace(/\s+/g, " ")).toString("utf8", 0, MOST.bytes);
const gistOf = ({ path, owner = "", text }: Piece) => startOf(`${path} ${owner} ${text}`);

/** Where there are too many, the program's own code comes first. */
const lateness = ({ path, kind }: Piece) => (kind === "text" ? 2 : Number(isTestFile(path)));

/** The pieces that are nearest to the focus in meaning. `sources` has the likeliest first. */
export async function nearest(sources: Source[], { text, likeness }: Focus): Promise<Scores> {
  if (!likeness || !text.trim()) return new Map();
  const all = sources.flatMap((source) => source.pieces).filter(({ kind }) => kind !== "import");
  const pieces = all.toSorted((a, b) => lateness(a) - lateness(b)).slice(0, MOST.pieces);
  const near = await likeness(startOf(text), pieces.map(gistOf));
  const scores: Scores = new Map(near && pieces.map((piece, index) => [piece, near[index] ?? 0]));
  return new Map(highest(scores, RESULTS).map(([piece], rank) => [piece, 1 / (rank + RANK_OFFSET)]));
}
