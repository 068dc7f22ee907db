import { installAider } from "../support/aider.ts";
import { aider } from "./arms/aider.ts";
import type { Arm } from "./arms/arm.ts";
import { bare } from "./arms/bare.ts";
import { installMini, mini } from "./arms/mini.ts";
import { currentBuild, threadsmith } from "./arms/threadsmith.ts";

export type ArmName = keyof typeof ARMS;

/** Calls no model, and hands in the data set's own solution. */
const reference: Arm = async ({ task, judge }) => {
  const files = task.files.with(task.reference);
  const hasTests = task.repository !== undefined || task.visibleTests.size > 0;
  return { files, claimsPass: hasTests && (await judge.check(task, files)).passed };
};

const OURS = {
  threadsmith: threadsmith({}),
  "no-tester": threadsmith({ THREADSMITH_TESTER: "false" }),
  "no-reviewer": threadsmith({ THREADSMITH_REVIEWER: "false" }),
  candidates: threadsmith({ THREADSMITH_CANDIDATES: "3" }),
};

export const ARMS = { ...OURS, aider, "mini-swe-agent": mini, bare, reference };

/** Done first, so that it fails before any token is spent, and counts against no limit. */
export function installArms(arms: ArmName[]): void {
  if (arms.includes("aider")) installAider();
  if (arms.includes("mini-swe-agent")) installMini();
}

/** A result of ours holds only for the code and prompts that made it. */
export const buildOf = (arm: string) => (arm in OURS ? currentBuild() : undefined);
