import { clip } from "../context/clip.ts";
import { Refusal } from "../errors.ts";
import type { Files } from "../files/files.ts";
import { isLfsPointer, whyUnreadable } from "../files/unreadable.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { code } from "../text/markdown.ts";
import { estimateTokens } from "../text/tokens.ts";
import { profileTables } from "./profile.ts";
import type { Recipe } from "./recipe.ts";
import { runScript, type ScriptHost } from "./script.ts";
import { isTable } from "./tables.ts";

export interface Preparation {
  /** Markdown for the personas and the thread; empty when there was nothing to prepare. */
  brief: string;
  /** To add to the project. */
  files: Map<string, Uint8Array>;
}

/** Where prepared files go. Tables there are never taken for uploads, so a project can be prepared again. */
const FOLDER = "prepared";
const PROFILE_TOKENS = 1_500;
const SCRIPT_TOKENS = 1_000;
const SHORTEST_SECTION_TOKENS = 150;

/** Profiles the tables and runs the recipe's scripts. No model is called. */
export async function prepare(
  recipe: Recipe,
  files: Files,
  { sandbox, advice, cacheDir }: { sandbox?: Sandbox; advice?: string; cacheDir: string },
  signal: AbortSignal,
): Promise<Preparation> {
  const uploads = [...files].filter(([path]) => isTable(path) && !path.startsWith(`${FOLDER}/`));
  const pointers = uploads.filter(([, bytes]) => isLfsPointer(bytes));
  const [pointer] = pointers;
  if (recipe.needsTable && pointer) throw new Refusal(`${code(pointer[0])} ${whyUnreadable(pointer[1])?.reason}`);
  const tables = new Map(uploads.filter((table) => !pointers.includes(table)).sort(([a], [b]) => (a < b ? -1 : 1)));
  if (recipe.needsTable && tables.size === 0) {
    throw new Refusal(`The ${recipe.name} recipe works on a table. Attach a .csv, .tsv or .xlsx file.`);
  }
  if (!sandbox) return withoutSandbox(recipe, tables, advice);

  const host = { sandbox, cacheDir, signal };
  const prepared = await (recipe.needsTable ? cleanTables(tables, host) : describeTables(tables, host));
  const inputs = { SETTINGS: recipe.settings, TABLES: [...prepared.files.keys()].sort() };
  const printed: string[] = [];
  for (const script of recipe.scripts) {
    // What an earlier preparation wrote is withheld, since a file written again unchanged would not count as written.
    const originals = [...files].filter(([path]) => !path.startsWith(`${FOLDER}/`));
    const output = await runScript(script, new Map([...originals, ...prepared.files]), inputs, host);
    printed.push(output.printed, output.lacking ?? "");
    for (const [path, bytes] of output.written) prepared.files.set(path, bytes);
  }
  return { brief: `${prepared.brief}\n\n${joinWithin(printed, SCRIPT_TOKENS)}`.trim(), files: prepared.files };
}

function withoutSandbox(recipe: Recipe, tables: Files, advice = ""): Preparation {
  if (recipe.needsTable || recipe.scripts.length > 0) {
    throw new Refusal(`The ${recipe.name} recipe prepares its files in the sandbox, and there is none. ${advice}`);
  }
  const lines = [...tables.keys()].map((path) => `The table \`${path}\` was not profiled: there is no sandbox.`);
  return { brief: joinWithin(lines, PROFILE_TOKENS), files: new Map() };
}

async function cleanTables(tables: Files, host: ScriptHost): Promise<Preparation> {
  const { profiles, problems, copies } = await profileTables(tables, FOLDER, host);
  if (problems.length > 0) throw new Refusal(joinWithin(problems, SCRIPT_TOKENS));
  return { brief: joinWithin(profiles, PROFILE_TOKENS), files: new Map(copies) };
}

/** A program may well be meant to read an untidy table, so nothing here is a reason to refuse. */
async function describeTables(tables: Files, host: ScriptHost): Promise<Preparation> {
  if (tables.size === 0) return { brief: "", files: new Map() };
  const sections = await profileTables(tables, undefined, host).then(
    ({ profiles, problems }) => [...profiles, ...problems],
    (error) => {
      if (!(error instanceof Refusal) || host.signal.aborted) throw error;
      return [`The tables were not profiled. ${error.message}`];
    },
  );
  return { brief: joinWithin(sections, PROFILE_TOKENS), files: new Map() };
}

/** Shortens the longest sections first, so that one wide table does not crowd out the others. */
function joinWithin(sections: string[], tokens: number): string {
  const join = (each: number) => sections.flatMap((section) => (section ? [clip(section, each)] : [])).join("\n\n");
  let each = tokens;
  while (each > SHORTEST_SECTION_TOKENS && estimateTokens(join(each)) > tokens) each *= 0.9;
  return clip(join(each), tokens);
}
