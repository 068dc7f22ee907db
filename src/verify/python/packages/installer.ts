import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { assetPath } from "../../../assets.ts";
import { makeReadable } from "../../../sandbox/readable.ts";
import type { Sandbox, SandboxJob } from "../../../sandbox/sandbox.ts";
import { jsonIn } from "../../../text/json.ts";
import { Impasse } from "../../language.ts";
import { lastLines } from "../../output.ts";
import { ManifestProblem } from "../../packages/ecosystem.ts";
import { runTool } from "../../packages/tool.ts";
import { buildRequires } from "./projects.ts";
import { type Requirement, requirement } from "./requirements.ts";
import { type Interpreter, survey } from "./survey.ts";
import { type HostTools, hostTools, inScratch, PIP_ALONE } from "./tools.ts";

export interface Selection {
  requirements: Requirement[];
  constraints?: Requirement[];
  overrides?: Requirement[];
  /** From lock files. They give way only where the requirements rule them out. */
  pins?: Requirement[];
  /** The project's own packages, which the registry's must not replace. */
  omit?: string[];
}

/** A source in the sandbox. */
export type PackageSource = Pick<SandboxJob, "files" | "modes" | "base">;

export class WheelFailure extends Error {}

const BUILD_SECONDS = 600;
const SOURCE_ONLY =
  /Wheels are required for `([\w.-]+)`|(?<!\S)([\w.-]+)(?:[=<>!~]\S*)? ha(?:s|ve) no (?:usable )?wheels/;
const withoutExtras = ({ line, extras }: Requirement) => line.replace(`[${extras}]`, "");
const linesOf = (list: Requirement[] = []) => list.map(({ line }) => `${line}\n`).join("");

/** Installs for the sandbox's Python. uv sees only names and versions, and whatever must be built is built offline. */
export class Installer {
  private readonly place: { sandbox: Sandbox; cacheDir: string; interpreter: Interpreter };
  private readonly signal: AbortSignal;
  private readonly building = new Set<string>();
  private tools: Promise<HostTools> | undefined;

  constructor(place: Installer["place"], signal: AbortSignal) {
    this.place = place;
    this.signal = signal;
  }

  async install(selection: Selection, target: string): Promise<void> {
    await mkdir(target, { recursive: true });
    if (selection.requirements.length === 0) return;
    await inScratch(async (folder) => {
      await mkdir(join(folder, "wheels"));
      const built = new Set<string>();
      const resolved = await this.resolve(selection, folder, built);
      const hashed = [...selection.requirements, ...(selection.pins ?? [])].filter(({ name }) => !built.has(name));
      const lines = resolved.map((line) => {
        const hashes = hashed.flatMap((each) => (withoutExtras(each).split(";")[0] === line && each.hashes) || []);
        return [line, ...hashes.map((hash) => `--hash=${hash}`)].join(" ");
      });
      await writeFile(join(folder, "exact.txt"), lines.join("\n"));
      await this.pip(["install", "-r", "exact.txt", "--no-deps", "--compile-bytecode", "--target", target], folder);
    });
  }

  /** Runs an action of backend.py on the source in `folder`, with the build tools in `tools`. Returns what it wrote. */
  async backend(action: string, source: PackageSource, folder: string, tools: string) {
    await makeReadable(tools);
    const lend = { TOOLS: tools, RUNNER: assetPath("src", "verify") };
    const script = 'python3 -B "$RUNNER/python/harness/backend.py" "$1" "$2" "$TOOLS" "$OUT"';
    const command = ["sh", "-c", script, "sh", action, folder];
    const job = { ...source, command, lend, seconds: BUILD_SECONDS, memoryMb: 2048, changesOnly: true };
    const { exitCode, exceeded, stdout, stderr, out } = await this.place.sandbox.run(job, this.signal);
    if (exitCode !== 0 || exceeded) throw new WheelFailure(exceeded?.reason ?? lastLines(stdout + stderr));
    return out;
  }

  /** Installs what a source's build needs: what it declares, then what its backend asks for. */
  async buildTools(
    kind: "wheel" | "editable",
    source: PackageSource,
    folder: string,
    declared: string[],
    target: string,
  ) {
    const read = (lines: string[]) => lines.map((line) => requirement(join(folder, "pyproject.toml"), line));
    await this.install({ requirements: read(declared) }, target);
    const answer = (await this.backend(`requires-${kind}`, source, folder, target)).get("answer.json");
    const more = jsonIn(new TextDecoder().decode(answer), z.array(z.string())) ?? [];
    const requirements = read([...declared, ...more]);
    if (more.length > 0) await this.install({ requirements }, target);
    return requirements;
  }

  private host(): Promise<HostTools> {
    this.tools ??= hostTools(this.place.cacheDir, this.signal);
    return this.tools;
  }

  private async pip(args: string[], folder: string): Promise<string> {
    const { version, platform } = this.place.interpreter;
    const target = ["--python-version", version, ...(platform ? ["--python-platform", platform] : [])];
    return (await this.host()).uv(["pip", ...args, ...target, "--find-links", "wheels"], folder);
  }

  private async resolve(selection: Selection, folder: string, built: Set<string>): Promise<string[]> {
    const { requirements, constraints = [], overrides, pins = [], omit = [] } = selection;
    // A lock may hold one version for each Python. Of those, uv prefers the one that fits.
    let binding = pins.filter((pin) => pins.every(({ name, line }) => name !== pin.name || line === pin.line));
    const options = ["--no-header", "--no-annotate", ...omit.map((name) => `--no-emit-package=${name}`)];
    for (;;) {
      const bounds = constraints.map((each) => ({ ...each, line: withoutExtras(each) }));
      const lists = { wanted: requirements, bounds: [...bounds, ...binding], overrides, resolved: pins };
      for (const [name, list] of Object.entries(lists)) await writeFile(join(folder, `${name}.txt`), linesOf(list));
      try {
        const files = ["wanted.txt", "-c", "bounds.txt", "--overrides", "overrides.txt", "-o", "resolved.txt"];
        await this.pip(["compile", ...files, ...options], folder);
        return (await readFile(join(folder, "resolved.txt"), "utf8")).match(/^\w\S*/gm) ?? [];
      } catch (error) {
        if (!(error instanceof ManifestProblem)) throw error;
        const name = SOURCE_ONLY.exec(error.message)?.slice(1).find(Boolean);
        if (name && !built.has(name)) {
          built.add(name);
          const ranges = [...requirements, ...lists.bounds].filter((each) => each.name === name);
          await this.buildWheel(name, ranges, join(folder, "wheels"));
        } else if (binding.length > 0 && !/there is no version of|not found in the/.test(error.message)) binding = [];
        else throw error;
      }
    }
  }

  private async buildWheel(name: string, ranges: Requirement[], wheels: string): Promise<void> {
    const remedy = "Choose a version of it that has a wheel, or install what its build needs where the sandbox runs.";
    const unbuilt = (why: string) => new Impasse(`${name} has no wheel for the sandbox's Python. ${why}`, remedy);
    if (this.building.has(name)) throw unbuilt("It needs itself to be built.");
    this.building.add(name);
    await inScratch(async (folder) => {
      const unpacked = await this.unpack(name, ranges, folder);
      if (!unpacked) throw unbuilt("Its source could not be fetched.");
      await makeReadable(folder);
      const source = { files: new Map(), base: { folder: unpacked, omit: [] } };
      const [tools, manifest] = [join(folder, "tools"), join(unpacked, "pyproject.toml")];
      await this.buildTools(
        "wheel",
        source,
        ".",
        buildRequires(await readFile(manifest, "utf8").catch(() => "")),
        tools,
      );
      for (const [file, bytes] of await this.backend("wheel", source, ".", tools)) {
        if (/^[\w.+!-]+\.whl$/.test(file)) await writeFile(join(wheels, file), bytes);
      }
    }).catch((error) => {
      throw error instanceof WheelFailure ? unbuilt(`Its source does not build:\n${error.message}`) : error;
    });
    this.building.delete(name);
  }

  /** pip unpacks a source, and is stopped when it goes on to run it. */
  private async unpack(name: string, ranges: Requirement[], folder: string): Promise<string | undefined> {
    const options = ["--no-deps", "--no-binary=:all:", "--no-clean", "--no-input", "--disable-pip-version-check"];
    // pip would judge a marker by this machine's Python.
    const { states } = await survey(this.place.sandbox, ranges, [], this.signal);
    const applying = ranges.filter((_, at) => states[at] !== "needless");
    // As one requirement, since pip takes the newest source that fits the first before it reads the next.
    const bounds = applying.map((each) => withoutExtras(each).replace(/;.*/, "").slice(name.length));
    const wanted = name + bounds.filter(Boolean).join();
    const args = ["-I", PIP_ALONE, "download", ...options, "--ignore-requires-python", wanted];
    const call = { folder, signal: this.signal, env: { TMPDIR: folder } };
    await runTool((await this.host()).python, args, call).catch(() => this.signal.throwIfAborted());
    const download = (await readdir(folder)).find((each) => each.startsWith("pip-download-"));
    const [unpacked] = download ? await readdir(join(folder, download)) : [];
    return download && unpacked && join(folder, download, unpacked);
  }
}
