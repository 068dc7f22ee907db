import { LRUCache } from "lru-cache";
import { shownText } from "../context/shown.ts";
import { pace } from "../pace.ts";
import { allValues, guessSecrets, looksRandom } from "./guesses.ts";
import { findKeys } from "./keys.ts";
import { type SecretSpan, windowsOf } from "./spans.ts";

export interface Secret {
  value: string;
  /** False for a host or a user's name, which is secret only for standing in a secrets file. */
  spreads: boolean;
}

/** Past this many, a project's secrets are no longer listed, and whatever looks like one is masked. */
export const MOST_SECRETS = 2_000;

const NONE: Secret[] = [];
const scanned = new LRUCache<string, { path: string; secrets: Secret[] }>({
  maxSize: 30 * 2 ** 20,
  sizeCalculation: ({ secrets }) => secrets.reduce((size, { value }) => size + 60 + value.length, 250),
});

export async function secretsInText(text: string, path: string): Promise<Secret[]> {
  const found = new Map<string, boolean>();
  for (const { part, owns } of windowsOf(text)) {
    const add = (spans: SecretSpan[], spreads: (value: string) => boolean) => {
      for (const { start, end } of spans.filter(owns)) {
        const value = part.slice(start, end);
        // As it is written, and as a program prints it.
        for (const form of [value, value.replace(/\\(["'\\])/g, "$1")])
          found.set(form, found.get(form) || spreads(value));
      }
    };
    add([...findKeys(part), ...guessSecrets(part, path)], () => true);
    add(allValues(part, path), looksRandom);
    if (found.size > MOST_SECRETS) break;
    await pace();
  }
  // A slice would keep the whole text alive.
  return found.size === 0 ? NONE : Array.from(found, ([value, spreads]) => structuredClone({ value, spreads }));
}

/** What an earlier `scanFile` found. */
export function scannedBefore({ path, hash }: { path: string; hash: string }): Secret[] | undefined {
  const known = scanned.get(hash);
  return known?.path === path ? known.secrets : scanned.get(hash + path)?.secrets;
}

export async function scanFile({ path, hash }: { path: string; hash: string }, bytes: Uint8Array): Promise<Secret[]> {
  const secrets = await secretsInText(shownText(path, bytes) ?? "", path);
  scanned.set(scanned.has(hash) ? hash + path : hash, { path, secrets });
  return secrets;
}
