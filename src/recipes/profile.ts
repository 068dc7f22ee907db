import { z } from "zod";
import { assetPath } from "../assets.ts";
import type { Files } from "../files/files.ts";
import { runScript, type ScriptHost } from "./script.ts";

const readingSchema = z.union([
  z.object({ source: z.string(), profile: z.string() }),
  z.object({ source: z.string(), problem: z.string(), minor: z.boolean() }),
]);

export interface Profiles {
  /** Markdown, one for each table or sheet. */
  profiles: string[];
  /** A sentence for each file that could not be read. */
  problems: string[];

  copies: Files;
}

/** Profiles the tables in the sandbox. Given a `folder`, also writes a clean CSV of each there. */
export async function profileTables(tables: Files, folder: string | undefined, host: ScriptHost): Promise<Profiles> {
  const files = [...tables.keys()];
  const requirements = files.some((path) => /\.xlsx$/i.test(path)) ? "openpyxl\n" : undefined;
  const reader = { folder: assetPath("src", "recipes", "reader"), requirements };
  const { printed, written, lacking } = await runScript(reader, tables, { REQUEST: { files, folder } }, host);
  const profiles: string[] = [];
  const problems: string[] = [];
  for (const reading of z.array(readingSchema).parse(JSON.parse(printed))) {
    if ("profile" in reading) profiles.push(reading.profile);
    else (reading.minor ? profiles : problems).push(`${reading.source} cannot be read: ${reading.problem}`);
  }
  return { profiles, problems: lacking && problems.length > 0 ? [...problems, lacking] : problems, copies: written };
}
