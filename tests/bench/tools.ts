import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { toBytes } from "../../src/files/files.ts";
import { zip } from "../../src/transfer/zip.ts";
import { openSession, SANDBOXED } from "../support/session.ts";
import { adder, bash, calls, script, serveTeam, TESTS } from "../support/team.ts";

const [FILES, CALLS] = [5_000, 40];
const pathOf = (n) => `package_${n % 100}/module_${n}.py`;
const source = (n) =>
  Array.from({ length: 60 }, (_, at) => `def part_${n}_${at}(value):\n    return value * ${at} + ${n}\n`).join("\n\n");
const KINDS = [
  ["bash, after a read", (n) => bash(`head -40 ${pathOf(n)}`)],
  ["edit", (n) => calls(["edit", { path: pathOf(n), old: `def part_${n}_0(`, new: `def first_${n}(` }])],
  ["bash, after an edit", (n) => bash(`echo '# ${n}' >> ${pathOf(n)}`)],
  ["read", (n) => calls(["read", { path: pathOf(n) }])],
];

const team = await serveTeam({
  coder: (_, call) => (call < CALLS - 1 ? KINDS[call % KINDS.length][1](call) : script()),
});
const dir = mkdtempSync(join(tmpdir(), "threadsmith-bench-"));
const session = await openSession({
  ...team.env,
  ...SANDBOXED,
  THREADSMITH_DATA_DIR: dir,
  THREADSMITH_CONTEXT_TOKENS: process.argv[2] ?? "128000",
});
const files = Array.from({ length: FILES }, (_, n) => [pathOf(n), source(n)]);
const all = [...files, ["script.py", adder("a - b")], ["test_script.py", TESTS], ["requirements.txt", ""]];
await session.say("/newproject Mend add", {
  "project.zip": await zip(new Map(all.map(([path, text]) => [path, toBytes(text)]))),
});
const said = await session.say("/next");
const calledAt = await session.app.core.ledger.calls((await session.head()).id);
await session.close();
await team.close();
rmSync(dir, { recursive: true });
if (!said.includes("all 2 tests pass")) throw new Error(said);

// From the end of one model call to the start of the next: the tool, its command, the journal and the ledger.
const own = calledAt.filter(({ persona }) => persona === "coder");
const gaps = own.slice(1).map(({ at }, index) => at - own[index].at - own[index].ms);
console.log(`${FILES} files. The first command, with laying out the folder: ${gaps[0]} ms`);
for (const [kind, [name]] of KINDS.entries()) {
  const sorted = gaps.filter((_, index) => index > 0 && index % KINDS.length === kind).sort((a, b) => a - b);
  console.log(`${name}: median ${sorted[sorted.length >> 1]} ms, slowest ${sorted.at(-1)} ms (target: 50)`);
}
const prompts = team.asked("coder").map(({ body }) => JSON.stringify([body.tools, ...body.messages]).slice(0, -1));
const shared = (a, b) => (b.startsWith(a) ? a.length : [...a].findIndex((char, at) => char !== b[at]));
const repeated = prompts.slice(1).reduce((sum, prompt, index) => sum + shared(prompts[index], prompt), 0);
console.log(
  `${prompts.length} calls: ${((100 * repeated) / prompts.join("").length).toFixed(1)}% of the prompts repeat an earlier prefix (target: 90)`,
);
