// Runs the app for a preview. The bot reaches it by HTTP/2 on the job's own line, one stream for each connection.
import { createServer } from "node:http2";
import { connect, Socket } from "node:net";
import { Duplex } from "node:stream";
import { listeningApp } from "./app.mjs";

const app = await listeningApp({ seconds: 120 }).catch((error) => {
  console.error(error.message);
  process.exit(1);
});
const server = createServer().on("stream", (stream) => {
  stream.respond({ ":status": 200 });
  const socket = connect({ ...app.address, noDelay: true });
  stream.on("error", () => {}).on("close", () => socket.destroy());
  stream.pipe(socket.on("error", () => stream.destroy())).pipe(stream);
});
const readable = new Socket({ fd: Number(process.env.LIVE_IN), writable: false });
const writable = new Socket({ fd: Number(process.env.LIVE_OUT), readable: false });
server.emit("connection", Duplex.from({ readable, writable }));
await app.ended;
console.error(`The app ended with status ${app.status}.\n${app.log.slice(-1500)}`);
process.exit(1);
