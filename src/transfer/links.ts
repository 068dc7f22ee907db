import { type Files, type Modes, toText } from "../files/files.ts";

export const STRAY_LINK = "a link that does not stay inside the project";

/** As many as Linux follows in one path. */
const MAX_HOPS = 40;
const MAX_TARGET = 1_024;
const MAX_STEPS = 256;
const UNUSABLE_TARGET = /^\/|^[a-z]:|[\\\p{Cc}]/iu;

/** The links among these files that lead out of the project or into .git, also by way of other links, or in a circle. */
export function strayLinks(files: Files, modes: Modes): string[] {
  const targets = new Map<string, string>();
  for (const [path, mode] of modes) {
    const bytes = mode === "link" && files.get(path);
    if (bytes) targets.set(path, toText(bytes) ?? "");
  }
  // Some file systems take `A` for `a`, and a link must stay inside on those too.
  const folded = new Map([...targets].map(([path, target]) => [fold(path), target]));
  return [...targets.keys()].filter(
    (link) =>
      !staysInside(link, (path) => targets.get(path)) ||
      !staysInside(link, (path) => targets.get(path) ?? folded.get(fold(path)), { circles: true }),
  );
}

function fold(path: string): string {
  return path.normalize().toLowerCase();
}

function staysInside(link: string, targetOf: (path: string) => string | undefined, { circles = false } = {}): boolean {
  const reached: string[] = [];
  const ahead = link.split("/").reverse();
  let [hops, steps] = [0, 0];
  for (let name = ahead.pop(); name !== undefined; name = ahead.pop()) {
    if (++steps > MAX_STEPS) return circles;
    if (name === "" || name === ".") continue;
    if (fold(name) === ".git") return false;
    if (name === "..") {
      if (reached.pop() === undefined) return false;
      continue;
    }
    const target = targetOf([...reached, name].join("/"));
    if (target === undefined) reached.push(name);
    else if (!target || target.length > MAX_TARGET || UNUSABLE_TARGET.test(target)) return false;
    else if (++hops > MAX_HOPS) return circles;
    else ahead.push(...target.split("/").reverse());
  }
  return true;
}
