import type { Bus } from "../../src/engine/queue.ts";
import { toBytes } from "../../src/files/files.ts";
import type { WebPlatform } from "./platform.ts";

/** Changes come in bursts, and the page needs to hear of each burst once. */
const GATHER_MS = 150;
/** A connection can die without closing, as a phone's or a tunnel's does. The page notices the silence. */
const ALIVE_MS = 5_000;

/** Server-sent events. `changed` says only that something did, the first at once; the page then asks what it needs. */
export function changes(bus: Bus, strays: WebPlatform["strays"]): Response {
  let end: () => void;
  const body = new ReadableStream<Uint8Array>({
    start(stream) {
      let timer: NodeJS.Timeout | undefined;
      const send = (event: string) => stream.enqueue(toBytes(`${event}\n\n`));
      // A page that has not taken the last event needs no second one.
      const isTaken = () => (stream.desiredSize ?? 0) > 0;
      const tell = () => {
        timer = isTaken() ? undefined : setTimeout(tell, GATHER_MS);
        if (isTaken()) send("retry: 1000\ndata: changed");
      };
      const unsubscribe = bus.subscribe(({ kind }) => {
        if (kind === "changed") timer ??= setTimeout(tell, GATHER_MS);
      });
      const alive = setInterval(() => isTaken() && send("event: alive\ndata:"), ALIVE_MS);
      const notice = (text: string) => send(`event: notice\ndata: ${JSON.stringify(text)}`);
      strays.on("said", notice);
      end = () => {
        clearTimeout(timer);
        clearInterval(alive);
        unsubscribe();
        strays.off("said", notice);
      };
      tell();
    },
    cancel: () => end(),
  });
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}
