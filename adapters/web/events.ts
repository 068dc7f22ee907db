import type { Bus } from "../../src/engine/queue.ts";
import { toBytes } from "../../src/files/files.ts";

/** Changes come in bursts, and the page needs to hear of each burst once. */
const GATHER_MS = 150;

/** Server-sent events. Each says only that something changed, the first at once; the page then asks what it needs. */
export function changes(bus: Bus): Response {
  let timer: NodeJS.Timeout | undefined;
  let unsubscribe: () => void;
  const body = new ReadableStream<Uint8Array>({
    start(stream) {
      const tell = () => {
        timer = undefined;
        // A page that has not taken the last event needs no second one.
        if (stream.desiredSize) stream.enqueue(toBytes("retry: 1000\ndata: changed\n\n"));
      };
      unsubscribe = bus.subscribe(({ kind }) => {
        if (kind === "changed") timer ??= setTimeout(tell, GATHER_MS);
      });
      tell();
    },
    cancel() {
      clearTimeout(timer);
      unsubscribe();
    },
  });
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}
