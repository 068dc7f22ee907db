import { Refusal } from "../errors.ts";
import { LIMITS } from "../files/limits.ts";
import { pace } from "../pace.ts";
import { figure } from "../text/markdown.ts";
import { GITIGNORE, IgnoreRules } from "./ignored.ts";
import { type Found, limitChecker, type OfferedFile } from "./intake.ts";
import { parentOf } from "./paths.ts";
import { MARKERS, type Tracked, whyUnwanted } from "./unwanted.ts";

export const IGNORED = `in ${GITIGNORE}`;

/** Every pattern is tried on every name, so no limit on either bounds the time well enough. */
const LONGEST_MS = 120_000;

/** Passes over what is unwanted or ignored in a flat list of files, such as a zip's, and reads none of that. */
export async function sift(entries: OfferedFile[], tracked: Tracked, { gitignore = !tracked } = {}): Promise<Found> {
  const byPath = new Map(entries.map((entry) => [entry.path, entry]));
  const leftOut = new Set<string>();
  const countRead = limitChecker();
  const giveUpAt = Date.now() + LONGEST_MS;
  /** Undefined for a folder that is left out. */
  const folders = new Map<string, IgnoreRules | undefined>([["", withOwnPatterns("", new IgnoreRules())]]);

  async function keeps(path: string, slash: "/" | "", rules: IgnoreRules): Promise<boolean> {
    await pace();
    if (Date.now() > giveUpAt) throw new Refusal(`The patterns of ${GITIGNORE} take too long to apply. Simplify them.`);
    const marked = [...MARKERS].find(([marker]) => byPath.has(`${path}/${marker}`))?.[1];
    const isIgnored = () => !`/${path}${slash}`.endsWith(`/${GITIGNORE}`) && rules.ignores(path + slash);
    const reason = whyUnwanted(path, tracked, marked) ?? (isIgnored() ? IGNORED : undefined);
    if (reason) leftOut.add(`${path} (${reason})`);
    return !reason;
  }

  function withOwnPatterns(folder: string, above: IgnoreRules): IgnoreRules {
    const own = gitignore && byPath.get(folder + GITIGNORE);
    if (!own || own.mode === "link") return above;
    countRead(own);
    return above.with(folder, own.read());
  }

  async function rulesIn(folder: string): Promise<IgnoreRules | undefined> {
    if (folders.has(folder)) return folders.get(folder);
    const above = await rulesIn(parentOf(folder));
    if (!above) return undefined;
    if (folders.size > LIMITS.zipEntries) {
      throw new Refusal(`That is more than ${figure(LIMITS.zipEntries)} folders. Send only what the work needs.`);
    }
    folders.set(folder, (await keeps(folder, "/", above)) ? withOwnPatterns(`${folder}/`, above) : undefined);
    return folders.get(folder);
  }

  const wanted: OfferedFile[] = [];
  for (const entry of entries) {
    const rules = await rulesIn(parentOf(entry.path));
    await pace();
    if (rules && (await keeps(entry.path, "", rules))) wanted.push({ ...entry, tracked });
  }
  return { entries: wanted, leftOut: [...leftOut] };
}
