import { auto } from "./auto.ts";
import { evolve } from "./evolve.ts";
import type { Loop } from "./loop.ts";
import type { LoopState } from "./state.ts";

export const LOOPS: Record<LoopState["kind"], Loop<LoopState>> = { auto, evolve };
