import { baseName, versionedName } from "../../files/names.ts";
import { block, code, lines, some } from "../../text/markdown.ts";
import { byNames, type Directions, directionsFor } from "../../verify/directions.ts";
import { currentEvidence, type Head } from "../head.ts";
import { entryOf, pathsOf, programFiles } from "../tree.ts";

const ON_WINDOWS: [RegExp, string][] = [
  [/^python3 /, "`py` for `python3`"],
  [/\.venv\/bin\//, "`.venv\\Scripts\\` for `.venv/bin/`"],
];

/** How to run the current version, as a loose file or from its zip. */
export function howToRun(head: Head, from: "file" | "zip"): string | undefined {
  const { version } = head;
  if (!version) return undefined;
  const paths = pathsOf(programFiles(head));
  // Its owners know how existing work is run.
  if (head.existingWork && (from === "zip" || paths.length > 1)) return undefined;
  const entry = entryOf(head);
  const whole = version.directions ?? directionsFor(entry, byNames(paths));
  const name = versionedName(baseName(entry), version.number);
  const alone = from === "file" && paths.length === 1 ? directionsFor(name, byNames([name])) : undefined;
  // A framework's own command needs the true name.
  const isPlain = whole?.start === directionsFor(entry, byNames(paths))?.start;
  const loose =
    alone && whole && isPlain ? { ...whole, prepare: alone.prepare, start: alone.start, page: alone.page } : undefined;
  const directions = loose ?? whole;
  if (!directions?.start && !directions?.page) return undefined;
  const commands = commandsOf(directions, head.plan?.example);
  const windows = ON_WINDOWS.flatMap(([typed, instead]) =>
    commands.some((command) => typed.test(command)) ? instead : [],
  );
  // The terminal unpacks a zip itself, and so does `run --out`.
  const unpack = head.thread.platform === "terminal" ? "In its folder, " : "Unzip it, and ";
  const opening = loose ? "" : paths.length === 1 && from === "file" ? `Save it as ${code(entry)}, and ` : unpack;
  const remarks = [
    commands.length > 0 && directions.page && `Then open ${code(directions.page)} in a browser.`,
    directions.serves && "Then open the address that it listens on.",
    from === "zip" && oneFileOf(head),
    directions.variables.length > 0 && `It reads ${some(directions.variables, 10)} from the environment.`,
    (from === "zip" || commands.length > 1) && windows.length > 0 && `On Windows, type ${windows.join(", and ")}.`,
  ];
  const [lead, rest] = [leadOf(commands, directions, opening), remarks.filter(Boolean).join(" ")];
  return commands.length > 1 ? lines(lead, rest) : `${lead} ${rest}`.trim();
}

function commandsOf({ prepare, start, serves }: Directions, example = ""): string[] {
  const args = serves ? "" : example;
  return [...prepare, ...(start ? [args ? `${start} ${args}` : start.replace(/ --$/, "")] : [])];
}

function leadOf(commands: string[], { page = "" }: Directions, opening: string): string {
  const [only, another] = commands;
  if (!only) return `${opening ? `${opening}open` : "Open"} ${code(page)} in a browser.`;
  if (!another) return `${opening ? `${opening}run` : "Run it with"} ${code(only)}.`;
  return lines(opening ? `${opening}run:` : "Run it with:", block(commands.join("\n")));
}

function oneFileOf(head: Head): string | undefined {
  const file = currentEvidence(head)?.outputs.find(({ path }) => path === `${head.name}.html`);
  return file && `Or just open ${code(versionedName(file.path, head.version?.number ?? 0))}, which holds it all.`;
}
