import { relative } from "node:path";
import { type Button, SPEAKER_NAMES, type Speaker } from "../../src/chat/platform.ts";
import { harmless, type Row, rowsOf } from "./markup.ts";
import type { Screen, Style } from "./screen.ts";
import type { Shown, View } from "./view.ts";

const COLOURS: Record<Speaker, Extract<Style, string>> = {
  bot: "white",
  planner: "blue",
  coder: "green",
  tester: "yellow",
  reviewer: "magenta",
};

const BUTTON_GAP = "   ";

/** A draft's last line says what is happening. */
const PROGRESS = /\n{0,9}^_(.*)_$(?![\s\S])/m;

/** A terminal cannot edit what has scrolled by, so of each update it prints only the rows that are new. */
export function textView(screen: Screen, { unattended = false } = {}): View {
  const printed = new Map<string, string[]>();
  let lastHandle: string | undefined;

  return (shown) => {
    const { handle, draft, from } = shown;
    const [progressLine = "", progress = ""] = (draft && PROGRESS.exec(shown.text)) || [];
    const text = shown.text.slice(0, shown.text.length - progressLine.length);
    const all = rowsOf(from === "bot" ? text.replace(/`!(?!aside)/g, "`/") : text, screen);
    const rows = unattended && from === "bot" ? all.filter(({ isHint }) => !isHint) : all;
    const settled = draft ? settledRows(rows, from, progress) : rows;
    const before = printed.get(handle) ?? [];
    const fresh = unprinted(settled, before, handle === lastHandle);
    // A loop's new heading follows from the lines that came with it.
    if (draft && from === "bot" && before.length > 0 && fresh[0] === settled[0]) fresh.push(...fresh.splice(0, 1));
    if (draft) printed.set(handle, [...before, ...fresh.map((row) => row.gist)]);
    else printed.delete(handle);

    const lines = [...fresh.map((row) => row.painted), ...(draft ? [] : footer(shown, screen, unattended))];
    if (lines.length > 0) {
      const heading = handle === lastHandle ? [] : ["", screen.paint(["bold", COLOURS[from]], SPEAKER_NAMES[from])];
      screen.print([...heading, ...lines]);
      lastHandle = handle;
    }
    screen.status(harmless(progress));
  };
}

/** The rows of a draft that the final message will begin with. */
function settledRows(rows: Row[], from: Speaker, progress: string): Row[] {
  // A review begins with its verdict, which is known only at the end.
  if (from === "reviewer") return [];
  const lastMayGrow = from !== "bot" && !progress.startsWith("writing ");
  return lastMayGrow ? rows.slice(0, -1) : rows;
}

/** The rows that have not been printed, with a blank one wherever the text has one before them. */
function unprinted(rows: Row[], printed: string[], continues: boolean): Row[] {
  const left = printed.filter(Boolean);
  const fresh: Row[] = [];
  for (const [index, row] of rows.entries()) {
    const at = left.indexOf(row.gist);
    if (at >= 0) left.splice(at, 1);
    if (at >= 0 || row.gist === "") continue;
    const previous = rows[index - 1];
    if (previous?.gist === "" && (fresh.length > 0 || continues)) fresh.push(previous);
    fresh.push(row);
  }
  return fresh;
}

function footer({ files, buttons }: Shown, screen: Screen, unattended: boolean): string[] {
  const nearby = (path: string) => (relative(".", path).startsWith("..") ? path : relative(".", path));
  const link = (path: string) => screen.paint("underline", harmless(nearby(path)));
  return [
    ...files.flatMap(({ path, folder }) => [`📎 ${link(path)}`, ...(folder ? [`📂 ${link(folder)}`] : [])]),
    ...(buttons.length > 0 && !unattended ? ["", ...buttonRows(buttons, screen)] : []),
  ];
}

/** As many to a row as fit whole. */
function buttonRows(buttons: Button[], screen: Screen): string[] {
  const rows: string[][] = [];
  let room = 0;
  for (const [index, button] of buttons.entries()) {
    const [key, label] = [`/${index + 1}`, harmless(button.label)];
    const width = key.length + 1 + label.length;
    if (width > room) {
      rows.push([]);
      room = screen.width();
    }
    rows.at(-1)?.push(`${screen.paint("cyan", key)} ${label}`);
    room -= width + BUTTON_GAP.length;
  }
  return rows.map((row) => row.join(BUTTON_GAP));
}
