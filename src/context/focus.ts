/** How near each text is to the query in meaning, the higher the nearer. Undefined where that cannot be had. */
export type Likeness = (query: string, texts: string[]) => Promise<number[] | undefined>;

/** What the turn is about, which decides what is shown when not everything fits. */
export interface Focus {
  /** The request, feedback, comments and condensed failures. */
  text: string;
  /** The request and the plan. Every use of a name that they spell out is shown or listed. */
  asked?: string;
  /** `path:line` of each frame in the failing tests' traces. */
  frames?: string[];
  /** `path`, `path:FROM-TO`, `path::name` or a bare name, for each thing that the model asked to see. */
  wanted?: string[];
  /** Whether the reader has tools, and so has more use for a map of the files than for much of their code. */
  isLean?: boolean;
  likeness?: Likeness;
}

export interface Fitted {
  text: string;
  /** The paths that are not shown whole. */
  partial: Set<string>;
}
