// The project's own install hooks and build. A build that fails is a failed test, which a plan can set aside.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { finish, layout, plan } from "./events.cjs";
import { run } from "./steps.mjs";

const built = [];
for (const { folder, command, id } of plan.builds) {
  const { status, tail } = await run(command, { cwd: folder });
  // Hooks set up git and download browsers, which fails here and does no harm.
  if (!id) continue;
  const test = { id, file: join(folder, "package.json") };
  if (status === 0) built.push(test);
  else if (layout && plan.suite.length > 0)
    finish(test, "failed", `${tail}\n\`${command}\` ended with status ${status}.`);
  else process.exit(1);
}
writeFileSync(join(process.env.SCRATCH, "built.json"), JSON.stringify(built));
