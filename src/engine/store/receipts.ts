import type { Incoming, PlatformName } from "../../chat/platform.ts";
import { keys } from "./keys.ts";
import type { Records } from "./records.ts";

/**
 * Which recent mentions and typed commands have been dealt with. They belong to no project: a refusal founds none,
 * and what was said to a project must not read as a new request once that has moved or been erased.
 */
export class Receipts {
  private readonly records: Records;
  private readonly platform: PlatformName;
  private readonly unsaved = new Map<string, number>();

  constructor(records: Records, platform: PlatformName) {
    this.records = records;
    this.platform = platform;
  }

  async has(incoming: Incoming): Promise<boolean> {
    const id = idOf(incoming);
    if (id === undefined) return false;
    return this.unsaved.has(id) || (await this.records.get(keys.receipt(this.platform, id))) !== undefined;
  }

  /** Never rejects. One that the store cannot take is kept for `tidy`. */
  async add(incoming: Incoming): Promise<void> {
    const id = idOf(incoming);
    if (id === undefined || incoming.lostAnswer?.()) return;
    this.unsaved.set(id, incoming.at);
    await this.save(id, incoming.at).catch(() => undefined);
  }

  /** Stores what could not be stored, and drops the receipts of messages that will not be read again. */
  async tidy(readFrom: number): Promise<void> {
    for (const [id, at] of this.unsaved) await this.save(id, at);
    for (const { id, at } of await this.records.list(keys.receipt(this.platform))) {
      if (at < readFrom) await this.records.delete(keys.receipt(this.platform, id));
    }
  }

  private async save(id: string, at: number): Promise<void> {
    await this.records.set(keys.receipt(this.platform, id), { id, at });
    this.unsaved.delete(id);
  }
}

/** Undefined for what no history holds, and for what means nothing outside a project. */
function idOf({ id, input, place }: Incoming): string | undefined {
  if (place.platform !== "discord" && place.platform !== "slack") return undefined;
  if (input.kind !== "text" || !(input.opensWith === "bot" || /^\s*[!/]/.test(input.text))) return undefined;
  // A channel that workspaces share is one channel, whichever of them a message is delivered under.
  return `${place.channel}:${id.replace(`${place.workspace}:`, "")}`;
}
