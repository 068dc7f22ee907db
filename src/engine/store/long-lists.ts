import { z } from "zod";
import { Evidence, FileRef } from "../../project/schema.ts";

const LONG = 32;
/** What grows with a project: files, test ids and other names, and failed tests. Nothing changes one in place. */
const Item = z.union([z.string(), FileRef.strict(), Evidence.shape.failed.element.strict()]);

/** Where in a record a list belongs. */
export const ListPath = z.array(z.union([z.string(), z.number()]));
type ListPath = z.infer<typeof ListPath>;

type Holder = Record<string | number, unknown>;
const isHolder = (value: unknown): value is Holder => typeof value === "object" && value !== null;

/** A copy of the data in which each long list is empty, and those lists. A long table of words becomes a list of rows. */
export function takeLongLists(data: unknown): { rest: unknown; lists: [ListPath, unknown[]][] } {
  const lists: [ListPath, unknown[]][] = [];
  const place: ListPath = [];
  function within(key: string | number, value: unknown): unknown {
    if (!isHolder(value)) return value;
    place.push(key);
    const copy = visit(value);
    place.pop();
    return copy;
  }
  function visit(value: Holder): unknown {
    if (!Array.isArray(value)) {
      const entries = Object.entries(value);
      if (entries.length < LONG || entries.some(([, each]) => typeof each !== "string"))
        return Object.fromEntries(entries.map(([key, each]) => [key, within(key, each)]));
      lists.push([[...place], entries.map(([id, word]) => ({ id, word }))]);
      return {};
    }
    if (value.length < LONG || !Item.safeParse(value[0]).success)
      return value.map((each, index) => within(index, each));
    lists.push([[...place], value]);
    return [];
  }
  return { rest: isHolder(data) ? visit(data) : data, lists };
}

/** False if the data has no list at that place. */
export function putBack(data: unknown, place: ListPath, list: readonly unknown[]): boolean {
  const enter = (value: unknown, key: string | number) =>
    isHolder(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  const [holder, key = ""] = [place.slice(0, -1).reduce(enter, data), place.at(-1)];
  const empty = enter(holder, key);
  if (!isHolder(holder) || !isHolder(empty)) return false;
  holder[key] = Array.isArray(empty) ? list : Object.fromEntries((list as Holder[]).map(({ id, word }) => [id, word]));
  return true;
}
