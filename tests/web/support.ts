import { expect, onTestFinished } from "vitest";
import type { PostView, ProjectView, Started } from "../../adapters/web/views.ts";
import { openApp } from "../../src/cli/app.ts";
import { openDashboard } from "../../src/cli/dashboard.ts";
import { readSettings } from "../../src/settings.ts";
import { scratch } from "../support/process.ts";
import { type Script, startTeam } from "../support/team.ts";

/** Speaks to a dashboard as the page does. */
export function clientOf({ origin, token }: { origin: string; token: string }) {
  const api = (path: string, options?: RequestInit) =>
    fetch(`${origin}/api/${path}`, { ...options, headers: { authorization: `Bearer ${token}` } });
  const get = async (path: string) => (await api(path)).json();
  function order(request: string, files: Record<string, string | Uint8Array> = {}, recipe = "program", mode?: string) {
    return post("projects", { request, recipe, ...(mode && { mode }) }, files);
  }
  function post(path: string, fields: Record<string, string>, files: Record<string, string | Uint8Array> = {}) {
    const body = new FormData();
    for (const [name, value] of Object.entries(fields)) body.set(name, value);
    for (const [name, content] of Object.entries(files)) body.append("files", new Blob([content]), name);
    return api(path, { method: "POST", body });
  }
  return {
    origin,
    token,
    address: `${origin}/#token=${token}`,
    api,
    get,
    order,
    post,
    say: (id: string, text: string, files = {}) => post(`projects/${id}/posts`, { text }, files),
    /** The thread's posts, once the last of them fits. */
    async sees(id: string, pattern: RegExp): Promise<PostView[]> {
      const posts = async () => (await get(`projects/${id}/posts`)).posts;
      await expect.poll(async () => (await posts()).at(-1)?.text ?? "", { interval: 100 }).toMatch(pattern);
      return posts();
    },
    start: async (...args: Parameters<typeof order>): Promise<Started> => (await order(...args)).json(),
    async atRest(id: string): Promise<ProjectView> {
      await expect.poll(async () => (await get(`projects/${id}`)).state, { interval: 100 }).not.toBe("running");
      return get(`projects/${id}`);
    },
  };
}

/** The dashboard in this process, with a scripted team, for the length of one test. */
export async function startDashboard(script: Script = {}, settings: Record<string, string> = {}) {
  const team = await startTeam(script);
  const env = { ...team.env, THREADSMITH_DATA_DIR: scratch(), THREADSMITH_SANDBOX: "off", ...settings };
  const app = await openApp(readSettings(env));
  onTestFinished(() => app.close().catch(() => undefined));
  return { ...clientOf(await openDashboard(app, [])), app, team };
}

/** For a process of its own, which prints no token to a pipe. */
export const WITH_TOKEN = { THREADSMITH_DASHBOARD_TOKEN: "a-token-for-the-tests" };

/** Waits for a process that was started `WITH_TOKEN` to print the dashboard's address. */
export async function dashboardOf({ output }: { output: { stderr: string } }) {
  const printed = /^Dashboard: (\S+)\/ /m;
  await expect.poll(() => output.stderr).toMatch(printed);
  const [, origin] = printed.exec(output.stderr) ?? [];
  return clientOf({ origin, token: WITH_TOKEN.THREADSMITH_DASHBOARD_TOKEN });
}
