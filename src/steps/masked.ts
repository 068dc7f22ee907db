import { pace } from "../pace.ts";
import type { Veil } from "../secrets/veil.ts";
import type { Program } from "../verify/verifier.ts";

/** Files and variables with stand-ins for their secrets, for a run whose output cannot be searched for them. */
export async function masked(
  { files, env = {} }: Pick<Program, "files" | "env">,
  veil: Veil,
): Promise<Required<Pick<Program, "files" | "env">>> {
  const hidden: [string, string][] = [];
  for (const path of veil.isEmpty ? [] : files.paths) {
    const text = files.text(path);
    const shown = text && veil.hide(text, path);
    if (shown && shown !== text) hidden.push([path, shown]);
    await pace();
  }
  const values = Object.entries(env).map(([name, value]) => [
    name,
    veil.hide(`${name}="${value}"`).slice(name.length + 2, -1),
  ]);
  return { files: files.with(hidden), env: Object.fromEntries(values) };
}
