/** A job of another process. It holds one folder of the cache until it is killed. */
import { join } from "node:path";
import { createLog } from "../../src/cli/logger.ts";
import { Cache, cached } from "../../src/sandbox/cache.ts";

const [dir, key] = process.argv.slice(2);
await new Cache(dir, 1e9, createLog("silent", [])).during(async () => {
  process.send(await cached(join(dir, "packages"), key, async () => {}));
  await new Promise((resolve) => process.on("disconnect", resolve));
});
