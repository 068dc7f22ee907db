// Makes one file of a page. Each quoted name of a file beside it becomes a `data:` address, in its scripts and styles too.
import { mkdtempSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, extname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { newPage } from "./pages.mjs";

const TEXTS = { ".js": "text/javascript", ".mjs": "text/javascript", ".css": "text/css", ".json": "application/json" };
const MEDIA = /^\.(png|jpe?g|gif|webp|svg|ico|woff2?|ttf|otf|mp3|ogg|wav|mp4|webm)$/;
const NAMED = /(?<=["'`(])[\w./@% -]{1,200}\.\w{2,5}(?=["'`)])/g;
const LARGEST = 8 * 2 ** 20;

function inlined(file, root, within) {
  return readFileSync(file, "utf8").replace(NAMED, (name) => {
    const places = [join(name.startsWith("/") ? root : dirname(file), name), join(dirname(within[0] ?? file), name)];
    const path = places.find((each) => each.startsWith(root) && statSync(each, { throwIfNoEntry: false })?.isFile());
    const kind = extname(name).toLowerCase();
    if (!path || !(kind in TEXTS || MEDIA.test(kind) || kind === ".html")) return name;
    if (kind === ".html" || path === file || within.includes(path)) throw new Error("It has several pages, or a cycle");
    const type = TEXTS[kind]
      ? `${TEXTS[kind]};charset=utf-8`
      : kind === ".svg"
        ? "image/svg+xml"
        : "application/octet-stream";
    const bytes = TEXTS[kind] ? Buffer.from(inlined(path, root, [...within, file])) : readFileSync(path);
    if (bytes.length > LARGEST) throw new Error("It is too large");
    return `data:${type};base64,${bytes.toString("base64")}`;
  });
}

/** Undefined for a page that needs nothing else, and for one that does not open cleanly when it is made so. */
export async function oneFileOf(file, root) {
  try {
    const html = inlined(file, root, []);
    if (html === readFileSync(file, "utf8") || html.length > LARGEST) return undefined;
    const [folder, errors] = [mkdtempSync(join(process.env.SCRATCH, "alone-")), new Set()];
    writeFileSync(join(folder, "page.html"), html);
    const page = await newPage(`${pathToFileURL(folder)}/`, errors);
    await page.goto("page.html");
    await page.waitForTimeout(300);
    return errors.size === 0 ? html : undefined;
  } catch {
    return undefined;
  }
}
