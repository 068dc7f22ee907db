import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../errors.ts";
import { toBytes } from "../files/files.ts";
import { ForgeError, type News } from "../forge/forge.ts";
import { forgeOf } from "../forge/open.ts";
import type { Tidings } from "../project/event.ts";
import { type Head, runningStep } from "../project/head.ts";
import { maskSecrets } from "../secrets/mask.ts";
import { printable, shorten } from "../text/markdown.ts";
import { committerOf } from "../transfer/branch.ts";
import type { RouterDeps } from "./router/deps.ts";
import { keys } from "./store/keys.ts";

/** The rest waits for the next round, so that a large review floods no thread. */
const MOST_AT_ONCE = 10;
const TEXT_CHARS = 8_000;
const HANDED: News["kind"][] = ["comment", "changesRequested", "approved"];
const FORGE = { id: "forge", name: "the forge" };

/** Polls one platform's open pull requests, and puts what is new into their projects' inboxes. */
export class Follower {
  readonly #deps: RouterDeps;
  readonly #stopping = new AbortController();
  #running: Promise<void> | undefined;

  constructor(deps: RouterDeps) {
    this.#deps = deps;
  }

  start(): void {
    if (this.#deps.repositories.length > 0) this.#running ??= this.#run();
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#running;
  }

  async #run(): Promise<void> {
    const { projects, platform, pollSeconds, log } = this.#deps;
    const { signal } = this.#stopping;
    const warn = (error: unknown): [] => {
      if (!signal.aborted) log.warn({ error: messageOf(error) }, "A pull request could not be looked at");
      return [];
    };
    while (await sleep(pollSeconds * 1000, true, { signal, ref: false }).catch(() => false)) {
      for (const id of await projects.records.list(keys.followed(platform.name)).catch(warn))
        await this.#look(id).catch(warn);
    }
  }

  async #look(id: string): Promise<void> {
    const { projects, platform, repositories, inboxes } = this.#deps;
    const head = await projects.head(id);
    const { pull } = head ?? {};
    // The entry is written just before the head that has the pull request.
    if (head && !pull && runningStep(head)) return;
    if (!head || !pull) return projects.records.delete(keys.followed(platform.name, id));
    const repository = repositories.find(({ name }) => name === head.repository?.name);
    const forge = repository && (await forgeOf(repository));
    const all = await forge?.news(pull.number, committerOf(id), this.#stopping.signal).catch(asTrouble);
    const known = new Set([...pull.told, `push-${head.repository?.seen?.commit}`]);
    const fresh = all?.filter(({ key }) => !known.has(key)).slice(0, MOST_AT_ONCE) ?? [];
    if (fresh.length === 0) return;
    const items = await Promise.all(fresh.map((news) => this.#screened(head, news)));
    const event = { person: FORGE, action: { kind: "news" as const, pull: pull.number, items }, notices: [] };
    await inboxes.submit(head, undefined, event);
  }

  /** The text is stored as the thread sees it, so that a later edit on the forge cannot slip behind a button. */
  async #screened({ id }: Head, news: News): Promise<Tidings> {
    const { projects, secrets } = this.#deps;
    const text = shorten(maskSecrets(printable(news.text), secrets), TEXT_CHARS);
    const mayHand = news.kind === "check" || (text !== "" && HANDED.includes(news.kind));
    const hash = mayHand ? (await projects.contents(id).save("", toBytes(text), "coder")).hash : undefined;
    const url = news.url && /^https?:\/\/[^\s<>]{1,500}$/.test(news.url) ? news.url : undefined;
    return { ...news, text, url, hash };
  }
}

/** The thread hears once of what will not pass by itself. */
function asTrouble(error: unknown): News[] {
  if (!(error instanceof ForgeError)) throw error;
  return error.isPassing ? [] : [{ key: `trouble-${error.status}`, kind: "trouble", who: "", text: error.message }];
}
