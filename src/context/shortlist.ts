import { pace } from "../pace.ts";
import { grammarOf } from "../syntax/grammars.ts";
import type { Focus } from "./focus.ts";
import { pathFinder, pointedPaths } from "./places.ts";
import { rank } from "./rank.ts";
import { highest, sum } from "./scores.ts";
import { wordsOf } from "./search.ts";
import { definitionTerm, nameTerm, termsIn } from "./sketch.ts";
import { type Source, sourceOf } from "./source.ts";
import type { Texts } from "./texts.ts";
import type { Uses } from "./uses.ts";
import { compoundsIn, stemOfPath, wordsIn } from "./words.ts";

/** How much is parsed for one prompt, unless the window is large enough to show a good part of that. */
const BUDGET = { files: 160, bytes: 1_200_000 };
/** How much of the budget is spent after each round. */
const SPENT = { pointed: 0.6, uses: 0.7, words: 0.7 };
const MOST_TERMS = 300;
const NAMESAKES = 6;
const FOLLOWED_PIECES = 12;

/** The files that are worth a close look, parsed, the likeliest first. No other file is read. */
export async function shortlist(files: Texts, room: number, focus: Focus, uses: Uses[]): Promise<Source[]> {
  const scale = Math.max(1, (room * 4) / BUDGET.bytes);
  const chosen = new Map<string, Source>();
  let bytes = 0;
  // One huge file must not keep all others out.
  const costOf = (path: string) => Math.min(files.sizeOf(path), BUDGET.bytes / 4);
  const take = async (paths: Iterable<string>, share: number) => {
    for (const path of paths) {
      if (Math.max(chosen.size / BUDGET.files, bytes / BUDGET.bytes) >= share * scale) return;
      if (chosen.has(path)) continue;
      bytes += costOf(path);
      const source = await sourceOf(path, files.get(path) ?? "");
      chosen.set(path, source);
      // Ranking needs these words, and cannot pause for other threads.
      for (const piece of source.pieces) {
        wordsOf(piece);
        await pace();
      }
    }
  };
  const all = [...files.keys()];
  if (all.length <= BUDGET.files * scale && sum(all.map(costOf)) <= BUDGET.bytes * scale) {
    await take(all, Number.POSITIVE_INFINITY);
    return [...chosen.values()];
  }

  const spelt = pointedPaths(focus);
  const names = [...new Set(spelt.map((path) => path.slice(path.lastIndexOf("/") + 1)))];
  const find = pathFinder(all.filter((path) => names.some((name) => path.endsWith(name))));
  const pointed = [...new Set(spelt.flatMap((path) => find(path).slice(0, NAMESAKES)))];
  const written = files.only((path) => !files.summaries.get(path)?.bulk);
  await take([...pointed, ...siblingsOf(pointed, written)], SPENT.pointed);
  const wishes = (focus.wanted ?? []).join(" ");
  const similar = byWords(written, `${wishes} ${focus.text}`);
  await take(
    uses.flatMap(({ lines }) => [...lines.keys()]),
    SPENT.uses,
  );
  await take(similar.slice(0, NAMESAKES), 1);
  await take(similar, SPENT.words);
  await take(definersOfCalls(written, [...chosen.values()], focus), 1);
  if (chosen.size === 0) await take(byProminence(written), 1);
  return [...chosen.values()];
}

/** The module of a test, and the tests of a module. */
function siblingsOf(paths: string[], files: Texts): string[] {
  const stems = new Set(paths.map(stemOfPath));
  const parts = [...stems];
  const all = [...files.keys()].filter(
    (path) => parts.some((stem) => path.includes(stem)) && stems.has(stemOfPath(path)),
  );
  return paths.flatMap((path) =>
    all
      .filter((other) => other !== path && stemOfPath(other) === stemOfPath(path))
      .map((other) => ({ other, shared: [...other].findIndex((char, index) => char !== path[index]) }))
      .sort((a, b) => b.shared - a.shared)
      .slice(0, 2)
      .map(({ other }) => other),
  );
}

/** The files that hold the text's rarer words and names, or have them in their paths. */
function byWords(files: Texts, text: string): string[] {
  const compounds = [...compoundsIn(text)].slice(0, MOST_TERMS / 3);
  const terms = [...termsIn(text).slice(0, MOST_TERMS), ...compounds.map(definitionTerm)];
  const scores = new Map<string, number>();
  for (const holders of files.holdersOfEach(terms, files.size / 2)) credit(scores, holders, files.size);
  // A long file holds many words by chance.
  for (const [path, score] of scores) scores.set(path, score / (files.sizeOf(path) + 4_000) ** 0.25);
  const best = [...scores.values()].reduce((a, b) => Math.max(a, b), 0) || 1;
  const named = new Map<string, number>();
  const words = [...wordsIn(text)].filter(({ length }) => length > 3).slice(0, MOST_TERMS / 3);
  // Words are letters alone.
  const anyWord = new RegExp(words.join("|"));
  const paths = [...files.keys()].filter((path) => anyWord.test(path.toLowerCase()));
  const lowered = paths.map((path) => path.toLowerCase());
  for (const word of words) {
    const holders = paths.filter((_, index) => lowered[index]?.includes(word));
    credit(named, holders, files.size);
  }
  const rarest = Math.log(files.size + 1) ** 2;
  for (const [path, score] of named) scores.set(path, (scores.get(path) ?? 0) + (best * score) / rarest / 2);
  return bestOf(scores);
}

/** Where the names are defined that the most relevant code calls, and that no chosen file defines. */
function definersOfCalls(files: Texts, sources: Source[], focus: Focus): string[] {
  const defined = new Set(sources.flatMap(({ pieces }) => pieces.map(({ name }) => name)));
  const calls = highest(rank(sources, focus), FOLLOWED_PIECES).flatMap(
    ([{ text }]) => text.match(/\b\w+(?=\()/g) ?? [],
  );
  const scores = new Map<string, number>();
  const names = [...new Set(calls)].filter((call) => !defined.has(call)).slice(0, MOST_TERMS / 5);
  const found = files.holdersOfEach([...names.map(definitionTerm), ...names.map(nameTerm)], NAMESAKES * 3, grammarOf);
  for (const index of names.keys()) {
    // A method of JavaScript, Go or Java follows no keyword.
    const homes = [found[index], found[names.length + index]].find((paths) => paths?.length) ?? [];
    if (homes.length <= NAMESAKES * 3) credit(scores, homes, files.size);
  }
  return bestOf(scores);
}

/** With nothing to go by: what lies nearest the root, and code before the rest. */
function byProminence(files: Texts): string[] {
  return bestOf(new Map([...files.keys()].map((path) => [path, (grammarOf(path) ? 1.5 : 0) - path.split("/").length])));
}

function credit(scores: Map<string, number>, holders: string[], total: number): void {
  if (holders.length > total / 2) return;
  const rarity = Math.log((total + 1) / holders.length) ** 2;
  for (const path of holders) scores.set(path, (scores.get(path) ?? 0) + rarity);
}

function bestOf(scores: Map<string, number>): string[] {
  return [...scores].sort((a, b) => b[1] - a[1]).map(([path]) => path);
}
