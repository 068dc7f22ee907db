import { join } from "node:path";
import { jsonView } from "../../adapters/terminal/json-view.ts";
import { converse, openLines } from "../../adapters/terminal/session.ts";
import { LOCAL_PERSON, LOCAL_PLACE, Terminal } from "../../adapters/terminal/terminal.ts";
import { textView } from "../../adapters/terminal/text-view.ts";
import { withApp } from "./app.ts";
import { loadSettingsWithModel } from "./environment.ts";
import { untilSignal } from "./signals.ts";

export async function chat({ json, dashboard }: { json?: boolean; dashboard?: boolean }): Promise<number> {
  const settings = await loadSettingsWithModel();
  return withApp(settings, async (app) => {
    if (dashboard) await (await import("./dashboard.ts")).openDashboard(app, []);
    await app.work();
    const lines = openLines(Boolean(process.stdin.isTTY && process.stdout.isTTY && !json));
    const view = json ? jsonView(process.stdout) : textView(lines.screen);
    const terminal = new Terminal(view, join(settings.THREADSMITH_DATA_DIR, "projects"));
    const service = app.serve(terminal);
    await service.start({ recover: false });
    service.follow();
    await service.dispatcher.erasures.watch();

    const hasProjects = (await app.core.projects.managedBy(LOCAL_PLACE, LOCAL_PERSON.id)).length > 0;
    if (!json) await terminal.greet(hasProjects);
    await Promise.race([untilSignal(), converse(terminal, lines, () => service.dispatcher.quiet())]);
    return 0;
  });
}
