import type { Exchange } from "../model/model.ts";

const BLANK = "[Left out to make room. Call again if you need it.]";
/** Each rewrite costs the server's cache, so one frees much. */
const SHARE_LEFT = 0.5;
const LONG_ARGUMENT = 400;

function blanked(exchange: Exchange): Exchange {
  const short = (call: Exchange["calls"][number]) =>
    call.arguments.length > LONG_ARGUMENT && call.name !== "bash"
      ? { ...call, arguments: pathOnly(call.arguments) }
      : call;
  return {
    ...exchange,
    calls: exchange.calls.map(short),
    results: exchange.results.map((result) => (result.text.length > BLANK.length ? { text: BLANK } : result)),
  };
}

function pathOnly(json: string): string {
  return `{${/"path": ?"[^"\\]*"/.exec(json)?.[0] ?? ""}}`;
}

/** Exchanges that fit `room`: as they are, else with the oldest blanked, else without those. The last is always whole. */
export function within(room: number, exchanges: Exchange[], tokensOf: (some: Exchange[]) => number): Exchange[] {
  if (tokensOf(exchanges) <= room) return exchanges;
  const opening = tokensOf([]);
  const isOver = (some: Exchange[]) => tokensOf(some) > opening + (room - opening) * SHARE_LEFT;
  const kept = [...exchanges];
  for (const [index, exchange] of exchanges.slice(0, -1).entries()) if (isOver(kept)) kept[index] = blanked(exchange);
  if (tokensOf(kept) <= room) return kept;
  while (kept.length > 1 && isOver(kept)) {
    // What a manager has said must outlast the exchange that it came with.
    const [first, second] = kept.splice(0, 2) as [Exchange, Exchange];
    kept.unshift({ ...second, remark: [first.remark, second.remark].filter(Boolean).join("\n\n") });
  }
  return kept;
}
