import { z } from "zod";
import { extname, shellWord } from "../../files/paths.ts";
import { jsonIn } from "../../text/json.ts";
import type { Language, ProjectText } from "../language.ts";

const Names = z.record(z.string(), z.unknown()).default({});
const Manifest = z.object({ scripts: Names, dependencies: Names, devDependencies: Names });
const CHECKS = ["typecheck", "type-check"];

export const LISTENS = /\.listen\(|\bserve\(\{/;

function manifestOf(project: ProjectText) {
  const { scripts, dependencies, devDependencies } =
    jsonIn(project.text("package.json")?.trim() ?? "", Manifest) ?? Manifest.parse({});
  return { scripts, hasVite: "vite" in { ...dependencies, ...devDependencies } && project.has("index.html") };
}

/** The scripts that check and build it, in order. `vite` stands for Vite's own build, where no script names that. */
export function buildScripts(project: ProjectText): string[] {
  const { scripts, hasVite } = manifestOf(project);
  return [...CHECKS.filter((name) => name in scripts), ...("build" in scripts ? ["build"] : hasVite ? ["vite"] : [])];
}

export function buildCommands(project: ProjectText): string[] {
  const builds = buildScripts(project).filter((name) => !CHECKS.includes(name));
  const commands = builds.map((name) => (name === "vite" ? "npx vite build" : "npm run build"));
  return project.has("package.json") ? ["npm install", ...commands] : [];
}

/** A server's own start script, or for a front end alone, Vite's server of what it has built. */
export function server(entry: string, project: ProjectText): string[] | undefined {
  const { scripts, hasVite } = manifestOf(project);
  const isOwn = (path: string) =>
    /\.[cm]?[jt]s$/.test(path) && !/(^|[/.])(tests?|spec|examples?|scripts)[/.]/.test(path);
  const sources = project.paths.filter(isOwn);
  const listens = [entry, ...(sources.length <= 40 ? sources : [])].some((path) =>
    LISTENS.test(project.text(path) ?? ""),
  );
  if (listens && "start" in scripts) return ["npm start"];
  return hasVite && !LISTENS.test(project.text(entry) ?? "") ? ["npx vite preview"] : undefined;
}

export const directions: Language["directions"] = (entry, project) => {
  const plain = /\.html?$/.test(entry)
    ? undefined
    : `${extname(entry).includes("ts") ? "npx tsx" : "node"} ${shellWord(entry)}`;
  return { prepare: buildCommands(project), start: server(entry, project)?.[0] ?? plain };
};
