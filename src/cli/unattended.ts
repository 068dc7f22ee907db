import { join } from "node:path";
import { plainScreen } from "../../adapters/terminal/screen.ts";
import { LOCAL_PERSON, LOCAL_PLACE, Terminal } from "../../adapters/terminal/terminal.ts";
import { textView } from "../../adapters/terminal/text-view.ts";
import { commandAction } from "../engine/entry.ts";
import { Refusal } from "../errors.ts";
import type { Head } from "../project/head.ts";
import type { App } from "./app.ts";
import { untilSignal } from "./signals.ts";

/** For `run` and `evolve`: a project of the terminal's, whose messages go to standard error. */
export async function openUnattended(app: App) {
  const view = textView(plainScreen(process.stderr), { unattended: true });
  const service = app.serve(new Terminal(view, join(app.settings.THREADSMITH_DATA_DIR, "projects")));
  await service.start({ recover: false });
  const { dispatcher } = service;
  const entry = service.entry(LOCAL_PERSON, LOCAL_PLACE);

  /** The project once it rests. Ctrl-C stops it. */
  async function atRest(id: string): Promise<Head> {
    void untilSignal().then(() => entry.submit(id, commandAction("stop")));
    await dispatcher.quiet();
    const head = await app.core.projects.head(id);
    if (!head) throw new Refusal("The project was deleted while it ran.");
    return head;
  }
  return { entry, dispatcher, atRest };
}
