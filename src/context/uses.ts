import type { Focus } from "./focus.ts";
import { definitionTerm, nameTerm } from "./sketch.ts";
import type { Texts } from "./texts.ts";
import { identifiersIn } from "./words.ts";

/** Where a name occurs. */
export interface Uses {
  name: string;
  /** By path. Lines count from 0. */
  lines: Map<string, number[]>;
  /** How many more files may hold it. */
  unopened: number;
}

const MOST_NAMES = 12;
const MOST_OPENED = 400;
const MOST_BYTES = 16_000_000;
/** A plain word that is in more files than this is not about one thing. */
const PLAIN_WORD_FILES = 8;

/** Every line that holds a name which was asked for, or which the request or the plan spells out. */
export function findUses(files: Texts, focus: Focus): Uses[] {
  const wished = (focus.wanted ?? []).filter((wish) => identifiersIn(wish).has(wish) && !files.has(wish));
  // A failure is full of names, and its frames say better where to look.
  const asked = focus.asked ?? (focus.frames?.length ? "" : focus.text);
  const left = { files: MOST_OPENED, bytes: MOST_BYTES };
  const all: Uses[] = [];
  for (const name of new Set([...wished, ...exactNames(files, asked)].map((each) => each.replace(/^_(?=[^_])/, "")))) {
    if (all.length === MOST_NAMES || left.files <= 0 || left.bytes <= 0) break;
    const uses: Uses = { name, lines: new Map(), unopened: 0 };
    // A private field that backs a name goes with it.
    const use = new RegExp(`(?<![\\p{L}\\p{N}_$])_{0,9}${name.replaceAll("$", "\\$")}(?![\\p{L}\\p{N}_$])`, "u");
    for (const path of files.holders(nameTerm(name))) {
      if (left.files-- <= 0 || left.bytes <= 0) {
        uses.unopened++;
        continue;
      }
      left.bytes -= files.sizeOf(path);
      const lines = files.get(path)?.split("\n") ?? [];
      const found = lines.flatMap((line, index) => (line.includes(name) && use.test(line) ? [index] : []));
      if (found.length > 0) uses.lines.set(path, found);
    }
    if (uses.lines.size > 0) all.push(uses);
  }
  return all;
}

/** The identifiers in a text that are written as only code is, or that are marked as code and rare. */
function exactNames(files: Texts, text: string): string[] {
  const prose = text.replace(/(?<![\w./-])[\w./-]+\.(?:py|[cm]?[jt]sx?|go|rs|java|md|json|toml)\b/g, "");
  const marked = identifiersIn((prose.match(/`[^`\n]*`|\b\w+\(/g) ?? []).join(" "));
  const isExact = (name: string) => {
    if (/^__|^.{1,2}$/.test(name)) return false;
    if (/_|^\p{Ll}.*\p{Lu}/u.test(name)) return true;
    // `ProgressBar` is a name, and `GitHub` is not.
    if (/\p{Ll}\p{Lu}/u.test(name)) return marked.has(name) || files.holders(definitionTerm(name)).length > 0;
    return marked.has(name) && files.holders(nameTerm(name)).length <= PLAIN_WORD_FILES;
  };
  return [...identifiersIn(prose)].filter(isExact);
}

/** One line for each name, within `room` bytes in all. The first names have the first call on it. */
export function listUses(all: Uses[], room: number): string {
  let text = "";
  for (const [index, { name, lines, unopened }] of all.entries()) {
    const share = (room - Buffer.byteLength(text)) * (index === all.length - 1 ? 1 : 0.7);
    const lineFor = (places: string[]) => {
      const more = lines.size - places.length + unopened;
      const rest = more > 0 ? [`${unopened > 0 ? "up to " : ""}${more} more files`] : [];
      return `Lines with \`${name}\`: ${[...places, ...rest].join("; ")}\n`;
    };
    let spare = share - Buffer.byteLength(lineFor([]));
    const places = [...lines]
      .map(([path, found]) => `${path}:${numbers(found)}`)
      .filter((place) => {
        spare -= Buffer.byteLength(`${place}; `);
        return spare >= 0;
      });
    if (places.length > 0) text += lineFor(places);
  }
  return text;
}

function numbers(lines: number[], most = 40): string {
  const shown = lines.slice(0, most).map((line) => line + 1);
  return shown.join(",") + (lines.length > most ? ` and ${lines.length - most} more` : "");
}
