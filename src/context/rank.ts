import type { Focus } from "./focus.ts";
import { Graph } from "./graph.ts";
import { namedPaths, pathFinder, readWish, tracedPlaces } from "./places.ts";
import { addScore, addShares, type Scores, sum } from "./scores.ts";
import { search } from "./search.ts";
import type { Piece, Source } from "./source.ts";
import { compoundsIn, identifiersIn, plainName, stemOf } from "./words.ts";

/** How much of the relevance each kind of evidence hands out. */
const WEIGHT = { frames: 4, wanted: 2, names: 2, paths: 1, words: 1, meaning: 1 };

/** How much each piece matters to the turn. Pieces that nothing points to are absent. */
export function rank(sources: Source[], focus: Focus, nearest: Scores = new Map()): Scores {
  const pieces = sources.flatMap((source) => source.pieces);
  const graph = new Graph(pieces);
  const seeds: Scores = new Map();
  const traced = tracedPieces(sources, focus);
  addShares(seeds, evenly(traced), WEIGHT.frames);
  addShares(seeds, evenly((focus.wanted ?? []).flatMap((wish) => wantedPieces(sources, wish))), WEIGHT.wanted);
  const named = namedPieces(graph, pieces, focus.text);
  // A few chance matches must not weigh as much as one certain name.
  addShares(seeds, named, WEIGHT.names * Math.min(1, Math.max(0, ...named.values()) + sum(named.values()) / 10));
  addShares(seeds, evenly(namedSources(sources, focus.text).flatMap((source) => source.pieces)), WEIGHT.paths);
  addShares(seeds, search(pieces, focus.text), WEIGHT.words);
  addShares(seeds, nearest, WEIGHT.meaning);
  return favourSuspects(graph.spread(seeds), traced);
}

/** When tests fail, the fault is likeliest in the module that they test, and least likely in tests that pass. */
function favourSuspects(scores: Scores, traced: Piece[]): Scores {
  if (traced.length === 0) return scores;
  const passedThrough = new Set(traced.map(stemOf));
  const tests = traced.filter(isTest);
  const tested = tests.length > 0 ? new Set(tests.map(stemOf)) : passedThrough;
  const factor = (piece: Piece) => {
    if (isTest(piece)) return tests.includes(piece) ? 1 : 0.05;
    if (tested.has(stemOf(piece))) return 1;
    if (traced.includes(piece)) return 0.6;
    return passedThrough.has(stemOf(piece)) ? 0.3 : 0.15;
  };
  return new Map([...scores].map(([piece, score]) => [piece, score * factor(piece)]));
}

/** The pieces that hold a frame of a trace, or a line that the text points at. */
export function tracedPieces(sources: Source[], focus: Focus): Piece[] {
  return tracedPlaces(focus).flatMap(({ path, line }) =>
    sourcesAt(sources, path).flatMap(({ pieces }) => pieces.filter(({ start, end }) => start <= line && line < end)),
  );
}

/** The pieces of `path`, `path:FROM-TO`, `path::name`, `path::Class.method` or a bare name. */
export function wantedPieces(sources: Source[], wish: string): Piece[] {
  const { path, name: dotted, lines } = readWish(wish);
  const files = sourcesAt(sources, path);
  const pieces = (files.length > 0 || lines ? files : sources).flatMap((source) => source.pieces);
  if (lines) return pieces.filter(({ start, end }) => start < lines.end && lines.start < end);
  if (files.length > 0 && dotted === undefined) return pieces;
  const [name, owner] = [...identifiersIn(dotted ?? path)].reverse();
  if (name === undefined) return [];
  const named = pieces.filter((piece) => piece.name === name || piece.owner === name);
  const owned = named.filter((piece) => piece.owner === owner);
  return owner !== undefined && owned.length > 0 ? owned : named;
}

export function sourcesAt(sources: Source[], path: string): Source[] {
  const paths = pathFinder(sources.map((source) => source.path))(path);
  return sources.filter((source) => paths.includes(source.path));
}

function namedSources(sources: Source[], text: string): Source[] {
  return namedPaths(text).flatMap((path) => sourcesAt(sources, path));
}

function namedPieces(graph: Graph, pieces: Piece[], text: string): Scores {
  const scores: Scores = new Map();
  const called = new Set(text.match(/\b\w+(?=[(`])/g));
  for (const name of identifiersIn(text)) {
    const definitions = graph.definitionsOf(name);
    // A plain word may be a name only by chance.
    const certainty = called.has(name) || /_|.\p{Lu}/u.test(name) ? 1 : 0.2;
    for (const piece of definitions) addScore(scores, piece, certainty / definitions.length);
  }
  // People write "progress bar" for `ProgressBar`, and may mean any part of it.
  const compounds = compoundsIn(text);
  const spelled = new Set([...compounds, ...[...identifiersIn(text)].map(plainName)]);
  const isSpelled = (name = "") => spelled.has(plainName(name)) && /[^_]_[^_]|\p{Ll}\p{Lu}/u.test(name);
  const meant = pieces.filter(({ name = "", owner }) => compounds.has(plainName(name)) || isSpelled(owner));
  for (const piece of meant) addScore(scores, piece, 1 / Math.sqrt(meant.length));
  return scores;
}

function isTest({ name = "" }: Piece): boolean {
  return /^test/i.test(name);
}

function evenly(pieces: Piece[]): Scores {
  return new Map(pieces.map((piece) => [piece, 1]));
}
