import { randomBytes } from "node:crypto";
import type { Echo, ToolCall } from "./model.ts";
import type { CallPiece, Fragment } from "./wire.ts";

type Detail = { type?: string; index?: number; text?: string };

/** Puts a reply's tool calls together from their pieces, with what the server wants back beside them. */
export class CallCollector {
  readonly #calls: (ToolCall & { index?: number })[] = [];
  readonly #fields: Record<string, unknown> = {};
  #items: Echo["items"];

  add({ calls = [], fields = {}, items }: Fragment): void {
    for (const piece of calls) this.#addPiece(piece);
    for (const [name, value] of Object.entries(fields)) {
      if (value !== undefined && value !== null) this.#fields[name] = joined(this.#fields[name], value);
    }
    this.#items = items ?? this.#items;
  }

  finish(model: string): { calls: ToolCall[]; echo: Echo } {
    const { extra_content: signature, ...fields } = this.#fields;
    const ids = new Set<string>();
    const calls = this.#calls
      .filter(({ name }) => name)
      .map(({ id: given, name, arguments: json, extra }, index) => {
        // Mistral takes only ids of nine letters and digits.
        const id = given && !ids.has(given) ? given : randomBytes(5).toString("hex").slice(1);
        ids.add(id);
        return { id, name, arguments: json || "{}", extra: extra ?? (index === 0 ? signature : undefined) };
      });
    return { calls, echo: { model, fields, items: this.#items } };
  }

  /** Gemini gives no index and may give no id, and Ollama gives every call the index 0. So a new id or name begins one. */
  #addPiece({ index, id, function: given = {}, extra_content: extra }: CallPiece): void {
    let call = this.#calls.findLast((each) => (id ? each.id === id : index === undefined || each.index === index));
    if (!call || (given.name && call.name && !id && (index === undefined || call.arguments.endsWith("}")))) {
      call = { id: id ?? "", name: "", arguments: "", index };
      this.#calls.push(call);
    }
    call.name ||= given.name ?? "";
    const part = given.arguments ?? "";
    call.arguments += typeof part === "string" ? part : JSON.stringify(part);
    call.extra = extra ?? call.extra;
  }
}

function joined(before: unknown, more: unknown): unknown {
  if (typeof more === "string") return `${before ?? ""}${more}`;
  return Array.isArray(more) ? more.reduce(withDetail, before ?? []) : more;
}

/** OpenRouter streams one block of reasoning as many details, and its signature holds only for the whole. */
function withDetail(details: Detail[], detail: Detail): Detail[] {
  const last = details.at(-1);
  if (detail.type !== "reasoning.text" || last?.type !== detail.type || last.index !== detail.index) {
    return [...details, detail];
  }
  const given = Object.fromEntries(Object.entries(detail).filter(([, value]) => value));
  return details.with(-1, { ...last, ...given, text: (last.text ?? "") + (detail.text ?? "") });
}
