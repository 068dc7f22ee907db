/** With less room than this, a reply could say nothing of use. */
const LEAST_REPLY = 64;

export interface Grant {
  /** The cap on the reply. */
  output: number;
  settle(tokens: number): void;
}

/** One attempt's tokens, prompts and replies alike. A call is let through only if it fits at its longest. */
export function createBudget(limit: number) {
  const underWay = new Set<Promise<void>>();
  let [spent, held] = [0, 0];

  return {
    spent: () => spent,
    /** Undefined once too little is left. */
    async reserve(prompt: number, wanted: number): Promise<Grant | undefined> {
      const room = () => limit - spent - held - prompt;
      // Calls under way mostly settle for less than they hold.
      while (room() < wanted && underWay.size > 0) await Promise.race(underWay);
      if (room() < Math.min(wanted, LEAST_REPLY)) return undefined;
      const output = Math.min(wanted, room());
      const hold = Number.isFinite(limit) ? prompt + output : 0;
      let release = () => {};
      const settled = new Promise<void>((resolve) => {
        release = resolve;
      });
      underWay.add(settled);
      held += hold;
      return {
        output,
        settle(tokens) {
          [spent, held] = [spent + tokens, held - hold];
          underWay.delete(settled);
          release();
        },
      };
    },
  };
}
