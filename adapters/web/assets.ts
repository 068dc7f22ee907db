import { readdir, readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { basename, extname } from "node:path";
import { assetPath } from "../../src/assets.ts";
import type { Route } from "./server.ts";

const FOLDER = "adapters/web/page";
const TYPES = new Map([
  [".html", "text/html; charset=utf-8"],
  [".css", "text/css; charset=utf-8"],
  [".js", "text/javascript; charset=utf-8"],
  [".svg", "image/svg+xml"],
]);

/** A route for each of the page's own files, and for its Markdown parser. They hold no data, and so need no token. */
export async function pageRoutes(): Promise<Route[]> {
  const own = (await readdir(assetPath(FOLDER))).map((name) => assetPath(FOLDER, name));
  return [...own, createRequire(import.meta.url).resolve("marked")].flatMap((file): Route[] => {
    const [name, type] = [basename(file), TYPES.get(extname(file))];
    if (!type) return [];
    const path = name === "index.html" ? "" : name.replaceAll(".", "\\.");
    const read = async () => new Response(await readFile(file), { headers: { "content-type": type } });
    return [[new RegExp(`^GET /${path}$`), read]];
  });
}
