import type { Recipe } from "../../recipes/recipe.ts";
import type { Repository } from "../../transfer/repositories.ts";
import type { Core } from "../core.ts";
import type { Dispatcher } from "../dispatcher.ts";
import type { AccessRules } from "./access.ts";

export interface RouterOptions {
  access: AccessRules;
  eventsPerMinute: number;
  projectsPerPerson: number;
  repositories: Repository[];
  recipes(): Promise<Map<string, Recipe>>;
  /** Throws a Refusal for a recipe that is not there. */
  recipe(name: string): Promise<Recipe>;
}

/** What the parts of one platform's desk share. */
export interface RouterDeps extends RouterOptions {
  core: Core;
  front: Dispatcher;
}
