import { addressOf } from "./api.js";
import { toast } from "./toast.js";

/** The server says something every 5 s. */
const SILENCE_MS = 12_000;

/** @type {EventSource | undefined} */
let events;
let watchdog = 0;

/**
 * Listens for changes. A hidden tab does not, since a browser opens only six connections to one server.
 * @param {() => void} onChange
 * @param {() => void} onLoss
 */
export function follow(onChange, onLoss) {
  unfollow();
  if (document.hidden) return;
  const source = new EventSource(addressOf("events"));
  const expectMore = () => {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => {
      onLoss();
      follow(onChange, onLoss);
    }, SILENCE_MS);
  };
  events = source;
  source.onmessage = onChange;
  // The browser gives up only when it is refused, and drawing shows why.
  source.onerror = () => (source.readyState === EventSource.CLOSED ? onChange() : onLoss());
  source.addEventListener("notice", ({ data }) => toast(JSON.parse(data)));
  for (const kind of ["message", "alive"]) source.addEventListener(kind, expectMore);
  expectMore();
}

export function unfollow() {
  events?.close();
  clearTimeout(watchdog);
}
