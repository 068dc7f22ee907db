// Has V8 parse each plain JavaScript file without running it, and prints the syntax errors.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import vm from "node:vm";

function parses(parse) {
  try {
    parse();
    return true;
  } catch {
    return false;
  }
}

function errorIn(path) {
  const source = readFileSync(path, "utf8");
  if (parses(() => vm.compileFunction(source)) || parses(() => new vm.SourceTextModule(source))) return [];
  // Only the command line tells the line of an error in a module.
  const type = /^[ \t]*(import|export)\b/m.test(source) ? "module" : "commonjs";
  const { stderr } = spawnSync(process.execPath, ["--check", `--input-type=${type}`], {
    input: source,
    encoding: "utf8",
  });
  const [, line, statement] = /^\[stdin\]:(\d+)\n(.*)/m.exec(stderr) ?? [];
  return line ? [`${path}:${line}: ${/^\w*Error: .*/m.exec(stderr)}\n  ${statement.trim()}`] : [];
}

// Other frameworks and a repository's own tools bring dialects of their own, such as JSX in a .js file.
const { sources } = JSON.parse(readFileSync(process.env.LAYOUT, "utf8"));
const { isLoose, framework } = JSON.parse(readFileSync(process.env.NODE_PLAN, "utf8"));
const errors =
  isLoose && framework === "node" ? sources.filter((path) => /\.[cm]?js$/.test(path)).flatMap(errorIn) : [];
console.log(errors.join("\n"));
process.exitCode = errors.length > 0 ? 1 : 0;
