import type { Fitted, Focus } from "./focus.ts";
import { listPaths } from "./listing.ts";
import { nearest } from "./meaning.ts";
import { Page } from "./page.ts";
import { readWish } from "./places.ts";
import { rank, sourcesAt, tracedPieces, wantedPieces } from "./rank.ts";
import { type Scores, sum } from "./scores.ts";
import { shortlist } from "./shortlist.ts";
import { type Piece, type Source, type Span, stretches } from "./source.ts";
import type { Texts } from "./texts.ts";
import { findUses, listUses, type Uses } from "./uses.ts";

/** How full the page may be after each round. */
const FILL = { traces: 0.8, uses: 0.6, leanUses: 0.15, mainFiles: 0.6, pieces: 0.9, longShots: 0.3, signatures: 0.97 };
/** Below these shares of the best piece's score, and of all the relevance, a piece and a file are noise. */
const NEGLIGIBLE = { piece: 0.1, file: 0.03 };
/** A project no larger than this many pages is shown as fully as it can be. */
const MODEST_PAGES = 4;
/** Around a use of a name, a piece is shown whole up to this size, and otherwise some lines on each side. */
const AROUND_USE = { chars: 1_000, fewLines: 2, moreLines: 8 };
const USES_SHARE = 0.12;
const NAMES_SHARE = 0.06;
const MAP_SHARE = 0.15;
const LARGEST_PIECE_SHARE = 0.6;
/** Long functions cost more, but also have more room for a fault. */
const SIZE_PENALTY = 0.25;

/** The files that are worth a close look, in path order, and how much each of their pieces matters. */
export async function survey(files: Texts, room: number, focus: Focus) {
  const uses = findUses(files, focus);
  const likeliest = (await shortlist(files, room, focus, uses)).map((each) =>
    cutToSize(each, room * LARGEST_PIECE_SHARE),
  );
  const sources = likeliest.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  return { uses, sources, scores: rank(sources, focus, await nearest(likeliest, focus)) };
}

/** Fits files that do not all fit whole into `room` bytes. */
export async function shrink(files: Texts, room: number, focus: Focus): Promise<Fitted> {
  const { uses, sources, scores } = await survey(files, room, focus);
  const ranked = bestFirst(sources, (source) => relevanceOf(source, scores));
  const [all, first] = [[...files.keys()], new Set(ranked.map(({ path }) => path))];
  const paths = [...first].concat(all.filter((path) => !first.has(path)));
  const isModest =
    sumUpTo(room * MODEST_PAGES, paths, (path) => Math.min(room, files.sizeOf(path))) <= room * MODEST_PAGES;

  const places = listUses(uses, room * USES_SHARE);
  const rest = room - Buffer.byteLength(places);
  const namesBytes = sumUpTo(room, paths, (path) => Buffer.byteLength(path) + 2) + 10;
  const roomForNames = Math.min(namesBytes, Math.max(room * NAMES_SHARE, focus.isLean ? room * MAP_SHARE : 120), rest);
  const page = fill({ ranked, scores, uses, isThorough: isModest || scores.size === 0 }, focus, rest - roomForNames);
  const pathsOf = (isWanted: (source: Source) => boolean) => new Set(sources.filter(isWanted).map(({ path }) => path));
  const [seen, whole] = [pathsOf((source) => page.has(source)), pathsOf((source) => page.isWhole(source))];
  const names = listPaths(
    paths.filter((path) => !seen.has(path)),
    isModest ? rest - page.bytes : roomForNames,
  );
  return {
    text: sources.map((source) => page.textOf(source)).join("") + places + names,
    partial: new Set(all.filter((path) => !whole.has(path)).sort()),
  };
}

/** Stops once the sum is over `most`. */
function sumUpTo(most: number, paths: string[], measure: (path: string) => number): number {
  let total = 0;
  for (const path of paths) {
    total += measure(path);
    if (total > most) break;
  }
  return total;
}

interface Ranking {
  ranked: Source[];
  scores: Scores;
  uses: Uses[];
  /** Whether to fill the page, even with what nothing points to. */
  isThorough: boolean;
}

function fill({ ranked, scores, uses, isThorough }: Ranking, focus: Focus, room: number): Page {
  const page = new Page();
  const sources = new Map(ranked.map((source) => [source.path, source]));
  const show = (pieces: Piece[], limit: number) => {
    for (const piece of bestFirst(pieces, worthOf)) {
      const source = sources.get(piece.path);
      if (source && page.bytes + piece.text.length <= limit) page.add(source, [piece, ...piece.setting], limit);
    }
  };
  const worthOf = (piece: Piece) => (scores.get(piece) ?? 0) / (piece.text.length + 200) ** SIZE_PENALTY;
  const total = sum(scores.values());
  // A file matters when its share of the relevance is no less than the share of the page that it would take.
  const matters = (source: Source) => relevanceOf(source, scores) / total >= source.chars / room;

  const best = [...scores.values()].reduce((a, b) => Math.max(a, b), 0);
  // The fault behind a failing test may lie many calls away, where scores are low.
  const least = isThorough || focus.frames?.length ? 0 : best * NEGLIGIBLE.piece;
  const relevant = ranked.filter((source) => isThorough || relevanceOf(source, scores) >= total * NEGLIGIBLE.file);
  const scored = [...scores].flatMap(([piece, score]) => (score >= least ? [piece] : []));
  const isMostlyScored = ({ pieces, chars }: Source) =>
    least === 0 || sum(pieces.map((piece) => ((scores.get(piece) ?? 0) >= least ? piece.text.length : 0))) > chars / 2;

  for (const wish of focus.wanted ?? []) {
    const { path, lines } = readWish(wish);
    if (lines) for (const source of sourcesAt(ranked, path)) addLines(page, source, lines, room);
    else show(wantedPieces(ranked, wish), room);
  }
  show(tracedPieces(ranked, focus), room * FILL.traces);
  for (const { lines } of uses) addUses(page, ranked, lines, room * (focus.isLean ? FILL.leanUses : FILL.uses));
  for (const source of relevant.filter(matters).filter(isMostlyScored)) page.addWhole(source, room * FILL.mainFiles);
  show(scored, room * FILL.pieces);
  show(
    [...scores.keys()].filter((piece) => (scores.get(piece) ?? 0) >= least * NEGLIGIBLE.piece),
    room * FILL.longShots,
  );
  for (const source of relevant) {
    if (isThorough || least === 0 || source === relevant[0]) addOutline(page, source, room * FILL.signatures);
    else if (page.has(source)) page.add(source, importsOf(source), room * FILL.signatures);
  }
  if (!isThorough && least > 0) return page;
  for (const source of relevant) page.addWhole(source, room);
  show(
    relevant.flatMap((source) => source.pieces),
    room,
  );
  return page;
}

/** These lines, or as many of the first as fit. */
function addLines(page: Page, source: Source, { start, end }: Span, limit: number): void {
  for (let count = Math.min(end, source.lines.length) - start; count > 0; count = Math.floor(count * 0.8)) {
    if (page.add(source, [{ start, end: start + count }], limit)) return;
  }
}

/** First every use with the lines beside it, so that none is crowded out, and then more of the code that they lie in. */
function addUses(page: Page, sources: Source[], lines: Uses["lines"], limit: number): void {
  const places = sources.flatMap((source) =>
    (lines.get(source.path) ?? []).slice(0, 100).map((line) => {
      const piece = source.pieces.find(({ start, end }) => start <= line && line < end);
      return { source, line, piece };
    }),
  );
  const around = (source: Source, line: number, count: number) => ({
    start: Math.max(0, line - count),
    end: Math.min(source.lines.length, line + count + 1),
  });
  for (const { source, line, piece } of places) {
    const setting = piece ? [...piece.setting, ...piece.signature] : [];
    page.add(source, [around(source, line, AROUND_USE.fewLines), ...setting], limit);
  }
  for (const { source, line, piece } of places) {
    if (!piece || piece.kind === "text") continue;
    page.add(
      source,
      [piece.text.length <= AROUND_USE.chars ? piece : around(source, line, AROUND_USE.moreLines)],
      limit,
    );
  }
}

/** Imports and signatures; failing that, the top level's signatures alone. Plain text has its opening instead. */
function addOutline(page: Page, source: Source, limit: number): void {
  const { pieces } = source;
  const opening = pieces.filter((piece, index) => piece.kind === "import" || (piece.kind === "text" && index === 0));
  const full = [...opening, ...pieces.flatMap((piece) => piece.signature)];
  const brief = pieces.flatMap((piece) => (piece.owner || piece.kind === "variable" ? [] : piece.signature));
  const added = [full, brief].some((spans) => spans.length > 0 && page.add(source, spans, limit));
  if (!added) page.addHugeLineNote(source, limit);
}

function importsOf({ pieces }: Source): Piece[] {
  return pieces.filter(({ kind }) => kind === "import");
}

function cutToSize(source: Source, largest: number): Source {
  const pieces = source.pieces.flatMap((piece) => (piece.text.length > largest ? stretches(source, piece) : [piece]));
  return { ...source, pieces };
}

function relevanceOf(source: Source, scores: Scores): number {
  return sum(source.pieces.map((piece) => scores.get(piece) ?? 0));
}

function bestFirst<T>(items: T[], measure: (item: T) => number): T[] {
  const measured = items.map((item) => ({ item, value: measure(item) }));
  return measured.sort((a, b) => b.value - a.value).map(({ item }) => item);
}
