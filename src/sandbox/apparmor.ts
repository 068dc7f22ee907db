// From 24.04 on, Ubuntu gives a program no rights in a user namespace unless an AppArmor profile grants them.
import { existsSync, readFileSync } from "node:fs";

const SWITCH = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
const PROFILE = "abi <abi/4.0>, profile threadsmith-bwrap /usr/bin/bwrap flags=(unconfined) { userns, }";
export const PROFILE_PATH = "/etc/apparmor.d/threadsmith-bwrap";

/** Run as root, it saves the profile and loads it. It reads no file of ours, so it also serves a container's host. */
export const LOAD_PROFILE = `echo "${PROFILE}" > ${PROFILE_PATH} && apparmor_parser --replace ${PROFILE_PATH}`;

export const restrictsNamespaces = () => existsSync(SWITCH) && readFileSync(SWITCH, "utf8").trim() === "1";

/** Whether this, said by bubblewrap, shows that it lacks the profile. */
export function lacksProfile(complaint: string): boolean {
  return /Failed RTM_NEW(ADDR|LINK)|setting up uid map: Permission denied/.test(complaint) && restrictsNamespaces();
}
