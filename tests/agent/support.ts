import { SANDBOXED, startSession } from "../support/session.ts";
import { adder, TESTS } from "../support/team.ts";

export const BUGGY = { "script.py": adder("a - b"), "test_script.py": TESTS };
export const MEND = ["edit", { path: "script.py", old: "a - b", new: "a + b" }];

/** An uploaded project whose plan awaits approval. Its own tests are the only ones, unless the script has a Tester. */
export async function planned(script, { files = BUGGY, env = {}, server } = {}) {
  const settings = { ...SANDBOXED, THREADSMITH_TESTER: String("tester" in script), ...env };
  const session = await startSession(script, settings, server);
  await session.say("/newproject adder Mend add", files);
  return {
    ...session,
    /** What the tools have returned to a persona, as of its last call. */
    results: (persona = "coder") => session.team.asked(persona).at(-1).results,
    async version() {
      const head = await session.head();
      const files = await session.app.core.projects.contents(head.id).read(head.version.files);
      return Object.fromEntries([...files].map(([path, bytes]) => [path, Buffer.from(bytes).toString()]));
    },
  };
}
