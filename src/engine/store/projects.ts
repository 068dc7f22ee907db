import type { PlatformName, Thread } from "../../chat/platform.ts";
import type { Head } from "../../project/head.ts";
import { Checkouts } from "./checkouts.ts";
import { Contents } from "./contents.ts";
import { Inbox } from "./inbox.ts";
import { removeFromIndexes } from "./index-entries.ts";
import { keys, type Listing, projectPrefix, threadPrefix, type Workspace } from "./keys.ts";
import type { Records } from "./records.ts";
import { Room } from "./room.ts";
import type { Scrubbed } from "./store.ts";

/** Finds projects. Index entries are written before the head, so one that leads nowhere is skipped. */
export class Projects {
  readonly records: Records;
  readonly checkouts: Checkouts;
  readonly room: Room;

  constructor(records: Records, checkouts = new Checkouts(), mostBytes?: number) {
    this.records = records;
    this.checkouts = checkouts;
    this.room = new Room(records.store, mostBytes);
  }

  contents(id: string): Contents {
    return new Contents(this, id);
  }

  inbox(id: string): Inbox {
    return new Inbox(this.records, id);
  }

  async head(id: string | undefined): Promise<Head | undefined> {
    const head = id ? await this.records.get(keys.head(id)) : undefined;
    return head?.deleted ? undefined : head;
  }

  async inThread(thread: Thread): Promise<Head | undefined> {
    const head = await this.head(await this.records.get(keys.thread(thread)));
    return head?.thread.thread === thread.thread ? head : undefined;
  }

  async named(place: Workspace, creator: string, name: string): Promise<Head | undefined> {
    return this.head(await this.records.get(keys.name(place, creator, name)));
  }

  /** The name itself, or with the first number that makes it free. A damaged project keeps its own: it may be restored. */
  async freeName(place: Workspace, creator: string, stem: string): Promise<string> {
    for (let number = 1; ; number++) {
      const name = number === 1 ? stem : `${stem}-${number}`;
      const id = await this.records.get(keys.name(place, creator, name));
      if (id === undefined || !(await this.exists(id))) return name;
    }
  }

  /** Damaged or not. */
  async exists(id: string): Promise<boolean> {
    return (await this.records.store.get(keys.head(id).key)) !== undefined;
  }

  createdBy(place: Workspace, user: string): Promise<string[]> {
    return this.records.list(keys.name(place, user));
  }

  /** Newest first. */
  async managedBy(place: Workspace, user: string): Promise<Listing[]> {
    return newestFirst(await this.records.list(keys.managed(place, user)));
  }

  /** Newest first. For the operator: it takes no notice of workspaces. */
  async all(): Promise<Listing[]> {
    return newestFirst(await this.records.list(keys.project()));
  }

  /** The heads of those that exist and are sound. */
  async heads(listings: Listing[]): Promise<Head[]> {
    const heads = await Promise.all(listings.map(({ id }) => this.head(id).catch(() => undefined)));
    return heads.filter((head) => head !== undefined);
  }

  /** Writes the index entries that lead to `head` and did not lead to `before`. */
  async index(head: Head, before?: Head): Promise<void> {
    const { id, name, createdAt, thread, creator } = head;
    const listing = { id, name, createdAt };
    const invited = head.managers.filter((user) => !before?.managers.includes(user));
    await Promise.all([
      !before && this.records.set(keys.project(id), listing),
      !before && this.records.set(keys.name(thread, creator.id, name), id),
      before?.thread.thread !== thread.thread && this.records.set(keys.thread(thread), id),
      head.pull && !before?.pull && this.records.set(keys.followed(thread.platform, id), id),
      ...invited.map((user) => this.records.set(keys.managed(thread, user, id), listing)),
    ]);
  }

  /** The threads that projects have or have left, from the index alone. */
  async threads(platform: PlatformName, within?: string): Promise<Omit<Thread, "private">[]> {
    return (await this.records.store.list(threadPrefix(platform, within))).map(([key]) => {
      const [workspace = "", channel = "", thread = ""] = key.split(":").slice(2);
      return { platform, workspace, channel, thread };
    });
  }

  /** Notes that a project is to be erased, and who is to hear of it. From here on, a crash only delays that. */
  async condemn(id: string, thread?: Thread): Promise<void> {
    if (await this.isErased(id)) return;
    await this.records.store.makeRoom();
    await this.records.set(keys.erasing(id), { id, at: Date.now(), thread });
    await this.records.set(keys.erased(id), true);
  }

  /** Safe to repeat. Leaves only a mark, which keeps a late copy of the founding event from bringing the project back. */
  async erase(id: string): Promise<Scrubbed> {
    await this.records.store.makeRoom();
    if (!(await this.isErased(id))) await this.records.set(keys.erased(id), true);
    await removeFromIndexes(this.records, id);
    // First, so that no head points at what is gone.
    await this.records.delete(keys.head(id));
    await this.records.erase(projectPrefix(id));
    await this.checkouts.erase(id);
    return this.records.store.scrub();
  }

  /** Removes what a step wrote just after its project was erased. */
  async sweep(id: string): Promise<boolean> {
    const isErased = await this.isErased(id);
    if (isErased) await this.erase(id);
    return isErased;
  }

  /** Removes the files of a project whose founding failed, which nobody could find to delete. */
  async abandon(id: string): Promise<void> {
    if (await this.exists(id)) return;
    await this.records.erase(projectPrefix(id));
    await this.records.store.scrub();
  }

  async isErased(id: string): Promise<boolean> {
    return (await this.records.get(keys.erased(id))) === true;
  }
}

function newestFirst(listings: Listing[]): Listing[] {
  return listings.toSorted((a, b) => b.createdAt - a.createdAt);
}
