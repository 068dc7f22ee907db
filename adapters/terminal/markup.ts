import { scanFences } from "../../src/text/fences.ts";
import type { Screen, Style } from "./screen.ts";

/** One line on the screen. `gist` stays the same when a draft's line returns in the final message. */
export interface Row {
  gist: string;
  painted: string;
  /** Of a line in italics, which is how the bot says what to type next. */
  isHint?: boolean;
}

/** Text from models and programs must not steer the terminal. */
export function harmless(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "");
}

/** Markdown as rows. A longer text with the same start gives the same first rows, which lets it stream. */
export function rowsOf(markdown: string, screen: Screen): Row[] {
  return scanFences(harmless(markdown)).flatMap(({ line, role }): Row[] => {
    if (role === "code") return [{ gist: line, painted: `  ${screen.paint(styleOfCode(line), line)}` }];
    if (role !== "prose") return [];
    const plain = line.replace(/^#{1,6} (.*)/, "**$1**").replace(/^_(.*)_$/, "$1");
    const isHint = /^_.*_$/.test(line);
    const paint = inlinePainter(screen, isHint);
    return wrap(plain, screen.width()).map((row) => ({
      gist: row.replace(/^[\s-]+|[*`]/g, "").trim(),
      painted: paint(row),
      isHint,
    }));
  });
}

function styleOfCode(line: string): Style {
  return line.startsWith("+") ? "green" : line.startsWith("-") ? "red" : "dim";
}

/** Bold and code may run on over the rows of one line. */
function inlinePainter(screen: Screen, isHint: boolean): (row: string) => string {
  let [bold, code] = [false, false];
  const paint = (part: string) => {
    if (part === "`") code = !code;
    else if (part === "**" && !code) bold = !bold;
    else return code ? screen.paint("cyan", part) : bold || isHint ? screen.paint(bold ? "bold" : "dim", part) : part;
    return "";
  };
  return (row) =>
    row
      .split(/(`|\*\*)/)
      .map(paint)
      .join("");
}

export function wrap(line: string, width: number): string[] {
  const indent = " ".repeat(Math.min(8, /^\s*(?:[-*] |\d+\. )?/.exec(line)?.[0].length ?? 0));
  const rows: string[] = [];
  let rest = line;
  for (
    let end = rest.lastIndexOf(" ", width);
    rest.length > width && end > indent.length;
    end = rest.lastIndexOf(" ", width)
  ) {
    rows.push(rest.slice(0, end));
    rest = indent + rest.slice(end + 1);
  }
  return [...rows, rest];
}
