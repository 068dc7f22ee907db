import { once } from "node:events";
import { createServer } from "node:net";
import { createEmulator } from "emulate";
import { expect, onTestFinished, test } from "vitest";
import { createClient } from "../../adapters/slack/api.ts";
import { Inbound } from "../../adapters/slack/inbound.ts";
import { sdkLogger } from "../../adapters/slack/logger.ts";
import { SCOPES } from "../../adapters/slack/manifest.ts";
import { Posts } from "../../adapters/slack/posts.ts";
import { identify } from "../../adapters/slack/setup.ts";
import { Threads } from "../../adapters/slack/threads.ts";
import { toBytes } from "../../src/files/files.ts";
import { post, silentLog } from "../support/slack/bot.ts";

async function startEmulator() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const scopes = Object.keys(SCOPES);
  const slack = {
    strict_scopes: true,
    users: [{ name: "ada" }],
    oauth_apps: [
      { name: "Threadsmith", client_id: "1", client_secret: "s", redirect_uris: [], bot_name: "threadsmith" },
    ],
    tokens: [
      { token: "xoxp-ada", user: "ada", scopes },
      { token: "xoxb-bot", user: "threadsmith", type: "bot", scopes },
    ],
  };
  const baseUrl = `http://127.0.0.1:${port}`;
  const emulator = await createEmulator({ service: "slack", port, hostname: "127.0.0.1", baseUrl, seed: { slack } });
  onTestFinished(() => emulator.close());
  return `${baseUrl}/api/`;
}

// The emulator has no Socket Mode, so this drives the parts of the adapter that use the Web API.
test("an independent Slack takes the adapter's calls under the manifest's scopes", async () => {
  const apiUrl = await startEmulator();
  const [client, ada] = ["xoxb-bot", "xoxp-ada"].map((token) => createClient(token, apiUrl, sdkLogger()));
  await expect(identify(ada)).rejects.toThrow("not_allowed_token_type");
  const access = { botToken: "xoxb-bot", appToken: "", apiUrl };
  const session = { access, client, bot: await identify(client), log: silentLog, signal: new AbortController().signal };
  const threads = new Threads(session);
  const posts = new Posts(session, threads);
  const channel = (await ada.conversations.list()).channels[0].id;
  const place = { platform: "slack", workspace: session.bot.workspace, channel, private: false };

  const thread = await threads.open(place, "event", "clock", "Make a clock");
  const final = post({ text: "**Done**", buttons: [{ id: "next", label: "Next" }] });
  const draft = await posts.send(thread, post({ text: "Writing" }));
  expect(await posts.send(thread, final, draft)).toBe(draft);
  expect(await posts.find(thread, final, 0)).toBe(draft);

  const bytes = toBytes("print('é')\n");
  const upload = post({ files: [{ name: "script_v1.py", bytes }] });
  const file = await posts.send(thread, upload);
  expect(await posts.find(thread, upload, 0)).toBe(file);

  const reply = { channel_id: channel, thread_ts: thread.thread, initial_comment: "a &lt; b" };
  await ada.filesUploadV2({ ...reply, filename: "test_x.py", file: Buffer.from(bytes) });
  const history = await new Inbound(session, threads, undefined).history(thread, 0);
  expect(history).toMatchObject([{ person: { name: "ada" }, input: { text: "a < b" } }]);
  expect(await history[0].attachments[0].read()).toEqual(bytes);
});
