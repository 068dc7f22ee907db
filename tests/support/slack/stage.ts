import { once } from "node:events";
import type { AddressInfo } from "node:net";
import type { From, Stage } from "../stage.ts";
import { createPeople } from "./people.ts";
import { Socket } from "./socket.ts";
import { createWeb } from "./web.ts";
import { BOT, show, USER_GROUP, USERS, WORKSPACE, World } from "./world.ts";

export type SlackStage = Awaited<ReturnType<typeof startSlack>>;

/** A loopback Slack: the Web API, Socket Mode and the file host. It outlives the bots that connect to it. */
export async function startSlack(
  options: { realRateLimits?: boolean; withoutScopes?: string[]; isOrgWide?: boolean } = {},
) {
  const world = new World();
  world.isOrgWide = options.isOrgWide ?? true;
  world.scopes = world.scopes.filter((scope) => !options.withoutScopes?.includes(scope));
  const server = createWeb(world, options.realRateLimits ?? false).listen(0, "127.0.0.1");
  await once(server, "listening");
  world.origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const socket = new Socket(server);
  world.faults.dropSocket = () => socket.drop();
  const messages = () => [...world.messages.values()];

  const stage = {
    env: { SLACK_BOT_TOKEN: BOT.token, SLACK_APP_TOKEN: BOT.appToken, SLACK_API_URL: `${world.origin}/api/` },
    workspace: WORKSPACE,
    channels: {
      general: "CGENERAL",
      other: "COTHER",
      secret: "CSECRET",
      /** Public, and the bot is not in it. */
      unjoined: "CUNJOINED",
      /** Private, and the bot is not in it. */
      uninvited: "CUNINVITED",
      /** In a second workspace. */
      foreign: "CFOREIGN",
    },
    users: USERS,
    /** A user group that holds only ada. */
    userGroup: USER_GROUP.id,
    ...createPeople(world, socket),
    connected: () => socket.connected(),
    threads: () => [...world.threads.keys()],
    shown: (thread: string) =>
      messages()
        .filter((message) => message.thread_ts === thread && message.user === BOT.user)
        .map(show),
    answers: (user: string = USERS.ada) =>
      messages()
        .filter((message) => message.visibleTo === user)
        .map(show),
    /** The bot's messages in a channel, outside any thread. */
    roots: (channel = "CGENERAL") =>
      messages()
        .filter((message) => message.channel === channel && !message.thread_ts && message.user === BOT.user)
        .map(show),
    modals: () => world.views.map(({ view }) => view),
    /** A person's message that is this old. Returns its timestamp. */
    oldThread(channel: string, agoMs: number) {
      const ts = ((Date.now() - agoMs) / 1000).toFixed(6);
      world.messages.set(ts, { channel, ts, user: USERS.cy, text: "Long ago", edits: 0, pinged: [] });
      return ts;
    },
    /** Removes the thread whole, and sends no event: the bot has to find out. */
    deleteThread(thread: string) {
      for (const { ts, thread_ts } of messages()) if (ts === thread || thread_ts === thread) world.messages.delete(ts);
    },
    /** Deletes only the first message, of which Slack leaves a tombstone. */
    deleteRoot(thread: string) {
      const root = world.messages.get(thread);
      if (!root) throw new Error(`There is no thread ${thread}`);
      Object.assign(root, { subtype: "tombstone", user: "USLACKBOT", text: "This message was deleted." });
      world.emit(root.channel, { subtype: "message_changed", ts: world.nextTs(), message: world.wire(root) });
    },
    async discuss(text: string, from: From = {}) {
      return stage.say(text, from);
    },
    revise(ts: string, text: string | undefined) {
      const message = world.messages.get(ts);
      const previous_message = world.wire(message);
      if (text === undefined) world.messages.delete(ts);
      else message.text = text;
      const change =
        text === undefined
          ? { subtype: "message_deleted", deleted_ts: ts }
          : { subtype: "message_changed", message: world.wire(message) };
      world.emit(message.channel, { ...change, ts: world.nextTs(), previous_message });
    },
    sockets: () => socket.count,
    refreshSocket: (reason?: string) => socket.refresh(reason),
    /** How long each acknowledgement took. Slack allows 3,000. */
    ackMs: socket.ackMs,
    commandAckMs: socket.commandAckMs,
    /** Everything that it holds. */
    world,
    /** The Web API methods called, in order. */
    calls: world.calls,
    faults: world.faults,
    violations: world.violations,
    async close() {
      socket.drop();
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
  stage satisfies Stage;
  return stage;
}
