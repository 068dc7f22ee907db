import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { assetPath } from "../../../src/assets.ts";

/** GitHub's own description of its API. Its package holds 400 MB, so one file is taken from it on first use. */
const PACKAGE = "@octokit/openapi@24.0.0";
const INSIDE = "package/generated/api.github.com.json";

function load() {
  const cache = assetPath("node_modules/.cache");
  const path = join(cache, "github-api-24.json");
  if (!existsSync(path)) {
    mkdirSync(cache, { recursive: true });
    const cwd = mkdtempSync(join(cache, "github-"));
    const tarball = execFileSync("npm", ["pack", PACKAGE, "--silent", "--pack-destination", cwd], {
      cwd,
      encoding: "utf8",
    }).trim();
    execFileSync("tar", ["xzf", tarball, INSIDE], { cwd });
    renameSync(join(cwd, INSIDE), path);
    rmSync(cwd, { recursive: true });
  }
  return JSON.parse(readFileSync(path, "utf8"));
}

const description = load();
const resolved = (node) =>
  node?.$ref
    ? node.$ref
        .split("/")
        .slice(1)
        .reduce((within, key) => within[key], description)
    : node;
const options = { strict: false, validateFormats: false };
const [exact, coercing] = [new Ajv(options), new Ajv({ ...options, coerceTypes: true })];
const patterns = Object.keys(description.paths)
  .filter((path) => path.startsWith("/repos/"))
  .sort((a, b) => a.split("{").length - b.split("{").length)
  .map((path) => [path, new RegExp(`^${path.replace(/\{\w+\}/g, "[^/]+")}$`)]);

/** The operation that a request is, as `GET /pulls/{pull_number}`. */
export function routeOf(method, pathname) {
  const [path] =
    patterns.find(([each, pattern]) => pattern.test(pathname) && description.paths[each][method.toLowerCase()]) ?? [];
  return path && `${method} ${path.replace("/repos/{owner}/{repo}", "")}`.trim();
}

function operationOf(route) {
  const [method, path = ""] = route.split(" ");
  return description.paths[`/repos/{owner}/{repo}${path}`][method.toLowerCase()];
}

/** Where a request departs from the description. */
export function faultsIn(route, query, body) {
  const { parameters = [], requestBody } = operationOf(route);
  const faults = [...query].flatMap(([name, value]) => {
    const known = parameters.map(resolved).find((each) => each.in === "query" && each.name === name);
    return known && coercing.validate(resolved(known.schema), value) ? [] : `${route}: ${name}=${value}`;
  });
  const schema = requestBody?.content["application/json"].schema;
  if (schema ? !exact.validate({ ...schema, additionalProperties: false }, body) : body)
    faults.push(`${route}: ${exact.errorsText()}`);
  return faults;
}

/** The description's own example of a success. */
export function exampleOf(route) {
  const { examples } = resolved(operationOf(route).responses[200]).content["application/json"];
  return structuredClone(resolved(Object.values(examples)[0]).value);
}

/** An error, which must have the description's form. */
export function failure(status, message, { errors, headers } = {}) {
  const body = { message, errors, documentation_url: "https://docs.github.com/rest" };
  const schema = description.components.schemas[status === 422 ? "validation-error" : "basic-error"];
  if (!exact.validate(schema, body)) throw new Error(exact.errorsText());
  return { status, body, headers };
}
