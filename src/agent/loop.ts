import { SPEAKER_NAMES } from "../chat/platform.ts";
import { type Exchange, ModelError, type ModelRequest } from "../model/model.ts";
import { estimatePrompt } from "../model/reply.ts";
import type { Persona } from "../project/schema.ts";
import { count, paragraphs } from "../text/markdown.ts";
import { within } from "./blanking.ts";
import type { EntryOf, Journal } from "./journal.ts";
import type { Kit } from "./kit.ts";
import { Steering } from "./steering.ts";
import { callsIn, opensRunBlock } from "./text-calls.ts";
import { BadReply, OutOfTokens, type Voice } from "./voice.ts";

type Opening = Pick<ModelRequest, "system" | "user" | "images">;
type Spoken = EntryOf<"reply">["reply"];

/** How the replies are followed. */
export interface Listener {
  /** For one reply, as it streams. */
  watch(): NonNullable<ModelRequest["onText"]>;
  /** Applies the edits that came beside calls. Throws a Refusal for any that fail. */
  lay?(text: string, isBesideNative: boolean): Promise<string | undefined>;
}

const WARN_AT_CALLS = 3;
const MOST_ALIKE = 3;
const DURATION = /\d[\d.]{0,12} ?m?s\b/g;

/** Whether a turn ended for want of calls, tokens, sense or a server. What it did until then may still be good. */
export function hasRunOut(error: unknown): error is Error {
  const isModels = error instanceof ModelError && !["aborted", "tools"].includes(error.fault);
  return isModels || error instanceof BadReply || error instanceof OutOfTokens;
}

/** One persona's turn: it is asked, its calls are run, and it is asked again, until a reply makes no call. */
export class Conversation {
  readonly #voice: Voice;
  readonly #persona: Persona;
  readonly #kit: Kit;
  readonly #journal: Journal;
  readonly #signal: AbortSignal | undefined;
  readonly #steering: Steering;
  #opening: Opening = { system: "", user: "" };
  #exchanges: Exchange[] = [];
  #last: Spoken | undefined;
  #callsLeft: number;
  /** How often each call has been made, with the same result, since a file last changed. */
  #alike = new Map<string, number>();

  constructor(voice: Voice, persona: Persona, kit: Kit, journal: Journal, signal?: AbortSignal) {
    this.#voice = voice;
    this.#persona = persona;
    this.#kit = kit;
    this.#journal = journal;
    this.#signal = signal;
    this.#steering = new Steering(voice, persona);
    this.#callsLeft = voice.agency?.mostCalls ?? Number.POSITIVE_INFINITY;
  }

  /** Once it has, its opening stays, and the conversation only grows. */
  get hasWorked(): boolean {
    return this.#exchanges.length > 0;
  }

  /** Says why the last reply will not do. Before any work, a new opening says so instead. */
  sendBack(remark: string): void {
    const last = this.#exchanges.at(-1);
    if (last && this.#last) this.#exchanges.push({ ...this.#last, results: [], remark });
    else if (last) last.remark = paragraphs(last.remark, remark);
  }

  async ask(opening: Opening, listener: Listener): Promise<Pick<Spoken, "text" | "stopped">> {
    if (!this.hasWorked) this.#opening = opening;
    for (;;) {
      if (this.#callsLeft <= 0) throw new BadReply(this.#outOfCalls());
      const { reply, heard, mustAnswer } = await this.#call(listener);
      const text = this.#steering.take(heard, reply.text);
      const written =
        reply.calls.length > 0 || reply.stopped
          ? undefined
          : callsIn(text, this.#kit.form === "text" && !this.hasWorked);
      const calls = written?.calls ?? reply.calls;
      if (calls.length === 0 && !written) {
        if (text === reply.text || text.includes("```") || mustAnswer) return { text, stopped: reply.stopped };
        this.#exchanges.push({ ...reply, results: [], remark: "That is passed on. Go on, or give your last reply." });
        continue;
      }
      const lay = async () => listener.lay?.(written?.rest ?? text, !written);
      if (mustAnswer) {
        await lay().catch(() => undefined);
        throw new BadReply(this.#outOfCalls());
      }
      const done = await this.#journal.once("results", () => this.#kit.perform(calls, lay));
      this.#kit.take(done);
      this.#exchanges.push({ ...reply, results: done.results, remark: this.#noteRepeats(calls, done) });
    }
  }

  async #call(listener: Listener): Promise<EntryOf<"reply">> {
    const [watch, last] = [listener.watch(), this.#exchanges.at(-1)];
    let isNew = false;
    const entry = await this.#journal.once("reply", async () => {
      isNew = true;
      const heard = last ? await this.#steering.news() : [];
      const left = Math.min(this.#callsLeft, (last && this.#last?.affords) ?? Number.POSITIVE_INFINITY);
      // If this call fails, there is no reply to send back.
      this.#last = undefined;
      const mustAnswer = left <= 1 || this.#isStuck();
      const remark = last && paragraphs(last.remark, this.#steering.remarkOn(heard), urging(mustAnswer ? 1 : left));
      const onText = (text: string) => (opensRunBlock(text) ? undefined : watch(text));
      const question = {
        ...this.#promptWith(remark),
        persona: this.#persona,
        signal: this.#signal,
        mustAnswer,
        onText,
      };
      const { usage: _, warning: __, lostPictures: ___, ...reply } = await this.#voice.ask(question);
      const { system, user } = this.#opening;
      return { kind: "reply", told: last ? { user: remark } : { system, user }, heard, mustAnswer, reply };
    });
    if (!isNew) this.#promptWith(entry.told.user);
    if (!isNew && entry.reply.stopped) watch(entry.reply.text);
    this.#last = entry.reply;
    this.#callsLeft--;
    return entry;
  }

  #promptWith(remark: string | undefined) {
    const last = this.#exchanges.at(-1);
    if (last) last.remark = remark;
    const prompt = { ...this.#opening, tools: this.#kit.specs };
    const tokensOf = (exchanges: Exchange[]) => estimatePrompt({ ...prompt, exchanges });
    if (last) this.#exchanges = within(this.#voice.promptTokens, this.#exchanges, tokensOf);
    return { ...prompt, exchanges: this.#exchanges };
  }

  #noteRepeats(
    calls: { name: string; arguments: string }[],
    { files, results }: EntryOf<"results">,
  ): string | undefined {
    if (files.length > 0) this.#alike.clear();
    const signature = JSON.stringify([calls.map((call) => [call.name, call.arguments]), results]).replace(DURATION, "");
    const times = (this.#alike.get(signature) ?? 0) + 1;
    this.#alike.set(signature, times);
    return times === MOST_ALIKE - 1
      ? "You did just that before, and no file has changed since. Do something else."
      : undefined;
  }

  #isStuck(): boolean {
    return [...this.#alike.values()].some((times) => times >= MOST_ALIKE);
  }

  #outOfCalls(): string {
    const why = this.#isStuck()
      ? "kept repeating the same call"
      : this.#callsLeft > 0
        ? "ran out of tokens"
        : `used all its ${count(this.#voice.agency?.mostCalls ?? 0, "call")} (\`THREADSMITH_TURN_CALLS\`)`;
    return `The ${SPEAKER_NAMES[this.#persona]} ${why} before it had finished.`;
  }
}

function urging(callsLeft: number): string | undefined {
  if (callsLeft <= 1) return "This is your last reply. Call no tool: give your answer now, in its form.";
  return callsLeft <= WARN_AT_CALLS
    ? `You have ${callsLeft} replies left, the last for your answer. Finish up.`
    : undefined;
}
