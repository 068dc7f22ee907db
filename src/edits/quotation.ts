import { toLines } from "./lines.ts";

/** How many more of each line `after` has than `before`. */
function surplus(before: string, after: string): Map<string, number> {
  const counts = new Map<string, number>();
  for (const line of toLines(after)) counts.set(line, (counts.get(line) ?? 0) + 1);
  for (const line of toLines(before)) counts.set(line, (counts.get(line) ?? 0) - 1);
  return new Map([...counts].filter(([line, count]) => count !== 0 && line.trim()));
}

/** Whether the change from `original` to `quoted` has been made already in `now`, alone or among others. */
export function isMadeAlready(original: string, quoted: string, now: string): boolean {
  const [told, made] = [surplus(original, quoted), surplus(original, now)];
  return quoted === now || (told.size > 0 && [...told].every(([line, count]) => (made.get(line) ?? 0) / count >= 1));
}
