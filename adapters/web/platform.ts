import type { Place, Platform } from "../../src/chat/platform.ts";

export const PAGE: Place = { platform: "web", workspace: "local", channel: "dashboard", private: true };
export const OPERATOR = { id: "operator", name: "the operator" };

/** The platform of projects that are started on the page. The page reads the store, so posts need go nowhere. */
export const web: Platform = {
  name: "web",
  limits: {
    text: Number.MAX_SAFE_INTEGER,
    files: Number.MAX_SAFE_INTEGER,
    fileBytes: Number.MAX_SAFE_INTEGER,
    filesBesideText: true,
    drafts: { everyMs: 10_000, per: "workspace" },
  },
  start: async () => {},
  stop: async () => {},
  connected: () => true,
  send: async (_, post) => post.key,
  find: async () => undefined,
  history: async () => [],
};
