import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { messageOf } from "../../../src/errors.ts";

/** What a line of the results file is about. Work whose key is there is not done again. */
export interface Key {
  /** A `check` says that the task can be scored here. */
  stage: "check" | "screen" | "measure";
  task: string;
  /** Of the task's text, files and tests. */
  digest: string;
  arm?: string;
  /** The options that shape an attempt. */
  setup?: string;
  /** Of Threadsmith, for its arms. */
  build?: string;
}

export interface Result extends Key {
  solved: boolean;
  claimsPass: boolean;
  timedOut: boolean;
  outOfTokens: boolean;
  calls: number;
  /** Calls that the server answered with an error, as it does when a prompt exceeds the window. */
  rejected: number;
  tokens: number;
  seconds: number;
}

const CAUSES = { ENOENT: "its folder does not exist", EISDIR: "it is a folder, not a file" };

const nameOf = ({ stage, task, digest, arm, setup, build }: Key) =>
  JSON.stringify([stage, task, digest, arm, setup, build]);

/** A file of JSON lines, to add to. A last line that a kill or a full disk tore is ended first. */
export function openLines(path: string) {
  try {
    appendFileSync(path, existsSync(path) && ![undefined, 10].includes(readFileSync(path).at(-1)) ? "\n" : "");
  } catch (error) {
    const cause = CAUSES[error.code] ?? messageOf(error);
    throw new Error(`Cannot write to ${path}: ${cause}.`);
  }
  return (line: object) => appendFileSync(path, `${JSON.stringify(line)}\n`);
}

export function openResults(path: string) {
  const append = openLines(path);
  const known = new Map<string, Key>();
  for (const [index, text] of readFileSync(path, "utf8").split("\n").entries()) {
    try {
      const line = text.trim() && JSON.parse(text.trim());
      if (line) known.set(nameOf(line), line);
    } catch {
      console.error(`Line ${index + 1} of ${path} is torn, and is passed over.`);
    }
  }
  return {
    find: <Line extends Key>(key: Key) => known.get(nameOf(key)) as Line | undefined,
    add(line: Key): void {
      append(line);
      known.set(nameOf(line), line);
    },
  };
}
