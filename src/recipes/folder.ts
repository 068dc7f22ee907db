import { readdir, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { parse } from "smol-toml";
import { z } from "zod";
import { messageOf, Refusal } from "../errors.ts";
import { PERSONAS, type Recipe, type RecipeSettings } from "./recipe.ts";

const MANIFEST = "recipe.toml";

const manifestSchema = z.strictObject({
  description: z.string().trim().min(1),
  extends: z.string().optional(),
  needs_table: z.boolean().optional(),
  deliverable: z
    .string()
    .regex(/^\w[\w.-]*$/, "must be a plain file name")
    .optional(),
  settings: z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.array(z.string())])).default({}),
});

/** Reads one recipe, on top of the one that `parentNamed` finds for its `extends`. Throws the reason if it is broken. */
export async function readRecipe(folder: string, parentNamed: (name: string) => Promise<Recipe>): Promise<Recipe> {
  const name = basename(folder);
  if (!/^[a-z0-9][a-z0-9_-]{0,39}$/.test(name)) {
    throw new Refusal("Rename its folder: up to 40 lower-case letters, digits, hyphens and underscores.");
  }
  const present = await readdir(folder);
  const read = async (file: string) => (present.includes(file) ? readFile(join(folder, file), "utf8") : undefined);
  const manifest = parseManifest(await read(MANIFEST));
  const parent = manifest.extends === undefined ? undefined : await parentNamed(manifest.extends);
  const scripts = present.includes("prepare.py") ? [{ folder, requirements: await read("requirements.txt") }] : [];
  if (parent) checkSettings(manifest.settings, parent, scripts.length > 0);

  const prompts: Recipe["prompts"] = {};
  for (const persona of PERSONAS) {
    const parts = [parent?.prompts[persona], (await read(`${persona}.md`))?.trim()].filter(Boolean);
    if (parts.length > 0) prompts[persona] = parts.join("\n\n");
  }
  return {
    name,
    description: manifest.description,
    prompts,
    needsTable: manifest.needs_table ?? parent?.needsTable ?? false,
    deliverable: manifest.deliverable ?? parent?.deliverable,
    settings: { ...parent?.settings, ...manifest.settings },
    scripts: [...(parent?.scripts ?? []), ...scripts],
  };
}

function parseManifest(text: string | undefined): z.infer<typeof manifestSchema> {
  if (text === undefined) throw new Refusal(`It has no ${MANIFEST}. Add one with a line description = "...".`);
  try {
    return manifestSchema.parse(parse(text));
  } catch (error) {
    const problems =
      error instanceof z.ZodError
        ? error.issues.map((issue) => [...issue.path, issue.message].join(": "))
        : [messageOf(error).trim()];
    throw new Refusal(`Mend ${MANIFEST}: ${problems.join("; ")}`);
  }
}

/** A misspelt threshold would otherwise leave the default in force, unnoticed. */
function checkSettings(settings: RecipeSettings, parent: Recipe, hasOwnScript: boolean): void {
  const kindOf = (value: unknown) => (Array.isArray(value) ? "list" : typeof value);
  for (const [key, value] of Object.entries(settings)) {
    const inherited = parent.settings[key];
    if (inherited === undefined && !hasOwnScript) {
      const known = Object.keys(parent.settings).join(", ") || "none";
      throw new Refusal(`Nothing reads the setting ${key}. The settings of ${parent.name} are: ${known}.`);
    }
    if (inherited !== undefined && kindOf(inherited) !== kindOf(value)) {
      throw new Refusal(`The setting ${key} must be a ${kindOf(inherited)}, like ${JSON.stringify(inherited)}.`);
    }
  }
}
