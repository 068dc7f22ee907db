import { createHash, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import type { Files } from "../../files/files.ts";
import { hold } from "../../sandbox/cache.ts";
import type { Facilities } from "../language.ts";
import { RUNNER } from "../script.ts";
import { goToolchain } from "./modules.ts";

const COMPILE_SECONDS = 600;
/** No dot, and none of Go's own patterns: the standard library's, or perhaps the project's, which Go sorts out. */
const PLAIN = /^(?!(all|std|cmd|tool|work)$|cmd\/|(.*\/)?(internal|vendor)(\/|$))[a-z][a-z0-9/]{0,60}$/;

async function store(library: string, compressed: Files): Promise<void> {
  // An entry (-a) must never be seen before the data (-d) that it points to.
  for (const pattern of [/^[0-9a-f]+-d\.gz$/, /^[0-9a-f]+-a\.gz$/]) {
    for (const [name, bytes] of [...compressed].filter(([name]) => pattern.test(name))) {
      const [draft, folder] = [join(library, randomUUID()), join(library, "built", name.slice(0, 2))];
      await mkdir(folder, { recursive: true });
      await writeFile(draft, await promisify(gunzip)(bytes));
      await rename(draft, join(folder, name.replace(/\.gz$/, "")));
    }
  }
}

/**
 * Go ships its standard library as source, and compiling it takes most of a run. So the packages that a project
 * imports are compiled once, in a job that holds no project's code, and lent read-only from then on.
 */
export async function compiledLibrary(imports: string[], { sandbox, cacheDir }: Facilities, signal: AbortSignal) {
  const toolchain = `${sandbox.kind} ${await goToolchain(sandbox, signal)}`;
  const library = join(cacheDir, "go-library", createHash("sha256").update(toolchain).digest("hex").slice(0, 12));
  await hold(library);
  const mark = (name: string) => join(library, "seen", name.replaceAll("/", "."));
  const missing = [...new Set(["testing", ...imports])].filter((name) => PLAIN.test(name) && !existsSync(mark(name)));
  if (missing.length === 0) return library;
  await hold(library, { grows: true });
  for (const folder of ["built", "seen"]) await mkdir(join(library, folder), { recursive: true });
  const command = ["sh", "-c", '. "$RUNNER/go/harness/compile-library.sh"', "sh", ...missing];
  const lend = { RUNNER, GO_LIBRARY: library };
  const result = await sandbox.run(
    { files: new Map(), command, lend, seconds: COMPILE_SECONDS, memoryMb: 2048, outMb: 128 },
    signal,
  );
  if (result.exitCode !== 0) return library;
  await store(library, result.out);
  await Promise.all(missing.map((name) => writeFile(mark(name), "")));
  return library;
}
