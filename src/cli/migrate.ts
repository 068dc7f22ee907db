import { migrateStore } from "../../storage/postgres/migrate.ts";
import { SetupError } from "../errors.ts";
import { typed } from "../invocation.ts";
import { loadSettings } from "./environment.ts";

export async function migrate(): Promise<number> {
  const { THREADSMITH_DATA_DIR: dataDir, THREADSMITH_DATABASE_URL: url } = loadSettings();
  if (!url) throw new SetupError("Set THREADSMITH_DATABASE_URL to the PostgreSQL database that the store moves to.");
  const { projects, records } = await migrateStore(dataDir, url);
  console.log(`Copied and verified ${records} records, of ${projects} ${projects === 1 ? "project" : "projects"}.`);
  console.log(`The SQLite store in ${dataDir} is as it was. Now run ${typed("start")} and ${typed("worker")}.`);
  return 0;
}
