import type { Incoming, Platform } from "../../chat/platform.ts";
import { splitText } from "../../chat/split.ts";
import { messageOf } from "../../errors.ts";
import type { Recipe } from "../../recipes/recipe.ts";
import { maskKeys } from "../../secrets/mask.ts";
import type { Repository } from "../../transfer/repositories.ts";
import type { Core } from "../core.ts";
import type { Inboxes } from "../inboxes.ts";
import type { AccessRules } from "./access.ts";

export interface RouterOptions {
  access: AccessRules;
  eventsPerMinute: number;
  projectsPerPerson: number;
  repositories: Repository[];
  /** How often open pull requests are looked at. */
  pollSeconds: number;
  recipes(): Promise<Map<string, Recipe>>;
  /** Throws a Refusal for a recipe that is not there. */
  recipe(name: string): Promise<Recipe>;
}

/** All that the router reaches. Its only way on is `inboxes`. */
export interface RouterDeps extends RouterOptions, Omit<Core, "previews" | "queue" | "bus" | "window" | "prices"> {
  platform: Platform;
  inboxes: Inboxes;
}

/** A word to the sender alone. Never rejects. */
export async function answer({ platform, secrets, log }: RouterDeps, incoming: Incoming, text: string): Promise<void> {
  for (const piece of splitText(maskKeys(text, secrets), platform.limits.text)) {
    await incoming
      .answer({ text: piece })
      .catch((error) => log.warn({ error: messageOf(error) }, "An answer was not delivered"));
  }
}
