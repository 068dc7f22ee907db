import { existsSync } from "node:fs";
import { chmod, mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { parse } from "dotenv";
import type { Answers } from "./dialogue.ts";

const textOf = async (path: string) => (existsSync(path) ? new TextDecoder().decode(await readFile(path)) : "");

export async function readEnvFile(path: string): Promise<Answers> {
  return parse(await textOf(path));
}

/** A value that is replaced stays as a comment, since a provider shows a key only once. */
export async function saveEnvFile(path: string, answers: Answers): Promise<void> {
  const text = (await textOf(path)).trimEnd();
  const kept = (text ? text.split("\n") : []).flatMap((line) => {
    const [name = "", value] = Object.entries(parse(line))[0] ?? [];
    if (!Object.hasOwn(answers, name)) return [line];
    return value && value !== answers[name] ? [`# ${line}`] : [];
  });
  const added = Object.entries(answers).flatMap(([name, value]) => (value ? [`${name}=${quoted(value)}`] : []));
  await mkdir(dirname(path), { recursive: true });
  // The mode of writeFile applies only to a new file.
  if (existsSync(path)) await chmod(path, 0o600);
  await writeFile(path, `${[...kept, ...added].join("\n")}\n`, { mode: 0o600 });
}

function quoted(value: string): string {
  if (/^[\w:/.@+-]+$/.test(value)) return value;
  return value.includes("'") ? `"${value}"` : `'${value}'`;
}
