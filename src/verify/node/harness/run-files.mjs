// Runs the test files that are named, each by the runner that it is written for.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, normalize, relative, resolve } from "node:path";
import { OUT, plan } from "./events.cjs";
import { runStep } from "./steps.mjs";

const IMPORT = /(?:from|require\()\s*["'](?:node:(test)|(vitest|ava|tape|tap|uvu)|@(jest)\/globals)["']/;
const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

function runnerOf(path, { runner }) {
  const source = readFileSync(path, "utf8");
  const [, node, ...others] = IMPORT.exec(source) ?? [];
  const declares = /^[ \t]*(test|it|describe|suite)[.(]/m.test(source);
  if (!node && !others.some(Boolean) && !declares && /\bassert\b|\bprocess\.exit/.test(source)) {
    if (runner === "node") return "program";
  }
  return plan.isLoose && runner !== "node" ? runner : node ? "node" : (others.find(Boolean) ?? runner);
}

function node(args, cwd) {
  const { status } = spawnSync("node", args, { cwd, stdio: "inherit" });
  if (status !== 0) process.exitCode = 1;
}

function program(name, folder) {
  const path = resolve(folder, "node_modules/.bin", name);
  if (existsSync(path)) return path;
  if (folder !== ".") return program(name, join(folder, ".."));
  console.error(`The tests need ${name}, and package.json does not name it.`);
  process.exit(1);
}

function call(name, args, cwd) {
  if (spawnSync(program(name, cwd), args, { cwd, stdio: "inherit" }).status !== 0) process.exitCode = 1;
}

/** With the owners' settings if those take the files, and else with none. */
function withSettings(name, args, files, folder, bare) {
  if (plan.isLoose) return call(name, args, folder);
  call(name, [...args, "--passWithNoTests", ...files], folder);
  const reports = readdirSync(OUT).filter((each) => /^report-\d+\.json$/.test(each));
  const reported = reports.map((each) => readFileSync(join(OUT, each), "utf8")).join();
  const left = files.filter((file) => !reported.includes(JSON.stringify(resolve(folder, file))));
  if (left.length === 0) return;
  const config = resolve(folder, `.threadsmith.${name}.mjs`);
  writeFileSync(config, `export default ${JSON.stringify(bare(left))};`);
  call(name, [...args, `--config=${config}`], folder);
  rmSync(config);
}

const RUNNERS = {
  node: (files, { folder, flags }) =>
    node([join(import.meta.dirname, "run-tests.mjs"), ...flags, ...files.map((file) => join(folder, file))], "."),
  async program(files, { folder, flags }) {
    for (const file of files) {
      const test = { id: join(folder, file), file: join(folder, file) };
      if (await runStep(`node ${[...flags, file].map(quoted).join(" ")}`, { cwd: folder, test })) process.exitCode = 1;
    }
  },
  vitest: (files, { folder }) =>
    withSettings("vitest", ["run", ...(plan.isLoose ? ["--maxWorkers=1"] : [])], files, folder, (include) => ({
      test: { globals: true, include },
    })),
  jest: (files, { folder }) =>
    withSettings("jest", ["--runInBand"], files, folder, (left) => ({
      testMatch: left.map((file) => `<rootDir>/${file}`),
    })),
  mocha: (files, { folder, flags }) => call("mocha", [...flags, ...files], folder),
  ava: (files, { folder }) => call("ava", files, folder),
  tap: (files, { folder }) => call("tap", [...files], folder),
  tape(files, { folder, flags }) {
    for (const file of files) node([...flags, file], folder);
  },
};
RUNNERS.uvu = RUNNERS.tape;

const groups = new Map();
for (const path of process.argv.slice(2).map((each) => normalize(each))) {
  const home = plan.homes.find(({ folder }) => folder === "." || path.startsWith(`${folder}/`));
  const runner = runnerOf(path, home);
  const key = `${runner} ${home.folder}`;
  if (!groups.has(key)) groups.set(key, { runner, home, files: [] });
  groups.get(key).files.push(relative(home.folder, path));
}
for (const { runner, home, files } of groups.values()) {
  const needsLoader =
    home.loader && home.flags.length === 0 && files.some((file) => /\.[cm]?tsx?$/.test(file) || runner === "node");
  const loader = home.loader === "tsx" ? "tsx" : join(import.meta.dirname, "typescript.mjs");
  await RUNNERS[runner](files, { ...home, flags: needsLoader ? ["--import", loader] : home.flags });
}
