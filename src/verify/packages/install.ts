import { join } from "node:path";
import type { Files } from "../../files/files.ts";
import { cached } from "../../sandbox/cache.ts";
import { Impasse, type Language } from "../language.ts";
import { ManifestProblem, type Order, Unavailable, type Wants } from "./ecosystem.ts";

export interface InstallOptions extends Wants {
  /** Whose packages to fetch. */
  languages: readonly Language[];
  /** Names that a manager has approved, as `needsApproval` gave them. */
  allowed: readonly string[];
}

export type Installation =
  /** Folders for a job's `lend`: PYTHON_PACKAGES, NODE_PACKAGES, GO_MODULES and CARGO_PACKAGES, each if needed. */
  | { kind: "ready"; lend: Record<string, string> }
  | { kind: "needsApproval"; packages: string[] }
  /** With no `remedy`, it goes back to the Coder. */
  | { kind: "failed"; problem: string; remedy?: string }
  /** Not the Coder's fault. */
  | { kind: "unavailable"; advice: string };

const ecosystemsOf = (languages: readonly Language[]) =>
  Promise.all([...new Set(languages.flatMap(({ packages }) => packages ?? []))].map((load) => load()));

async function install(options: InstallOptions, signal: AbortSignal): Promise<Installation> {
  const orders: Order[] = [];
  for (const ecosystem of await ecosystemsOf(options.languages)) {
    const order = await ecosystem.order(options, signal);
    if (order) orders.push(order);
  }
  const answered = [...options.allowed, ...options.refused];
  const waiting = orders.flatMap((order) => order.unfamiliar).filter((name) => !answered.includes(name));
  if (waiting.length > 0) return { kind: "needsApproval", packages: [...new Set(waiting)].sort() };
  const lend: Record<string, string> = {};
  for (const { lendAs, key, fetch } of orders) {
    lend[lendAs] = await cached(join(options.cacheDir, "packages"), [lendAs, key], (folder) => fetch(folder, signal));
  }
  return { kind: "ready", lend };
}

/** Fetches what a project's manifests name, running none of its code nor the packages'. */
export async function installPackages(options: InstallOptions, signal: AbortSignal): Promise<Installation> {
  try {
    return await install(options, signal);
  } catch (error) {
    if (error instanceof Impasse) return { kind: "failed", problem: error.message, remedy: error.remedy };
    if (error instanceof ManifestProblem) return { kind: "failed", problem: error.message };
    if (error instanceof Unavailable) return { kind: "unavailable", advice: error.message };
    throw error;
  }
}

/** The lock files that change. What keeps one from following its manifest shows when the packages are installed. */
export async function relock(wants: Wants, languages: readonly Language[], signal: AbortSignal): Promise<Files> {
  const changed = new Map<string, Uint8Array>();
  for (const ecosystem of await ecosystemsOf(languages)) {
    try {
      for (const [path, bytes] of (await ecosystem.relock?.(wants, signal)) ?? []) changed.set(path, bytes);
    } catch (error) {
      if (![Impasse, ManifestProblem, Unavailable].some((kind) => error instanceof kind)) throw error;
    }
  }
  return changed;
}
