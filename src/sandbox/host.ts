import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { type Launcher, SUPERVISOR_FOLDER, supervisorArgs } from "./launcher.ts";
import type { ToolchainOptions } from "./toolchains.ts";
import { rootsOf } from "./toolchains.ts";

/** No isolation: only a clean environment, a folder of its own, and the limits on time and output. */
export async function hostLauncher(options: ToolchainOptions): Promise<Launcher> {
  // A version manager's shims look for their toolchain in HOME, which a job does not get.
  const PATH = [...(await rootsOf(options)).map(({ root }) => join(root, "bin")), process.env.PATH].join(delimiter);
  return {
    kind: "host",
    async launch(lend) {
      const root = await realpath(await mkdtemp(join(tmpdir(), "threadsmith-run-")));
      return {
        program: "python3",
        args: [...supervisorArgs(SUPERVISOR_FOLDER, "host"), root],
        env: { PATH },
        lent: lend,
        release: () => rm(root, { recursive: true, force: true }),
      };
    },
  };
}
