/** How long running steps may go on after SIGTERM. Service managers usually allow 30 s or more. */
export const DRAIN_MS = 8_000;

/** Resolves at the first SIGINT, SIGTERM or hang-up. A second of the first two ends the process at once, which loses nothing either. */
export function untilSignal(): Promise<void> {
  return new Promise((resolve) => {
    let askedAt: number | undefined;
    const onSignal = () => {
      // npm and a terminal may both pass on one Ctrl-C.
      if (askedAt !== undefined && Date.now() - askedAt > 500) process.exit(1);
      askedAt ??= Date.now();
      resolve();
    };
    process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
    // The end of `npm start` comes as one, often just after a signal to the whole group.
    process.on("SIGHUP", () => resolve());
  });
}
