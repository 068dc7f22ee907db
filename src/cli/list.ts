import { formatBytes } from "../files/limits.ts";
import { typed } from "../invocation.ts";
import { table } from "../text/markdown.ts";
import { withApp } from "./app.ts";
import { loadSettings } from "./environment.ts";
import { announce } from "./logger.ts";

export function list({ json, sizes }: { json?: boolean; sizes?: boolean }): Promise<number> {
  return withApp(loadSettings(), async ({ core: { projects } }) => {
    const rows = [];
    for (const listing of await projects.all()) {
      const head = await projects
        .head(listing.id)
        .catch(() => announce(`${listing.name} (${listing.id}) is damaged, and left out.`));
      if (!head) continue;
      const { name, phase, version, verdict, thread, id } = head;
      rows.push({
        name,
        phase,
        version: version?.number ?? 0,
        verdict: verdict?.is ?? null,
        platform: thread.platform,
        id,
        ...(sizes && { creator: head.creator.name, bytes: await projects.room.used(id) }),
      });
    }
    if (sizes) rows.sort((a, b) => (b.bytes ?? 0) - (a.bytes ?? 0));
    if (json) console.log(JSON.stringify(rows));
    else if (rows.length === 0) console.log(`There is no project yet. ${typed("chat")} starts one.`);
    else
      console.log(tableOf(rows.map(({ bytes, ...row }) => (sizes ? { ...row, size: formatBytes(bytes ?? 0) } : row))));
    return 0;
  });
}

function tableOf(rows: object[]): string {
  // A creator's name is a stranger's text, and must not steer the terminal.
  const plain = (cell: unknown) => String(cell ?? "").replace(/\p{Cc}/gu, " ");
  return table([Object.keys(rows[0] ?? {}), ...rows.map((row) => Object.values(row).map(plain))]);
}
