import { expect, test, vi } from "vitest";
import { missingFrom } from "../../src/verify/stage.ts";
import { never, open } from "../sandbox/support.ts";

test("many turns at once probe a toolchain once, and one that is missing is looked for again", async () => {
  const sandbox = await open({ choice: "auto" });
  const runs = vi.spyOn(sandbox, "run");
  const ask = (probe) => missingFrom(sandbox, [{ probe, install: "it", debian: [] }], never);
  expect(await Promise.all(Array.from({ length: 20 }, () => ask("true")))).toEqual(Array(20).fill(undefined));
  expect(runs).toHaveBeenCalledTimes(1);
  expect([await ask("false"), await ask("false")]).toEqual(Array(2).fill(expect.stringContaining("install it")));
  expect(runs).toHaveBeenCalledTimes(3);
});
