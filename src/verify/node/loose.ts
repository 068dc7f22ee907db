// For a project whose baseline has no toolchain of its own: the harness picks the runner and strips the types.
import { type Transform, transform } from "sucrase";
import { botPackages } from "../../assets.ts";
import { messageOf } from "../../errors.ts";
import { Flaw, type Layout } from "../language.ts";
import { dependenciesOf, type PackageJson, readableManifest } from "./packages/manifest.ts";
import { FRAMEWORKS, type Framework } from "./scripts.ts";

type Script = [path: string, text: string];

const SCRIPT = /(?<!\.d)\.[cm]?[jt]sx?$/;
const TYPESCRIPT = /(?<!\.d)\.[cm]?tsx?$/;

/** For a project whose configuration is not locked. Naming one stops the runner from looking for the Coder's. */
const OWN_CONFIG = { vitest: ".threadsmith.vitest.mjs", jest: ".threadsmith.jest.json" };

function ownConfig(framework: keyof typeof OWN_CONFIG, tests: string[]): string {
  const globs = tests
    .filter((path) => /[._-](test|spec)\.|__tests__/.test(path))
    .map((path) => path.replace(/[[\](){}*?!+@]/g, "\\$&"));
  return framework === "vitest"
    ? `export default ${JSON.stringify({ test: { globals: true, include: globs } })};`
    : JSON.stringify({ transform: {}, testMatch: globs.map((glob) => `<rootDir>/${glob}`) });
}

/** The tests' own imports decide. The manifest, which the Coder writes, is asked only about tests that use globals. */
function frameworkOf(tests: string[], manifest: PackageJson): Framework {
  const importers = (name: string) =>
    tests.filter((source) => new RegExp(`(from|require\\()\\s*["']${name}["']`).test(source)).length;
  // By majority, since a test may quote another framework's import as its sample data.
  const [node, vitest, jest] = [importers("node:test"), importers("vitest"), importers("@jest/globals")];
  const most = Math.max(node, vitest, jest);
  if (most > 0) return most === node ? "node" : most === vitest ? "vitest" : "jest";
  return FRAMEWORKS.slice(0, 3).find((name) => name in dependenciesOf(manifest)) ?? "node";
}

function lockedConfig(framework: Framework, { locked, baseline }: Layout): string | undefined {
  const names = framework === "vitest" ? /^vite(st)?\.config\.\w+$/ : /^jest\.config\.\w+$/;
  const inManifest = framework === "jest" && readableManifest(baseline, ".")?.jest;
  return (
    [...locked, ...baseline.paths]
      .filter((path) => names.test(path))
      .sort()
      .at(-1) ?? (inManifest ? "package.json" : undefined)
  );
}

/** Keeps every line where it was, so that a stack trace fits the source. */
function compile(path: string, source: string, extra: Transform[]): string {
  const transforms: Transform[] = [...extra];
  if (TYPESCRIPT.test(path)) transforms.push("typescript");
  if (!/\.[cm]?ts$/.test(path)) transforms.push("jsx");
  try {
    return transform(source, { transforms, disableESTransforms: true, jsxRuntime: "automatic", production: true }).code;
  } catch (error) {
    const [, what = messageOf(error), line = "1"] = /^(.*) \((\d+):\d+\)$/s.exec(messageOf(error)) ?? [];
    throw new Flaw(`${path}:${line}: SyntaxError: ${what}\n  ${source.split("\n")[Number(line) - 1]?.trim()}`);
  }
}

/** TypeScript is often written with `import` and `require.main` together, which only CommonJS can run. */
function isCommonJs(sources: string[]): boolean {
  const uses = (pattern: RegExp) => sources.some((source) => pattern.test(source));
  return uses(/\brequire(\(|\.main)|\bmodule\.exports\b|\b__(dir|file)name\b/) && !uses(/\bimport\.meta\b|^await /m);
}

/** The program and its tests have different authors, so each side gets its own kind of module. */
function withoutTypes(scripts: Script[], { locked }: Layout): Script[] {
  return [true, false].flatMap((isLocked) => {
    const side = scripts.filter(([path]) => TYPESCRIPT.test(path) && locked.has(path) === isLocked);
    const extra: Transform[] = isCommonJs(side.map(([, source]) => source)) ? ["imports"] : [];
    return side.map(([path, source]): Script => [path, compile(path, source, extra)]);
  });
}

/** The files that differ in the sandbox from those given. */
function rewritten(framework: Framework, workspace: Layout, hasConfig: boolean): Script[] {
  const isIdle = (path: string) => workspace.tests.includes(path) && !workspace.locked.has(path);
  const { files } = workspace;
  const isPlain = framework !== "vitest" && framework !== "jest";
  const scripts = files.paths
    .filter((path) => (isPlain ? TYPESCRIPT : SCRIPT).test(path) && !/(^|\/)fixtures\//.test(path) && !isIdle(path))
    .filter((path) => files.mode(path) !== "link" && !(hasConfig && workspace.baseline.has(path)))
    .map((path): Script => [path, files.text(path) ?? ""]);
  if (isPlain) return withoutTypes(scripts, workspace);
  // For these two the compiling is a syntax check, and under jest it also stands in for the Coder's Babel set-up.
  const compiled = scripts.map(([path, text]): Script => [path, compile(path, text, ["imports", "jest"])]);
  if (hasConfig) return [];
  return [
    [
      OWN_CONFIG[framework],
      ownConfig(
        framework,
        workspace.tests.filter((path) => SCRIPT.test(path)),
      ),
    ],
    ...(framework === "jest" ? compiled : []),
  ];
}

/** A project that `isBuilt` needs its types, so there they are stripped only as a test loads a file. */
export function prepareLoose(
  workspace: Layout,
  isBuilt: boolean,
): { workspace: Layout; framework: Framework; config?: string } {
  const { files, locked } = workspace;
  const manifest = readableManifest(files, ".");
  const tests = workspace.tests.filter((path) => SCRIPT.test(path) && locked.has(path));
  const sources = tests.map((path) => files.text(path) ?? "");
  const framework = tests.length === 0 ? "node" : frameworkOf(sources, manifest ?? {});
  const isConfigured = framework === "vitest" || framework === "jest";
  const config = isConfigured ? lockedConfig(framework, workspace) : undefined;

  const changes = rewritten(framework, workspace, config !== undefined);
  // What jest is given here is CommonJS.
  if (framework === "jest" && manifest && !config)
    changes.push(["package.json", JSON.stringify({ ...manifest, type: undefined })]);
  const needsLoader = !isConfigured && changes.some(([path]) => TYPESCRIPT.test(path));
  const env = { ...workspace.env, ...(needsLoader && { TYPESCRIPT: "stripped" }) };
  const stripsLater = isBuilt && needsLoader;
  const lend = { ...workspace.lend, ...(stripsLater && { STRIPPER: botPackages() }) };
  return {
    workspace: { ...workspace, files: stripsLater ? files : files.with(changes), env, lend },
    framework,
    config: isConfigured ? (config ?? OWN_CONFIG[framework]) : undefined,
  };
}
