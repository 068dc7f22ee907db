import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { check, USES_UNCOMPILED } from "../../src/engine/store/check.ts";
import { FORMAT } from "../../src/engine/store/records.ts";
import { Head } from "../../src/project/head.ts";
import { openSqlite } from "../../storage/sqlite.ts";
import { copyFixture } from "../support/fixture-store.ts";

const placesIn = (value, path = []) =>
  typeof value === "object" && value !== null
    ? Object.entries(value).flatMap(([key, each]) => [[...path, key], ...placesIn(each, [...path, key])])
    : [];

test("a head reads the same, sound or damaged, once its schema is in steady use", async () => {
  const store = await openSqlite(copyFixture(FORMAT));
  onTestFinished(store.close);
  const heads = (await store.list("p:")).filter(([key]) => key.endsWith(":head")).map(([, { data }]) => data);
  expect(heads).toHaveLength(3);
  for (let use = 0; use <= USES_UNCOMPILED; use++) expect(check(Head, heads[use % 3]).success).toBe(true);

  const outcomes = new Set();
  const stranger = fc.constantFrom(undefined, null, 7, "text", true, [], {}, [7]);
  fc.assert(
    fc.property(fc.constantFrom(...heads), fc.nat(), stranger, (sound, pick, value) => {
      const head = structuredClone({ ...sound, unknown: 1 });
      const places = placesIn(head);
      const place = places[pick % places.length];
      place.slice(0, -1).reduce((holder, key) => holder[key], head)[place.at(-1)] = value;
      const stored = JSON.parse(JSON.stringify(head));
      const { success, data } = check(Head, stored);
      expect(data).toStrictEqual(Head.safeParse(stored).data);
      outcomes.add(success);
    }),
    { seed: 1, numRuns: 500 },
  );
  expect(outcomes).toEqual(new Set([true, false]));
});
