/** Something that a person can mend. The message names the cause and the next step, and is shown as it is. */
export class Refusal extends Error {}

/** Wrong usage or settings: the command line exits with status 2. */
export class SetupError extends Refusal {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A project may store no more. */
export class NoRoom extends Refusal {}
