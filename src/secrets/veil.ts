import { createHmac } from "node:crypto";
import { shownText } from "../context/shown.ts";
import { allValues, guessSecrets, secretPlaces } from "./guesses.ts";
import { findKeys } from "./keys.ts";
import { assignedValues, isCrowded } from "./places.ts";
import { MOST_SECRETS, type Secret } from "./scan.ts";
import { replaceSpans, type SecretSpan, spansOf } from "./spans.ts";
import { Stumps } from "./stumps.ts";

/** Valid as a name, in a string and in an address, so that a masked file still parses. */
const STAND_IN = /MASKED_[\da-f]{8}/g;
/** Anything else may be a word or a number that the code uses in other senses. */
const DISTINCT = /^.{12}|^(?=.{6})(?=\D*\d)(?=[^a-z]*[a-z])/i;

export const STAND_IN_GUIDE =
  "A word of the form MASKED_… stands for a secret. Copy it exactly wherever that value belongs: the true one is put back.";

const literally = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

export function standInsIn(text: string): string[] {
  return text.match(STAND_IN) ?? [];
}

/** Hides one project's secrets behind stand-ins, and puts them back. A secret always gets the same stand-in. */
export class Veil {
  private readonly salt: string;
  private readonly known: ReadonlySet<string>;
  private readonly anywhere: RegExp | undefined;
  /** The secrets that `anywhere` leaves where they stand without quotes. */
  private readonly short: RegExp | undefined;
  private readonly stumps: Stumps;
  private readonly values = new Map<string, string>();
  private readonly standIns = new Map<string, string>();

  /** The salt keeps whoever sees a stand-in from trying passwords against it. */
  constructor(salt: string, secrets: Secret[]) {
    this.salt = salt;
    this.known = new Set(secrets.map(({ value }) => value));
    const spreading = [...new Set(secrets.filter(({ spreads }) => spreads).map(({ value }) => value))].slice(
      0,
      MOST_SECRETS,
    );
    this.stumps = new Stumps(spreading);
    const patterns = spreading
      .toSorted((a, b) => b.length - a.length)
      .map((value) => (DISTINCT.test(value) ? literally(value) : `(?<=["'])${literally(value)}(?=["'])`));
    this.anywhere = patterns.length > 0 ? new RegExp(patterns.join("|"), "dg") : undefined;
    const short = secrets.filter(({ value, spreads }) => !spreads || !DISTINCT.test(value)).slice(0, MOST_SECRETS);
    this.short = short.length > 0 ? new RegExp(short.map(({ value }) => literally(value)).join("|"), "dg") : undefined;
    // A plan or a review may hold a stand-in from an earlier step.
    for (const value of this.known) this.standInFor(value);
  }

  /** `path` names the file that this is the text of, if any. */
  hide(text: string, path = ""): string {
    const isStandIn = ({ start, end }: SecretSpan) => standInsIn(text.slice(start, end)).length > 0;
    const spans = [...findKeys(text), ...this.knownIn(text, path)].filter((span) => !isStandIn(span));
    return replaceSpans(text, spans, (value) => this.standInFor(value));
  }

  /** A file as models and diffs show it. Undefined for anything but text. */
  readonly shown = (path: string, bytes: Uint8Array): string | undefined => {
    const text = shownText(path, bytes);
    return text && this.hide(text, path);
  };

  get isEmpty(): boolean {
    return this.known.size === 0;
  }

  reveal(text: string): string {
    return text.replace(STAND_IN, (standIn) => this.values.get(standIn) ?? standIn);
  }

  private knownIn(text: string, path: string): SecretSpan[] {
    if (this.known.size === 0) return [];
    const distinct = [...this.stumps.in(text), ...(this.anywhere ? spansOf(text, this.anywhere) : [])];
    const short = this.short ? spansOf(text, this.short) : [];
    const isUnlisted = this.known.size > MOST_SECRETS;
    const values = allValues(text, path);
    if (isCrowded(text)) return [...distinct, ...short, ...values, ...(isUnlisted ? assignedValues(text) : [])];
    const places = short.length > 0 ? secretPlaces(text) : [];
    return [
      ...distinct,
      ...[...places, ...values].filter(({ start, end }) => this.known.has(text.slice(start, end))),
      ...(isUnlisted ? [...guessSecrets(text, path), ...values] : []),
    ];
  }

  private standInFor(value: string): string {
    const known = this.standIns.get(value);
    if (known) return known;
    for (let round = 0; ; round++) {
      const standIn = `MASKED_${createHmac("sha256", this.salt).update(`${round}:${value}`).digest("hex").slice(0, 8)}`;
      if (this.values.has(standIn)) continue;
      this.values.set(standIn, value);
      this.standIns.set(value, standIn);
      return standIn;
    }
  }
}
