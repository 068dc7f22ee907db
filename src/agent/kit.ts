import { Refusal } from "../errors.ts";
import type { ToolCall, ToolResult, ToolSpec } from "../model/model.ts";
import type { Persona } from "../project/schema.ts";
import { STAND_IN_GUIDE, standInsIn } from "../secrets/veil.ts";
import { lines, paragraphs } from "../text/markdown.ts";
import type { Folder } from "./folder.ts";
import type { EntryOf } from "./journal.ts";
import { type Bench, specsOf, useTool } from "./tools.ts";
import type { ToolForm, Voice } from "./voice.ts";

const MOST_CALLS_AT_ONCE = 16;
const SHOWN_LINES = 6;
/** About 10,000 characters. */
const RESULT_TOKENS = 3_400;
/** Of the window, for all the results of one reply. */
const RESULTS_SHARE = 0.25;

const HOW_TO_CALL: Record<ToolForm, string> = {
  native: "That call came as text, so nothing was done. Make it through function calling, or answer with none.",
  text: "That is no form of call here, so nothing was done. Put a command in a fenced block tagged `run`, and give files in the form that you were told.",
  off: "You have no tools, so nothing was done. Answer in the form that you were told.",
};

/** A turn's tools, on its folder. It runs a reply's calls in order, and tells the thread of them. */
export class Kit {
  readonly form: ToolForm;
  readonly specs: ToolSpec[] | undefined;
  readonly #voice: Voice;
  readonly #folder: Folder | undefined;
  readonly #persona: Persona;
  #done: string[] = [];

  constructor(voice: Voice, persona: Persona, form: ToolForm, folder: Folder | undefined) {
    this.#voice = voice;
    this.#persona = persona;
    this.form = form;
    this.#folder = form === "off" ? undefined : folder;
    this.specs = folder && form === "native" ? specsOf(folder.canRun) : undefined;
  }

  /** `lay` applies the edits that came with the calls. */
  async perform(calls: Omit<ToolCall, "id">[], lay: () => Promise<string | undefined>): Promise<EntryOf<"results">> {
    const folder = this.#folder;
    if (!folder || calls.length === 0) {
      return { kind: "results", results: [{ text: HOW_TO_CALL[this.form] }], files: [], forbidden: [] };
    }
    const results = await resultsOf(calls, lay, this.#benchOn(folder, Math.min(calls.length, MOST_CALLS_AT_ONCE)));
    this.#voice.show(lines(...this.#done));
    const guided = (result: ToolResult) =>
      standInsIn(result.text).length > 0 ? { ...result, text: paragraphs(result.text, STAND_IN_GUIDE) } : result;
    return { kind: "results", results: results.map(guided), ...folder.drain() };
  }

  /** Results may come from the journal, of a folder that is gone. */
  take({ files, forbidden }: EntryOf<"results">): void {
    this.#folder?.restore(files, forbidden);
  }

  #benchOn(folder: Folder, calls: number): Bench {
    const voice = this.#voice;
    return {
      folder,
      resultTokens: Math.min(RESULT_TOKENS, Math.floor((voice.promptTokens * RESULTS_SHARE) / calls)),
      seesPictures: voice.agency?.seesPictures(this.#persona) ?? false,
      begin: (activity) => voice.show(lines(...this.#done), activity),
      end: (outcome) => {
        this.#done = [...this.#done, `- ${outcome}`].slice(-SHOWN_LINES);
      },
    };
  }
}

async function resultsOf(calls: Omit<ToolCall, "id">[], lay: () => Promise<string | undefined>, bench: Bench) {
  const results: ToolResult[] = [];
  let laid: string | undefined;
  try {
    laid = await lay();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return [{ text: `Your edits were refused, so none was applied and nothing was run. ${error.message}` }];
  }
  for (const [index, call] of calls.entries()) {
    const tooMany = { text: `Not done: make at most ${MOST_CALLS_AT_ONCE} calls at once.` };
    results.push(index < MOST_CALLS_AT_ONCE ? await useTool(call, bench) : tooMany);
  }
  return results.map((result, index) => (index === 0 ? { ...result, text: lines(laid, result.text) } : result));
}
