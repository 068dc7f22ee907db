import { botPackages } from "../../assets.ts";
import { extname, stemOf } from "../../files/paths.ts";
import { APP_TESTS } from "../browser/browser.ts";
import type { Language } from "../language.ts";
import { placeForTests, styleGuide } from "./new-test.ts";
import { otherTests } from "./other-tests.ts";
import { TEST_FILE } from "./packages/projects.ts";
import { directions, LISTENS, server } from "./start.ts";

const isTypeScript = (path: string) => extname(path).includes("ts");

export const javascript: Language = {
  name: "JavaScript and TypeScript",
  extensions: [".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"],
  entryNames: ["script", "main", "index", "app", "cli", "server"],
  tests: TEST_FILE,
  otherTests,
  declaresTest: /^(test|it|describe)\(/m,
  runnerConfig:
    /(^|\/)((jest|vitest|ava|nyc)(\.\w+)?\.(config|setup|workspace|projects)(\.\w+)+|\.(mocha|tap|c8|nyc)rc(\.\w+)?|\.(npm|yarn)rc(\.yml)?|\.pnpmfile\.[cm]js|node\.config\.json)$/,
  manifest: /(^|\/)(package\.json|pnpm-workspace\.yaml)$/,
  lockFile: /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|yarn\.lock)$/,
  packages: async () => (await import("./packages/packages.ts")).nodePackages,
  toolchain: { probe: "node --version", install: "Node.js 20 or later", debian: [] },
  byProducts: /(^|\/)(\.yarn\/install-state\.gz|yarn\.lock)$|^node_modules\//,
  memoryMb: 4096,
  diskMb: 2048,
  scripts: {
    setup: '. "$RUNNER/node/harness/setup.sh"',
    check: 'node --experimental-vm-modules --no-warnings "$RUNNER/node/harness/check.mjs"',
    test: 'node "$RUNNER/node/harness/run-files.mjs" "$@"',
    start: 'sh "$RUNNER/node/harness/start.sh" "$@"',
  },
  prepare: async (...args) => (await import("./prepare.ts")).prepareNode(...args),
  lendToShell: ({ env }) => (env.TYPESCRIPT === "stripped" ? { STRIPPER: botPackages() } : undefined),
  crashes: {
    any: /^Node\.js v\d|^ {4}at .{0,300}:\d+:\d+/m,
    lacking: /\bENO(ENT|TTY)\b|\b(stdout|stdin|stderr)\.\w+ is not a function/,
    certain:
      /^(ReferenceError|SyntaxError: (?!.*JSON)|TypeError: .* (is not a (function|constructor)|constant variable)|Error\b.{0,40}Cannot find (module|package))/m,
    takesInput: /\bargv(?!\[1\])|\b(parseArgs|stdin|env|readline|fetch|fs|https?|net|child_process)\b/,
  },
  rig: async () => (await import("./rig.ts")).rig,
  shows: (sources, entry, project) =>
    server(entry, project) || sources.some((source) => LISTENS.test(source)) ? "app" : undefined,
  server,
  variables: /\bprocess\.env(?:\.|\[["'])(\w+)/g,
  directions,
  testFile: (entry, baseline) =>
    placeForTests(entry, baseline)?.path ?? `${stemOf(entry)}.test.${isTypeScript(entry) ? "ts" : "mjs"}`,
  testerGuide: (entry, testFile, baseline) => [
    ...(styleGuide(entry, testFile, baseline) ?? [
      `Write a file, \`${testFile}\`, at the project's root, with \`import { test } from "node:test"\` and \`import assert from "node:assert/strict"\`.`,
      `Import the program with \`import { name } from "./${entry}"\`, or start it with \`spawnSync(process.execPath, ["${entry}", ...])\`.`,
      APP_TESTS,
    ]),
    "There is no network and nobody types: mock `fetch` with sample responses, and close whatever you open.",
  ],
  coderGuide: (entry) => [
    `The program starts at \`${entry}\`, on Node.js 20. Export the public names, and name any package in \`package.json\`.`,
    "Tests import your files, so keep start-up behind `if (process.argv[1] === import.meta.filename)`, or `if (require.main === module)` in CommonJS.",
    "A web app listens on `$PORT`, or else 3000, prints its address, and loads nothing from a CDN. It is opened in a browser, where any error in the console fails it. Any `typecheck` and `build` script runs first, so keep the tests out of them.",
  ],
  emptySource(_, __, tests) {
    const imports = [...tests.matchAll(/import\s*\{([^}]*)\}\s*from\s*["']\./g)].flatMap(([, list = ""]) =>
      list.split(","),
    );
    const names = new Set(imports.flatMap((item) => /^\s*(?!type\s|default\s)([\w$]+)/.exec(item)?.[1] ?? []));
    return [...names].map((name) => `export const ${name} = {};\n`).join("");
  },
};
