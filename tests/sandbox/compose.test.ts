import { execFileSync, execSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { RUN_PACKAGES } from "../../scripts/setup/packages.mjs";
import { assetPath } from "../../src/assets.ts";
import { SANDBOX_NEEDS } from "../../src/verify/languages.ts";
import { folderWith } from "./support.ts";

const read = (path) => readFileSync(assetPath(path), "utf8");
const { services } = parse(read("compose.yaml"), { merge: true });
const podman = (...args) => execFileSync("podman", args, { encoding: "utf8", stdio: "pipe" }).trim();
const image = `localhost/threadsmith-test-context:${process.pid}`;

const PRIVATE = [".env", ".env.local", "src/.env", "threadsmith-data/threadsmith.sqlite", ".git/config", "deploy.key"];
const NEEDED = ["package.json", "scripts/setup/goals.mjs", "src/cli/main.ts"];

// It holds what a build is sent of this folder, and no system. This machine's is mounted in it.
beforeAll(() => {
  const files = Object.fromEntries([...PRIVATE, ...NEEDED].map((path) => [path, ""]));
  const folder = folderWith({
    ...files,
    ".dockerignore": read(".dockerignore"),
    Dockerfile: "FROM scratch\nCOPY . /sent",
  });
  podman("build", "--tag", image, folder);
});
afterAll(() => podman("rmi", "--force", image));

/** Runs the bot's Node as the compose file would, with this machine's programs in place of the image's. */
function inContainer(args, { security_opt, cap_drop, tmpfs, pids_limit } = services.bot) {
  const shared = ["/usr", "/bin", "/lib", "/lib64", "/etc/alternatives"].filter(existsSync).map((path) => [path, path]);
  const mounts = [...shared, [process.execPath, "/node"], [assetPath(), "/opt/threadsmith"]];
  const options = [
    ...["--rm", "--network=none", "--ulimit=nofile=4096:4096", "--ulimit=nproc=16384:16384"],
    ...[
      "--read-only",
      "--user=10001",
      "--workdir=/tmp",
      "--env=THREADSMITH_SANDBOX=bwrap",
      "--env=THREADSMITH_MODEL=local",
    ],
    ...security_opt.map((option) => `--security-opt=${option}`),
    ...cap_drop.map((name) => `--cap-drop=${name}`),
    `--pids-limit=${pids_limit}`,
    ...tmpfs.map((folder) => `--tmpfs=${folder}`),
    ...mounts.map((pair) => `--volume=${pair.join(":")}:ro`),
  ];
  const { stdout, stderr } = spawnSync("podman", ["run", ...options, image, ...args], {
    cwd: assetPath(),
    encoding: "utf8",
  });
  return stdout + stderr;
}
const DOCTOR = ["/node", "/opt/threadsmith/dist/src/cli/main.js", "doctor"];

test("the sandbox works with what the compose file allows, and not with a covered /proc", () => {
  expect(inContainer(DOCTOR)).toMatch(/^ok +Sandbox: bwrap works.\nok +Python/m);
  const security_opt = services.bot.security_opt.filter((option) => !option.startsWith("systempaths"));
  expect(inContainer(DOCTOR, { ...services.bot, security_opt })).toMatch(/Can't mount proc.*compose\.yaml/);
});

test("the filter refuses a call that bubblewrap does not need", () => {
  const code = "import ctypes; c = ctypes.CDLL(None, use_errno=True); print(c.setns(-1, 0), ctypes.get_errno())";
  // Without it the error would be 9, for the descriptor.
  expect(inContainer(["/usr/bin/python3", "-c", code])).toBe("-1 1\n");
});

test("no service gets a privilege, a path of the host, or a port beyond loopback", () => {
  for (const { privileged, cap_add, network_mode, pid, volumes, ports = [] } of Object.values(services)) {
    expect([privileged, cap_add, network_mode, pid].filter(Boolean)).toEqual([]);
    expect(volumes.filter((volume) => !/^\w+:/.test(volume))).toEqual([]);
    expect(ports.filter((port) => !port.startsWith("127.0.0.1:"))).toEqual([]);
  }
  expect(services.worker.security_opt).toEqual(services.bot.security_opt);
});

test("a build is sent the sources, and no settings, store or key", () => {
  const container = podman("create", image, "none");
  const listed = execSync(`podman export ${container} | tar -t && podman rm ${container}`).toString();
  expect(listed.match(/(?<=^sent\/).*[^/\n]$/gm).sort()).toEqual(NEEDED);
});

test("the image installs all that npm start and the sandbox's own image do", () => {
  const words = read("docker/Dockerfile").split(/\s+/);
  const wanted = [...Object.keys(RUN_PACKAGES), ...SANDBOX_NEEDS.imagePackages];
  expect(wanted.filter((name) => !words.includes(name))).toEqual([]);
});
