import { test } from "vitest";
import { FORMAT } from "../../src/engine/store/records.ts";
import { copyFixture, expectToCarryOn } from "../support/fixture-store.ts";

const FORMATS = Array.from({ length: FORMAT }, (_, index) => index + 1);

test.each(FORMATS)("a store of format %i opens whole, and its projects carry on", (format) =>
  expectToCarryOn({ THREADSMITH_DATA_DIR: copyFixture(format) }),
);
