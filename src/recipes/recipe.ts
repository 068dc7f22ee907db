export const PERSONAS = ["planner", "coder", "tester", "reviewer"] as const;

export type RecipeSettings = Record<string, string | number | boolean | string[]>;

export interface PrepareScript {
  /** The recipe's folder, which holds `prepare.py`. */
  folder: string;
  /** The text of the `requirements.txt` beside it. */
  requirements?: string | undefined;
}

/** A kind of project, with everything that it inherits. */
export interface Recipe {
  name: string;
  description: string;
  /** Added to that persona's own prompt. */
  prompts: Partial<Record<(typeof PERSONAS)[number], string>>;
  /** It cannot start without a table, and works on a clean copy of each. */
  needsTable: boolean;
  /** The file that the entry script writes when it is run with no arguments, for the Reviewer to read. */
  deliverable?: string | undefined;
  settings: RecipeSettings;
  /** Run in order, inherited ones first. */
  scripts: PrepareScript[];
}
