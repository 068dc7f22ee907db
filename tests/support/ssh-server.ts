import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import ssh2 from "ssh2";
import { onTestFinished } from "vitest";
import { scratch } from "./process.ts";

/** Serves one repository on loopback to the real `ssh`, for whoever holds `sshKey`. */
export async function startSshServer(repository: string) {
  const dir = scratch();
  const [hostKey, sshKey, otherKey] = ["host", "deploy key", "other"].map((name) => {
    execFileSync("ssh-keygen", ["-q", "-t", "ecdsa", "-N", "", "-f", join(dir, name)]);
    return join(dir, name);
  });
  const allowed = ssh2.utils.parseKey(readFileSync(`${sshKey}.pub`)).getPublicSSH();
  const server = new ssh2.Server({ hostKeys: [readFileSync(hostKey)] }, (client) => {
    client.on("error", () => {});
    client.on("authentication", (login) =>
      login.key?.data.equals(allowed) ? login.accept() : login.reject(["publickey"]),
    );
    client.on("session", (accept) =>
      accept().on("exec", (open, _, { command }) => {
        const channel = open();
        const service = spawn("git", [command.startsWith("git-receive") ? "receive-pack" : "upload-pack", repository]);
        channel.pipe(service.stdin).on("error", () => {});
        service.stdout.pipe(channel, { end: false });
        service.on("close", (status) => {
          channel.exit(status);
          channel.end();
        });
      }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const { port } = server.address();
  writeFileSync(join(dir, "known"), `[127.0.0.1]:${port} ${readFileSync(`${hostKey}.pub`)}`);
  const command = ({ knowsHost }) =>
    `ssh -F none -o IdentityAgent=none -o UserKnownHostsFile=${join(dir, knowsHost ? "known" : "none")}`;
  return { url: `ssh://git@127.0.0.1:${port}/acme/shop.git`, sshKey, otherKey, command };
}
