import fc from "fast-check";
import { expect, test } from "vitest";
import { Head, runningStep } from "../../src/project/head.ts";
import { stop as stopRule } from "../../src/project/rules/commands.ts";
import { decide, found } from "../../src/project/rules/decide.ts";
import { judge } from "../../src/project/verdict.ts";

const CIRCUMSTANCES = { now: 0, spent: 0, defaultTokenCap: 1_000, contextTokens: 32_000 };
const TESTS = ["a", "b", "c"].map((name) => `test_x.py::${name}`);
const FOUNDING = {
  id: "p",
  name: "p",
  request: "Add",
  recipe: "program",
  creator: { id: "ada", name: "Ada" },
  thread: { platform: "terminal", workspace: "w", channel: "c", thread: "t", private: false },
};

/** A program is a number, whose lowest three bits say which tests it passes. */
const filesOf = (program) => [{ path: "script.py", hash: String(program), size: 1, owner: "coder" }];
const programOf = (version) => Number(version.files[0].hash);
const passedBy = (program) => TESTS.filter((_, bit) => program & (1 << bit));

const roll = fc.record({
  program: fc.integer({ min: 0, max: 31 }),
  opinion: fc.constantFrom("PASS", "PARTIAL", "FAIL", undefined),
  mishap: fc.oneof(
    { weight: 30, arbitrary: fc.constant("none") },
    { weight: 4, arbitrary: fc.constantFrom("crash", "badReply", "idle", "dispute") },
    { weight: 1, arbitrary: fc.constantFrom("stop", "outage") },
  ),
});

function outcomeOf(head, step, { program, opinion, mishap }, versions) {
  const usesModel = !["test", "restore"].includes(step.kind);
  if (usesModel && ["badReply", "outage"].includes(mishap))
    return { kind: "failed", reason: "No.", badReply: mishap === "badReply" };
  const stat = { added: 1, removed: 1 };
  const disputes = mishap === "dispute" ? [{ test: TESTS[program % 3], reason: "Wrong." }] : [];
  switch (step.kind) {
    case "plan":
      return { kind: "planned", plan: { text: "1. Add", entry: "script.py", files: [] }, setAside: [] };
    case "rethink":
      return { kind: "rethought", approach: "Otherwise." };
    case "code":
      return mishap === "idle"
        ? { kind: "answered", text: "No." }
        : { kind: "coded", prose: "", files: filesOf(program), stat, disputes };
    case "restore":
      return { kind: "restored", version: step.version, files: filesOf(versions.get(step.version)), stat };
    case "rule":
      return { kind: "ruled", rulings: step.disputes.map((dispute) => ({ ...dispute, wrong: opinion === "FAIL" })) };
    case "test": {
      const passed = passedBy(programOf(head.version));
      const failed = TESTS.filter((id) => !passed.includes(id)).map((id) => ({ id }));
      const evidence = {
        version: head.version.number,
        testsRevision: head.tests.revision,
        passed,
        failed,
        skipped: [],
        setAside: [],
        outputs: [],
      };
      return { kind: "tested", evidence, retried: [] };
    }
    default: {
      const { number: version, fingerprint } = head.version;
      const { verdict } = judge({ opinion, unmet: 0 }, head.evidence);
      return {
        kind: "reviewed",
        review: {
          version,
          fingerprint,
          verdict,
          text: `VERDICT: ${verdict}`,
          summary: "",
          caveats: [],
          comments: 0,
          reason: "",
          marks: [],
        },
        weak: [],
      };
    }
  }
}

test("whatever happens, auto ends within its retries, never passes falsely, and delivers the best version", () => {
  const endings = new Set();
  fc.assert(
    fc.property(fc.array(roll, { minLength: 100, maxLength: 100 }), (rolls) => {
      const tests = [{ path: "test_x.py", hash: "t", size: 1, owner: "manager" }];
      let { head } = found(FOUNDING, { files: tests, notices: [], loop: { kind: "auto" } }, CIRCUMSTANCES);
      const versions = new Map();
      let attempts = 0;
      for (const dice of rolls) {
        const step = runningStep(head);
        if (!step) break;
        // After a crash, all that is left is what was stored.
        head = Head.parse(JSON.parse(JSON.stringify(head)));
        if (dice.mishap === "crash") continue;
        const stop = { kind: "command", name: "stop", options: {}, files: [] };
        const event =
          dice.mishap === "stop"
            ? { kind: "person", number: 1, person: FOUNDING.creator, action: stop, rule: stopRule, notices: [] }
            : { kind: "result", result: { outcome: outcomeOf(head, step, dice, versions), notices: [] } };
        head = decide(head, event, CIRCUMSTANCES).head;
        attempts += Number(step.kind === "code");
        if (head.version) versions.set(head.version.number, programOf(head.version));
      }

      const ending = head.turn?.state ?? head.verdict?.is;
      const passing = head.version ? passedBy(programOf(head.version)).length : 0;
      endings.add(ending);
      expect(head.loop).toBeUndefined();
      expect(attempts).toBeLessThanOrEqual(12);
      if (ending === "PASS") expect(passing).toBe(TESTS.length);
      if (ending === "BLOCKED")
        expect(passing).toBe(Math.max(0, ...[...versions.values()].map((program) => passedBy(program).length)));
    }),
    { seed: 1, numRuns: 400 },
  );
  expect(endings).toEqual(new Set(["PASS", "BLOCKED", "stopped"]));
});
