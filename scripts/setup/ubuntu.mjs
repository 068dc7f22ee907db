// What Ubuntu needs beyond packages. This comes after the build, since `doctor` gives the same commands.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, relative } from "node:path";
import { LOAD_PROFILE, lacksProfile, PROFILE_PATH, restrictsNamespaces } from "../../dist/src/sandbox/apparmor.js";
import { headlessShell, shellInstaller } from "../../dist/src/verify/browser/headless-shell.js";
import { agrees, hasPerson, remember, skipped, sudo } from "./consent.mjs";
import { inProject, run, say } from "./shell.mjs";

const NOBODY = 65_534;

function needsProfile() {
  if (!restrictsNamespaces()) return false;
  // Root is exempt, but its runs are handed to a user who is not.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  const trial = ["--unshare-all", "--ro-bind", "/", "/", "true"];
  return lacksProfile(spawnSync("bwrap", trial, { ...user, cwd: "/", encoding: "utf8" }).stderr ?? "");
}

/** Unlike a package, a change to the machine's security takes a person's yes. */
export async function ensureProfile() {
  if (skipped().includes("apparmor-profile") || !needsProfile()) return;
  say("AppArmor keeps user namespaces from bubblewrap, so the sandbox cannot start.");
  say(`A profile in ${PROFILE_PATH} would allow them to bubblewrap and what it starts, for every user.`);
  if (hasPerson() && (await agrees("Add it now?")) && run([...sudo(), "sh", "-c", LOAD_PROFILE])) return;
  say(`Carrying on without it. To add it yourself: sudo sh -c '${LOAD_PROFILE}'`);
  if (hasPerson()) remember(["apparmor-profile"]);
}

/** @param {{ tryOnce?: boolean }} options as for packages */
async function installShell({ tryOnce = false }) {
  say("Ubuntu's Chromium is a snap, which cannot start in the sandbox. Web pages need Playwright's build of it.");
  const declined = hasPerson() && !(await agrees("Download it, and install its libraries with apt, now?"));
  // The sandbox reads it as another user.
  const umask = process.umask(0o022);
  if (!declined && run([...sudo(), "true"])) run(shellInstaller());
  process.umask(umask);
  if (headlessShell()) return;
  say("Carrying on without it. `npm start -- doctor` gives the command that installs it.");
  if (declined || tryOnce) remember(["headless-shell"]);
}

/** @param {{ tryOnce?: boolean }} options */
export async function ensureBrowser(options) {
  // Some of its kin have a real one.
  if (statSync("/usr/bin/chromium", { throwIfNoEntry: false })?.isFile()) return;
  if (!headlessShell() && !skipped().includes("headless-shell")) await installShell(options);
  // npm puts this folder on the PATH, where the tests and the `host` sandbox look.
  const [shell, launcher] = [headlessShell(), inProject("node_modules", ".bin", "chromium")];
  if (!shell) return;
  const path = relative(dirname(launcher), shell);
  if (existsSync(launcher) && readFileSync(launcher, "utf8").includes(path)) return;
  mkdirSync(dirname(launcher), { recursive: true });
  writeFileSync(launcher, `#!/bin/sh\nexec "\${0%/*}/${path}" "$@"\n`, { mode: 0o755 });
}
