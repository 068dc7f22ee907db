import type { Outcome } from "../project/outcome.ts";
import { programFiles } from "../project/tree.ts";
import { isTable } from "../recipes/tables.ts";
import type { StepContext } from "./context.ts";

export async function prepare(context: StepContext): Promise<Outcome> {
  const { head, contents, signal } = context;
  const recipe = await context.recipe(head.recipe);
  const needed = programFiles(head).filter(
    ({ path, mode }) => mode !== "link" && (head.recipe !== "program" || isTable(path)),
  );
  const { brief, files } = await context.prepare(recipe, await contents.read(needed), signal);
  return { kind: "prepared", brief: context.veil.hide(brief), files: await contents.saveAll(files, "manager") };
}
