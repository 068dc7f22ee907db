/** Writes the store fixture of the present format. Usage: npx tsx tests/storage/write-fixture.ts */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { KeyvSqlite } from "@keyv/sqlite";
import { FORMAT } from "../../src/engine/store/records.ts";
import { sqlitePath } from "../../storage/sqlite.ts";
import { fixturePath } from "../support/fixture-store.ts";
import { openSession } from "../support/session.ts";
import { APPROVAL, gate, objection, script, serveTeam } from "../support/team.ts";

const coderCalls = [script("a - b"), script(), undefined, script("a * b"), undefined];
let hang = gate();
const team = await serveTeam({
  coder(_, call) {
    if (coderCalls[call]) return coderCalls[call];
    hang.open();
    return { text: script(), hold: gate().hold };
  },
  reviewer: [APPROVAL, objection("It multiplies.")],
});
const dir = mkdtempSync(join(tmpdir(), "threadsmith-"));
const session = await openSession({ ...team.env, THREADSMITH_DATA_DIR: dir });

for (const line of ["/newproject name:finished Add two numbers", "/next", "It should add.", "/next", "/next"]) {
  await session.say(line);
}
await session.say("/newproject name:in-a-loop Add two numbers");
await session.say("/newproject name:mid-turn Add two numbers");
for (const lines of [["/next"], ["/resume in-a-loop", "/auto"]]) {
  hang = gate();
  for (const line of lines) await session.send(line);
  await hang.hold;
}
await session.close();

const database = new KeyvSqlite(`sqlite://${sqlitePath(dir)}`);
rmSync(fixturePath(FORMAT), { force: true });
await database.query("VACUUM INTO ?", fixturePath(FORMAT));
await Promise.all([database.close(), team.close()]);
rmSync(dir, { recursive: true });
console.log(`Wrote ${fixturePath(FORMAT)}`);
