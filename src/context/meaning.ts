import { shorten } from "../text/markdown.ts";
import { isTestFile } from "../verify/conventions.ts";
import type { Focus } from "./focus.ts";
import { highest, type Scores } from "./scores.ts";
import type { Piece, Source } from "./source.ts";

/** Small embedding models read little more, and these bound what a first prompt costs. */
const MOST = { pieces: 2_000, pieceChars: 700, queryChars: 700 };
const RESULTS = 20;
/** Scores are by rank, since each model spreads its similarities differently. */
const RANK_OFFSET = 2;

const gistOf = ({ path, owner = "", text }: Piece) =>
  shorten(`${path} ${owner}\n${text.slice(0, 3 * MOST.pieceChars).replace(/\s+/g, " ")}`, MOST.pieceChars);

/** Where there are too many, the program's own code comes first. */
const lateness = ({ path, kind }: Piece) => (kind === "text" ? 2 : Number(isTestFile(path)));

/** The pieces that are nearest to the focus in meaning. `sources` has the likeliest first. */
export async function nearest(sources: Source[], { text, likeness }: Focus): Promise<Scores> {
  if (!likeness || !text.trim()) return new Map();
  const all = sources.flatMap((source) => source.pieces).filter(({ kind }) => kind !== "import");
  const pieces = all.toSorted((a, b) => lateness(a) - lateness(b)).slice(0, MOST.pieces);
  const near = await likeness(shorten(text, MOST.queryChars), pieces.map(gistOf));
  const scores: Scores = new Map(near && pieces.map((piece, index) => [piece, near[index] ?? 0]));
  return new Map(highest(scores, RESULTS).map(([piece], rank) => [piece, 1 / (rank + RANK_OFFSET)]));
}
