import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const SHARED = "tests/**/*.shared.test.ts";

// `--mode shared` runs the slow checks on recorded data, which is not part of the repository.
export default defineConfig(({ mode }) => ({
  test: {
    include: [mode === "shared" ? SHARED : "tests/**/*.test.ts"],
    exclude: ["**/fixtures/**", ...(mode === "shared" ? [] : [SHARED])],
    // Most tests wait on other processes, so each core can take two files at once.
    maxWorkers: 2 * availableParallelism(),
    silent: "passed-only",
    // Or nearly every test would be listed as slow.
    slowTestThreshold: 180_000,
    setupFiles: ["tests/support/quiet.ts"],
    // Real processes on a busy machine are slow. These limits catch hangs; they do not measure speed.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000, interval: 20 } },
  },
}));
