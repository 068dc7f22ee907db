// Runs the app for one Python test: prints its address, or why it has none, and ends it when the input ends.
import { text } from "node:stream/consumers";
import { listeningApp } from "./app.mjs";

const app = await listeningApp({ isCopy: true }).catch((error) => void console.log(error.message));
if (app) {
  console.log(app.url);
  await text(process.stdin);
  await app.stop();
}
