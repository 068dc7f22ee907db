import { randomUUID } from "node:crypto";
import { OutOfTokens } from "../../agent/voice.ts";
import { LONGEST_CALL_MS } from "../../model/watchdog.ts";
import {
  type Account,
  crossedWarning,
  EMPTY_ACCOUNT,
  type Hold,
  release,
  reserve,
  settle,
} from "../../project/budget.ts";
import type { Head } from "../../project/head.ts";
import { runningTurn } from "../../project/head.ts";
import type { Call } from "../../project/trace.ts";
import { figure } from "../../text/markdown.ts";
import { keys, type Workspace } from "./keys.ts";
import type { Key, Records } from "./records.ts";

export interface Caps {
  project: number;
  userDaily: number;
  daily: number;
}

/** A hold that lapsed under a running call would free its tokens for others, and have its prompt charged twice. */
const HOLD_MS = LONGEST_CALL_MS + 5 * 60_000;
/** Servers charge about a tenth for a prompt that they have cached. */
const CACHED_PER_TOKEN = 10;
const REMEMBERED_BOOKINGS = 100;

interface Budget {
  key: Key<Account>;
  cap: number;
  name: string;
  remedy: string;
}

export class BudgetSpent extends OutOfTokens {
  /** Calls under way are what fills it, and they may settle for less. */
  readonly onlyHeld: boolean;

  constructor({ name, cap, remedy }: Budget, onlyHeld = false) {
    super(`${name} of ${figure(cap)} tokens had too little left for the next call. ${remedy}`);
    this.onlyHeld = onlyHeld;
  }
}

export interface Reservation {
  outputTokens: number;
  /** Set where a budget allowed less output than was asked for. */
  shortage?: BudgetSpent;
  settle(call: Call): Promise<Settled>;
}

interface Settled {
  charged: number;
  /** In the tightest budget. */
  left: number;
  warnings: string[];
}

const today = () => new Date().toISOString().slice(0, 10);
const holdIn = (account: Account | undefined, id: string) => account?.holds.find((hold) => hold.id === id);

/** Keeps the three hard caps, and the record of every call. */
export class Ledger {
  private readonly records: Records;
  private readonly caps: Caps;

  constructor(records: Records, caps: Caps) {
    this.records = records;
    this.caps = caps;
  }

  async spent(project: string): Promise<number> {
    return (await this.records.get(keys.account(project)))?.spent ?? 0;
  }

  calls(project: string): Promise<Call[]> {
    return this.records.list(keys.call(project));
  }

  usageToday(place: Workspace): Promise<{ name: string; tokens: number }[]> {
    return this.records.list(keys.usage(today(), place));
  }

  /** Sets a call's tokens aside in all three budgets, or in none. Throws BudgetSpent. */
  async reserve(head: Head, prompt: number, output: number): Promise<Reservation> {
    const day = today();
    const budgets = this.budgetsOf(head, day);
    const owner = { project: head.id, claim: runningTurn(head)?.token };
    const hold: Hold = { id: randomUUID(), prompt, output, until: Date.now() + HOLD_MS, ...owner };
    let shortage: BudgetSpent | undefined;
    try {
      for (const budget of budgets) {
        const granted = await this.hold(budget, hold);
        if (granted < hold.output) shortage = new BudgetSpent(budget);
        hold.output = granted;
      }
    } catch (error) {
      const undo = (account?: Account) => (account && holdIn(account, hold.id) ? release(account, hold.id) : undefined);
      await Promise.all(budgets.map(({ key }) => this.records.update(key, undo)));
      throw error;
    }
    return { outputTokens: hold.output, shortage, settle: (call) => this.settle(head, day, hold.id, call) };
  }

  private async hold(budget: Budget, wanted: Hold): Promise<number> {
    const account = await this.records.update(budget.key, (before = EMPTY_ACCOUNT) => {
      if (holdIn(before, wanted.id)) return before;
      const reserved = (account: Account) => reserve(account, budget.cap, wanted, Date.now());
      const after = reserved(before);
      if (!after) throw new BudgetSpent(budget, reserved({ ...before, holds: [] }) !== undefined);
      return after;
    });
    return holdIn(account, wanted.id)?.output ?? 0;
  }

  private async settle(head: Head, day: string, holdId: string, call: Call): Promise<Settled> {
    const cached = Math.min(call.cachedTokens, call.promptTokens);
    const tokens = call.promptTokens - cached + Math.ceil(cached / CACHED_PER_TOKEN) + call.completionTokens;
    const book = async ({ key, cap, name, remedy }: Budget, index: number) => {
      const { spent, calls } = await this.charge(key, holdId, tokens);
      if (index === 0) await this.records.set(keys.call(head.id, calls), call);
      const warning = `⚠️ ${name} is over 80% spent: ${figure(spent)} of ${figure(cap)} tokens. ${remedy}`;
      return { left: cap - spent, warnings: crossedWarning(spent - tokens, spent, cap) ? [warning] : [] };
    };
    const [booked] = await Promise.all([
      Promise.all(this.budgetsOf(head, day).map(book)),
      this.addUsage(head, day, holdId.slice(0, 8), tokens),
    ]);
    const left = Math.min(...booked.map((each) => each.left));
    return { charged: tokens, left, warnings: booked.flatMap((each) => each.warnings) };
  }

  /** Charges once, even if the answer to a write is lost: a hold that was there and is gone has been settled. */
  private async charge(key: Key<Account>, holdId: string, tokens: number): Promise<Account> {
    let wasHeld = false;
    let charged = EMPTY_ACCOUNT;
    await this.records.update(key, (before = EMPTY_ACCOUNT) => {
      const isHeld = holdIn(before, holdId) !== undefined;
      if (wasHeld && !isHeld) return undefined;
      [wasHeld, charged] = [isHeld, settle(before, holdId, tokens)];
      return charged;
    });
    return charged;
  }

  private async addUsage({ thread, actor }: Head, day: string, mark: string, tokens: number): Promise<void> {
    await this.records.update(keys.usage(day, thread, actor.id), (before) => {
      if (before?.booked?.includes(mark)) return undefined;
      const booked = [...(before?.booked ?? []), mark].slice(-REMEMBERED_BOOKINGS);
      return { name: actor.name, tokens: (before?.tokens ?? 0) + tokens, booked };
    });
  }

  /** The project's own comes first. */
  private budgetsOf(head: Head, day: string): Budget[] {
    const tomorrow = (setting: string) => `It starts anew at midnight UTC, and the operator sets it with ${setting}.`;
    return [
      {
        key: keys.account(head.id),
        cap: head.tokenCap ?? this.caps.project,
        name: "This project's budget",
        remedy: "The operator sets its default with `THREADSMITH_PROJECT_TOKENS`.\n_`!budget TOKENS` raises it._",
      },
      {
        key: keys.userDay(day, head.thread.platform, head.actor.id),
        cap: this.caps.userDaily,
        name: "Your daily budget",
        remedy: tomorrow("`THREADSMITH_USER_DAILY_TOKENS`"),
      },
      {
        key: keys.botDay(day),
        cap: this.caps.daily,
        name: "The bot's daily budget",
        remedy: tomorrow("`THREADSMITH_DAILY_TOKENS`"),
      },
    ];
  }
}
