// Puts the packages where the project's manager would have.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";

/** Beyond these, a copy would take too long and too much of the run's disk. */
const MOST = { bytes: 900 * 2 ** 20, files: 120_000 };
const { node_modules: lent, NODE_PACKAGES } = process.env;

/** A folder of links and not one link: runners write their caches here, and workspaces are found by relative links. */
function linkEach(from, to) {
  mkdirSync(to, { recursive: true });
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, place] = [join(from, entry.name), join(to, entry.name)];
    if (/^\.(vite|cache$)/.test(entry.name) || existsSync(place)) continue;
    if (entry.isSymbolicLink()) symlinkSync(readlinkSync(source), place);
    else if (entry.isDirectory() && /^(@|\.bin$)/.test(entry.name)) linkEach(source, place);
    else if (to.endsWith(".bin")) execFileSync("cp", [source, place]);
    else symlinkSync(source, place);
  }
}

if (lent) {
  linkEach(lent, "node_modules");
} else {
  const { places, bytes, files } = JSON.parse(readFileSync(join(NODE_PACKAGES, "installed.json"), "utf8"));
  for (const place of places) {
    const source = join(NODE_PACKAGES, "tree", place);
    mkdirSync(dirname(place), { recursive: true });
    // Tools tell the project from a package by its real path, so a copy is the more faithful.
    if ((bytes > MOST.bytes || files > MOST.files) && statSync(source).isDirectory()) linkEach(source, place);
    else execFileSync("cp", ["-RPf", source, dirname(place)]);
  }
}
