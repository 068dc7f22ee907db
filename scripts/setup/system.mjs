import { agrees, hasPerson, remember, skipped, sudo } from "./consent.mjs";
import { isOnPath, run, say } from "./shell.mjs";

/** @param {string[]} names */
function aptInstall(names) {
  if (!run([...sudo(), "true"])) return;
  const apt = [...sudo(), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-o", "DPkg::Lock::Timeout=120"];
  /** @param {string[]} some */
  const install = (some) => run([...apt, "install", "--yes", "--no-install-recommends", ...some]);
  run([...apt, "update"]);
  // One name that this distribution lacks must not cost the others.
  if (!install(names) && names.length > 1) for (const name of names) install([name]);
}

/** @param {string[]} names */
function adviseWithoutApt(names) {
  if (process.platform === "linux") say("Install those that are missing with your package manager; names may differ.");
  else if (!isOnPath("docker") && !isOnPath("podman")) say("Install Docker or Podman, and Threadsmith does the rest.");
  remember(names);
}

/**
 * Installs what is missing, if it can and may. The caller carries on either way.
 * @param {import("./packages.mjs").Packages} packages
 * @param {{ purpose: string, tryOnce?: boolean }} options `tryOnce` remembers a failure as it does a refusal.
 */
export async function ensureSystemPackages(packages, { purpose, tryOnce = false }) {
  const missing = () => Object.keys(packages).filter((name) => !packages[name]?.() && !skipped().includes(name));
  const names = missing();
  if (names.length === 0) return;
  say(`Threadsmith uses these system packages ${purpose}: ${names.join(" ")}`);
  if (!isOnPath("apt-get")) return adviseWithoutApt(names);
  const declined = hasPerson() && !(await agrees("Install them with apt now?"));
  if (!declined) aptInstall(names);
  const left = missing();
  if (left.length === 0) return;
  say(`Carrying on without them. To install them yourself: sudo apt install ${left.join(" ")}`);
  if (declined || tryOnce) remember(left);
}
