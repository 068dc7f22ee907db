import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeEach, vi } from "vitest";
import { cached } from "../../../src/sandbox/cache.ts";
import { startRegistry } from "./registry.ts";

/** A loopback index, set as the operator's before each test. It holds these real tools, which are downloaded once. */
export async function startIndex(tools: string[]) {
  const shelf = join(tmpdir(), `threadsmith-test-wheels-${process.getuid?.()}`);
  const wheels = await cached(shelf, tools, async (folder) => {
    execFileSync("/usr/bin/python3", ["-m", "pip", "download", "-q", "--only-binary=:all:", "-d", folder, ...tools]);
  });
  const [index, elsewhere] = [await startRegistry(), await startRegistry()];
  for (const file of readdirSync(wheels)) {
    index.pythonFile(file.split("-")[0].toLowerCase().replace(/[_.]/g, "-"), file, readFileSync(join(wheels, file)));
  }
  beforeEach(() => {
    for (const [name, value] of Object.entries({ ...index.settings, UV_HTTP_RETRIES: "0" })) vi.stubEnv(name, value);
    for (const each of [index, elsewhere]) Object.assign(each.state, { requests: [], mode: "up" });
  });
  afterAll(() => {
    vi.unstubAllEnvs();
    index.close();
    elsewhere.close();
  });
  return { index, elsewhere };
}

/** A build backend small enough to be quick. Like setuptools-scm, it writes a module that the source lacks. */
export const BACKEND = `
import os, tomllib, zipfile
def build_wheel(out, config_settings=None, metadata_directory=None):
    project = tomllib.load(open("pyproject.toml", "rb"))["project"]
    name = project["name"]
    if os.path.exists("hook.py"): exec(open("hook.py").read())
    open(f"src/{name}/_version.py", "w").write("BUILT = True")
    with zipfile.ZipFile(f"{out}/{name}-1.0.0-py3-none-any.whl", "w") as wheel:
        info = f"{name}-1.0.0.dist-info"
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\\nName: {name}\\nVersion: 1.0.0\\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(f"{info}/RECORD", "")
        wheel.writestr(f"{name}.pth", os.path.abspath("src"))
    return f"{name}-1.0.0-py3-none-any.whl"
build_editable = build_wheel
`;
export const BUILT = 'build-system = { requires = ["builder"], build-backend = "builder" }\n';

export const pyproject = (name: string, dependencies: string[] = [], more = "") =>
  `${more}\n[project]\nname = "${name}"\nversion = "1.0.0"\nrequires-python = ">=3.9"\ndependencies = ${JSON.stringify(dependencies)}\n`;

/** A test file whose one test asserts this of these modules. */
export const checking = (modules: string, claim = "True") => `import ${modules}\ndef test_it(): assert ${claim}\n`;
