import type { Core } from "../../src/engine/core.ts";
import { batches } from "../../src/engine/store/batches.ts";
import { type KeptPost, keys } from "../../src/engine/store/keys.ts";

/** The stored thread of one project of the page. */
export class KeptPosts {
  private readonly core: Core;
  private readonly project: string;

  constructor(core: Core, project: string) {
    this.core = core;
    this.project = project;
  }

  private get records() {
    return this.core.projects.records;
  }

  /** Safe to repeat. A post counts once the order names it. */
  async add(post: KeptPost): Promise<void> {
    await this.records.set(keys.post(this.project, post.key), post);
    await this.records.update(keys.postOrder(this.project), (order = []) =>
      order.includes(post.key) ? undefined : [...order, post.key],
    );
    await this.announce();
  }

  /** There is one draft at most, which is shown below all posts. */
  async setDraft(post: KeptPost): Promise<void> {
    await this.records.set(keys.draftPost(this.project), post);
    await this.announce();
  }

  dropDraft(): Promise<void> {
    return this.records.delete(keys.draftPost(this.project));
  }

  draft(): Promise<KeptPost | undefined> {
    return this.records.get(keys.draftPost(this.project));
  }

  get(key: string): Promise<KeptPost | undefined> {
    return this.records.get(keys.post(this.project, key));
  }

  async order(): Promise<string[]> {
    return (await this.records.get(keys.postOrder(this.project))) ?? [];
  }

  /** Those that are sound. */
  async read(wanted: string[]): Promise<KeptPost[]> {
    const posts: (KeptPost | undefined)[] = [];
    for (const batch of batches(wanted)) {
      posts.push(...(await this.records.getMany(batch.map((key) => keys.post(this.project, key)))));
    }
    return posts.filter((post) => post !== undefined);
  }

  /** The project may have been erased during the write. */
  private async announce(): Promise<void> {
    await this.core.projects.sweep(this.project);
    this.core.bus.publish({ kind: "changed", project: this.project });
  }
}
