import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { isatty } from "node:tty";
import { inProject, say } from "./shell.mjs";

/** What not to bring up again, one a line. */
const SKIPPED = inProject(".threadsmith", "skipped-packages.txt");

export const skipped = () => (existsSync(SKIPPED) ? readFileSync(SKIPPED, "utf8").split("\n") : []);
export const hasPerson = () => isatty(0) && isatty(2) && !process.env.CI;

/** What goes before a command that needs root. */
export const sudo = () => (process.getuid?.() === 0 ? [] : ["sudo", ...(hasPerson() ? [] : ["--non-interactive"])]);

/** @param {string[]} names */
export function remember(names) {
  mkdirSync(dirname(SKIPPED), { recursive: true });
  writeFileSync(SKIPPED, [...skipped(), ...names].join("\n"));
  say(`To be asked again, delete ${SKIPPED}.`);
}

/** @param {string} question */
export async function agrees(question) {
  const { createInterface } = await import("node:readline/promises");
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  terminal.on("SIGINT", () => process.exit(130));
  const answer = await terminal.question(`${question} [Y/n] `);
  terminal.close();
  return /^(y|yes|)$/i.test(answer.trim());
}
