import { existsSync, readFileSync } from "node:fs";
import { isOnPath } from "./shell.mjs";

/**
 * Debian's name of each package, and how to tell that it is here. A look at a file is far quicker than dpkg.
 * @typedef {Record<string, () => boolean>} Packages
 */

/** @param {string} path */
const file = (path) => () => existsSync(path);
/** @param {string} name */
const program = (name) => () => isOnPath(name) || existsSync(`/usr/sbin/${name}`);
/** @param {string} name */
const pythonModule = (name) => file(`/usr/lib/python3/dist-packages/${name}`);
/**
 * For a package whose files have a version in their paths.
 * @param {string} name
 */
const debianPackage = (name) => () =>
  ["", ":amd64", ":arm64"].some((suffix) => existsSync(`/var/lib/dpkg/info/${name}${suffix}.md5sums`));

export const IS_UBUNTU =
  existsSync("/etc/os-release") && /^ID(_LIKE)?=.*\bubuntu\b/m.test(readFileSync("/etc/os-release", "utf8"));

/** @type {Packages} */
export const RUN_PACKAGES = {
  git: program("git"),
  "openssh-client": program("ssh"),
  bubblewrap: program("bwrap"),
  "python3-pip": pythonModule("pip"),
  "python3-pytest": pythonModule("pytest"),
  "python3-pygame": pythonModule("pygame"),
  "python3-tk": debianPackage("python3-tk"),
  xvfb: program("Xvfb"),
  xdotool: program("xdotool"),
  "x11-apps": program("xwd"),
  "x11-xkb-utils": program("xkbcomp"),
  "xkb-data": file("/usr/share/X11/xkb"),
  "fonts-dejavu-core": file("/usr/share/fonts/truetype/dejavu"),
  // On Ubuntu this name brings a snap. See ubuntu.mjs.
  ...(!IS_UBUNTU && { chromium: program("chromium") }),
};

/** @type {Packages} */
export const TEST_PACKAGES = {
  podman: program("podman"),
  runc: program("runc"),
  postgresql: debianPackage("postgresql"),
  "golang-go": program("go"),
  cargo: program("cargo"),
};

/** @type {Packages} */
export const SQLITE_BUILD_PACKAGES = {
  "g++": program("g++"),
  make: program("make"),
  "python3-setuptools": pythonModule("setuptools"),
  "libsqlite3-dev": file("/usr/include/sqlite3.h"),
};
