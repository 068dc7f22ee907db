// Lets Node find TypeScript files and load them as JavaScript. A new project's arrive with their types stripped,
// except in a shell or for a build, and a repository that has no loader gets its own compiler.
import { readFileSync } from "node:fs";
import Module, { createRequire, register } from "node:module";
import { fileURLToPath } from "node:url";

const EXTENSIONS = [".ts", ".mts", ".cts", ".tsx"];

const spellings = (name) => [
  name.replace(/\.([cm]?)js$/, ".$1ts"),
  ...[".ts", ".tsx", ".js", "/index.ts"].map((end) => name + end),
];

/** The bot's packages are in sight only while this one loads. */
function loadStripper() {
  const own = process.env.NODE_PATH ?? "";
  const lookIn = (folder) => {
    process.env.NODE_PATH = folder;
    Module._initPaths();
  };
  lookIn(process.env.STRIPPER);
  const stripper = createRequire(import.meta.url)(`${process.env.STRIPPER}/sucrase`);
  lookIn(own);
  return stripper;
}

function stripped(source, path, module) {
  const { transform } = loadStripper();
  const isCommonJs = module === "commonjs" || /\brequire(\(|\.main)|\bmodule\.exports\b/.test(source);
  const transforms = ["typescript", ...(path.endsWith("x") ? ["jsx"] : []), ...(isCommonJs ? ["imports"] : [])];
  return transform(source, { transforms, disableESTransforms: true, jsxRuntime: "automatic", production: true }).code;
}

function javaScriptOf(path, module) {
  const source = readFileSync(path, "utf8");
  if (process.env.STRIPPER) return stripped(source, path, module);
  if (process.env.TYPESCRIPT !== "own") return source;
  const compilerOptions = { module, target: "es2022", jsx: "react-jsx", esModuleInterop: true };
  return createRequire(path)("typescript").transpileModule(source, { fileName: path, compilerOptions }).outputText;
}

export async function resolve(name, context, next) {
  try {
    return await next(name, context);
  } catch (error) {
    for (const spelling of name.startsWith(".") ? spellings(name) : []) {
      const found = await next(spelling, context).catch(() => undefined);
      if (found) return found;
    }
    throw error;
  }
}

export async function load(url, context, next) {
  if (!url.startsWith("file:") || !EXTENSIONS.some((end) => new URL(url).pathname.endsWith(end)))
    return next(url, context);
  const source = javaScriptOf(fileURLToPath(url), "esnext");
  // The stripper opens a CommonJS file with this mark.
  return /^(#!.*\n)?"use strict";/.test(source)
    ? { format: "commonjs", shortCircuit: true }
    : { format: "module", source, shortCircuit: true };
}

if (!import.meta.url.endsWith("?hooks")) {
  register(`${import.meta.url}?hooks`);
  for (const extension of EXTENSIONS) {
    Module._extensions[extension] = (module, path) => module._compile(javaScriptOf(path, "commonjs"), path);
  }
  const resolveFilename = Module._resolveFilename;
  Module._resolveFilename = (name, ...rest) => {
    try {
      return resolveFilename(name, ...rest);
    } catch (error) {
      if (!/^\..*\.[cm]?js$/.test(name)) throw error;
      return resolveFilename(spellings(name)[0], ...rest);
    }
  };
}
