import { SPEAKER_NAMES } from "../chat/platform.ts";
import { keyed } from "../personas/form.ts";
import { creditOf } from "../project/notes.ts";
import { isSaidAlike, type Persona, type Said } from "../project/schema.ts";
import { paragraphs } from "../text/markdown.ts";
import type { Agency, Voice } from "./voice.ts";

/** What managers say while a persona works. */
export class Steering {
  readonly #voice: Voice;
  readonly #persona: Persona;
  readonly #heard: Agency["heard"] = [];

  constructor(voice: Voice, persona: Persona) {
    this.#voice = voice;
    this.#persona = persona;
  }

  async news(): Promise<Said[]> {
    const waiting = (await this.#voice.agency?.waiting(this.#persona)) ?? [];
    return waiting.filter((said) => !this.#heard.some((each) => isSaidAlike(each, said)));
  }

  /** How the model is told of them. */
  remarkOn(news: Said[]): string {
    const parts = news.map((said, index) =>
      paragraphs(
        `The manager${creditOf({ ...said, number: 0 })} says, while you work:`,
        said.text,
        `That outranks the plan. If it asks for no change, as with a question or thanks, answer on one line that starts \`ASIDE ${this.#heard.length + index + 1}:\`, and go on.`,
      ),
    );
    return paragraphs(...parts);
  }

  /** Takes note of what the model was told and has answered, and returns its reply without those answers. */
  take(news: Said[], reply: string): string {
    const heard = news.map((said) => ({ ...said, isAside: false }));
    this.#heard.push(...heard);
    this.#voice.agency?.heard.push(...heard);
    const isAnswer = (line: string) => {
      const { key = "", value } = keyed(line) ?? {};
      const said = this.#heard[Number(/^aside (\d+)$/.exec(key)?.[1]) - 1];
      if (!said) return false;
      said.isAside = true;
      this.#voice.notice(`The ${SPEAKER_NAMES[this.#persona]}, while at work: ${value}`);
      return true;
    };
    return this.#heard.length === 0
      ? reply
      : reply
          .split("\n")
          .filter((line) => !isAnswer(line))
          .join("\n");
  }
}
