import { existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { jsonLines } from "../support/process.ts";
import { SANDBOXED, startSession } from "../support/session.ts";
import { PLAN } from "../support/team.ts";

const DATA = new URL("../../../shared/data/attempts.jsonl", import.meta.url);
const rows = existsSync(DATA) ? jsonLines(readFileSync(DATA, "utf8")) : [];

/** The attempt that auto should pass with: three approaches of four attempts, where a repeat ends its approach. */
function winner({ attempts, passes }) {
  let [approach, tries] = [1, 0];
  for (const [index, attempt] of attempts.entries()) {
    const isRepeat = attempts.slice(0, index).some((earlier) => earlier.trim() === attempt.trim());
    if (passes[index] && !isRepeat) return attempt;
    if (isRepeat || ++tries === 4) [approach, tries] = [approach + 1, 0];
    if (approach > 3) return undefined;
  }
  return undefined;
}

describe.skipIf(rows.length === 0)("recorded attempts, replayed as the Coder", () => {
  test.for(rows)("$id", async (row) => {
    const { say, head, read } = await startSession(
      {
        planner: PLAN,
        coder: row.attempts.map(
          (attempt) => `Here is the whole file again.\n\nscript.py\n\`\`\`\`python\n${attempt.trim()}\n\`\`\`\``,
        ),
      },
      { ...SANDBOXED, THREADSMITH_RUN_SECONDS: "15" },
    );
    const tests = `import script\n\ndef test_row():\n    exec(${JSON.stringify(row.tests)}, vars(script))\n`;
    await say(`/newproject name:task ${row.prompt}`, { "test_script.py": tests });
    await say("/auto");
    const { verdict, version } = await head();
    expect(verdict?.is).toBe(winner(row) ? "PASS" : "BLOCKED");
    // An attempt that lacks a function of the one before is a snippet by its structure, and that function stays.
    if (verdict?.is === "PASS") expect(read(`script_v${version.number}.py`)).toContain(winner(row).trim());
  });
});
