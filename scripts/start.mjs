// `npm start`: the set-up and the bot in one process, since starting Node twice would cost more than all the checks.
import { pathToFileURL } from "node:url";
import { MAIN } from "./setup/build.mjs";
import { setUp } from "./setup/goals.mjs";

/** npm passes a signal only to its shell. Debian's then dies without passing it on, and the bot would be left running. */
function hangUpWithParent() {
  const parent = process.ppid;
  const watch = setInterval(() => {
    if (process.ppid === parent) return;
    clearInterval(watch);
    process.kill(process.pid, "SIGHUP");
  }, 200).unref();
}

if (process.env.npm_lifecycle_event) hangUpWithParent();
await setUp("start");
process.argv[1] = MAIN;
await import(pathToFileURL(MAIN).href);
