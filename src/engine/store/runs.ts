import type { PlatformName } from "../../chat/platform.ts";
import { Refusal } from "../../errors.ts";
import { keys } from "./keys.ts";
import type { Records } from "./records.ts";

const HOUR_MS = 3_600_000;

export class RunsSpent extends Refusal {
  readonly freeAt: number;

  constructor(most: number, freeAt: number) {
    const minutes = Math.max(1, Math.ceil((freeAt - Date.now()) / 60_000));
    super(
      `You have used your ${most} ${most === 1 ? "run" : "runs"} for this hour, and the next is free in ${minutes} min. \`!files\` gives you the program to run yourself.`,
    );
    this.freeAt = freeAt;
  }
}

/** Each person's turns in the sandbox within the last hour. They are stored, since any worker may run the next. */
export class Runs {
  private readonly records: Records;
  private readonly most: number;

  constructor(records: Records, most: number) {
    this.records = records;
    this.most = most;
  }

  /** The refusal that the next run would meet. */
  async spent(platform: PlatformName, person: string): Promise<RunsSpent | undefined> {
    return this.refusal(await this.records.get(keys.runs(platform, person)));
  }

  /** Counts a run. Throws RunsSpent for one too many, unless it is `owed` to work that is paid for. */
  async take(platform: PlatformName, person: string, { owed }: { owed: boolean }): Promise<void> {
    await this.records.update(keys.runs(platform, person), (times = []) => {
      const refusal = owed ? undefined : this.refusal(times);
      if (refusal) throw refusal;
      const now = Date.now();
      return [...times.filter((time) => time > now - HOUR_MS), now].slice(-this.most);
    });
  }

  private refusal(times: number[] = []): RunsSpent | undefined {
    const freeAt = (times.at(-this.most) ?? 0) + HOUR_MS;
    return freeAt > Date.now() ? new RunsSpent(this.most, freeAt) : undefined;
  }
}
