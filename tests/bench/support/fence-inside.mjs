// Runs a command inside the fence. Each socket file in the folder is first served on the loopback port that names it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";

const [sockets, program, ...args] = process.argv.slice(2);
for (const port of readdirSync(sockets)) {
  const server = createServer((client) => pipeline(client, connect(join(sockets, port)), client, () => {}));
  await once(server.listen(Number(port), "127.0.0.1"), "listening");
}
const [status] = await once(spawn(program, args, { stdio: "inherit" }), "exit");
process.exit(status ?? 1);
