import { findEntry, isTestFile } from "../verify/conventions.ts";
import type { Head } from "./head.ts";
import type { FileRef } from "./schema.ts";

const FEW = 32;
const REMEMBERED_MERGES = 12;
/** Frozen lists that were made in order. */
const sorted = new WeakSet<readonly FileRef[]>();

const byPath = (a: FileRef, b: FileRef) => (a.path < b.path ? -1 : Number(a.path > b.path));

/** Remembers its answer for each of the store's frozen lists, which are the long ones. */
function perList<T>(work: (files: FileRef[]) => T): (files: FileRef[]) => T {
  const answers = new WeakMap<FileRef[], T>();
  return (files) => {
    const answer = answers.get(files) ?? work(files);
    if (Object.isFrozen(files)) answers.set(files, answer);
    return answer;
  };
}

/** Sorted, with the last of each path. Nearly every list is so already, and is then returned itself. */
export const inOrder = perList((files): FileRef[] => {
  let next = sorted.has(files) ? files.length : 1;
  while (next < files.length && (files[next - 1] as FileRef).path < (files[next] as FileRef).path) next++;
  if (next >= files.length) return files;
  return files.toSorted(byPath).filter(({ path }, index, all) => path !== all[index + 1]?.path);
});

/** Visits each path of two sorted lists, in order, with what either has there. */
export function pairUp(left: FileRef[], right: FileRef[], visit: (left?: FileRef, right?: FileRef) => unknown): void {
  for (let l = 0, r = 0; l < left.length || r < right.length; ) {
    const [a, b] = [left[l], right[r]];
    const order = a === b ? 0 : a && b ? byPath(a, b) : a ? -1 : 1;
    visit(order <= 0 ? left[l++] : undefined, order >= 0 ? right[r++] : undefined);
  }
}

/** All the files of these lists, sorted. Where two share a path, the later one wins. The result is not to be changed. */
export function overlay(...layers: FileRef[][]): FileRef[] {
  const [first = [], ...others] = layers.filter((layer) => layer.length > 0).map(inOrder);
  return others.reduce(merge, Object.isFrozen(first) ? first : [...first]);
}

/** The latest merges with a stored list. A step asks for the same few again and again. */
const merges: { below: FileRef[]; above: FileRef[]; both: FileRef[] }[] = [];

const isAlike = (a: FileRef[], b: FileRef[]) =>
  a === b || (a.length === b.length && a.length < FEW && JSON.stringify(a) === JSON.stringify(b));

function merge(below: FileRef[], above: FileRef[]): FileRef[] {
  const layers = [below, above];
  const isLasting = layers.some(Object.isFrozen) && layers.every((each) => Object.isFrozen(each) || each.length < FEW);
  const known = isLasting && merges.find((each) => isAlike(each.below, below) && isAlike(each.above, above));
  if (known) return known.both;
  const both: FileRef[] = [];
  pairUp(below, above, (lower, upper) => both.push((upper ?? lower) as FileRef));
  if (!isLasting) return both;
  const kept = (files: FileRef[]) => (Object.isFrozen(files) ? files : [...files]);
  merges.unshift({ below: kept(below), above: kept(above), both: frozenInOrder(both) });
  merges.splice(REMEMBERED_MERGES);
  return both;
}

function frozenInOrder(files: FileRef[]): FileRef[] {
  sorted.add(Object.freeze(files));
  return files;
}

/** The files of `after` that are new or differ, sorted. */
export function changedFiles(before: FileRef[], after: FileRef[]): FileRef[] {
  const changed: FileRef[] = [];
  pairUp(inOrder(before), inOrder(after), (old, now) => {
    if (now && (old?.hash !== now.hash || old.mode !== now.mode)) changed.push(now);
  });
  return changed;
}

/**
 * Equal for equal files. 64-bit FNV-1a is enough, since it is compared only among a loop's few attempts. Those are
 * stored, so its values must never change. It is summed in two halves, as BigInt is slow.
 */
export const fingerprint = perList((files): string => {
  const sum = Uint32Array.of(0x84222325, 0xcbf29ce4);
  for (const { path, hash, mode } of inOrder(files)) {
    addTo(sum, path);
    addTo(sum, "\0");
    addTo(sum, hash, 16);
    if (mode) addTo(sum, mode);
  }
  return ((BigInt(sum[1] ?? 0) << 32n) | BigInt(sum[0] ?? 0)).toString(36);
});

function addTo(sum: Uint32Array, text: string, most = text.length): void {
  let low = (sum[0] ?? 0) | 0;
  let high = (sum[1] ?? 0) | 0;
  for (let index = 0; index < text.length && index < most; index++) {
    const code = text.charCodeAt(index);
    // A pair of surrogates counts as its first.
    if (code >= 0xd800 && (text.codePointAt(index) ?? 0) > 0xffff) index++;
    low ^= code;
    const carry = ((low >>> 16) * 0x1b3 + (((low & 0xffff) * 0x1b3) >>> 16)) >>> 16;
    high = (Math.imul(high, 0x1b3) + (low << 8) + carry) | 0;
    low = Math.imul(low, 0x1b3);
  }
  sum[0] = low;
  sum[1] = high;
}

export function pathsOf(files: FileRef[]): string[] {
  return files.map((file) => file.path);
}

/** The current version with its inputs. */
export function programFiles(head: Head): FileRef[] {
  return overlay(head.inputs, head.version?.files ?? []);
}

/** What the manager takes away: the program, its inputs and its tests. */
export function deliveredFiles(head: Head): FileRef[] {
  return overlay(programFiles(head), head.tests.files);
}

const brought = perList((files) => {
  const own = inOrder(files).filter(({ owner }) => owner === "manager");
  return Object.isFrozen(files) ? frozenInOrder(own) : own;
});

/** What the project began with, and the manager's later uploads. */
export function baselineFiles(head: Head): FileRef[] {
  return overlay(head.replaced, brought(head.inputs), brought(head.version?.files ?? []), brought(head.tests.files));
}

/** What the manager brought, less the code of a later upload, which is mostly the Coder's work. */
export function broughtFiles(head: Head): FileRef[] {
  if (!head.existingWork) return overlay(head.inputs, head.tests.files).filter(({ owner }) => owner === "manager");
  const locked = new Set(pathsOf(head.tests.files));
  return baselineFiles(head).filter(({ path }) => locked.has(path) || !isTestFile(path));
}

/** The baseline's files that are gone once `after` takes the place of `before`. */
export function replacedBy(before: FileRef[], after: FileRef[]): FileRef[] {
  const gone: FileRef[] = [];
  pairUp(inOrder(before), inOrder(after), (old, now) => {
    if (old?.owner === "manager" && now?.owner !== "manager") gone.push(old);
  });
  return gone;
}

const entriesIn = perList(() => new Map<string | undefined, string>());

export function entryOf(head: Head, files = head.version?.files ?? []): string {
  const [named, known] = [head.plan?.entry, entriesIn(files)];
  const entry = known.get(named) ?? findEntry(pathsOf(files), named) ?? named ?? "script.py";
  known.set(named, entry);
  return entry;
}
