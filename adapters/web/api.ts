import { COMMAND_NAMES, COMMANDS } from "../../src/chat/commands.ts";
import type { Core } from "../../src/engine/core.ts";
import { Refusal } from "../../src/errors.ts";
import { modesOf, type NamedFile } from "../../src/files/files.ts";
import { diffFiles } from "../../src/project/diff.ts";
import type { Head } from "../../src/project/head.ts";
import { deliveredFiles, overlay } from "../../src/project/tree.ts";
import { maskKnown } from "../../src/secrets/mask.ts";
import { zip } from "../../src/transfer/zip.ts";
import { act, type Controls, say, startFromPage } from "./controls.ts";
import { conversationView } from "./conversation.ts";
import { diffView } from "./diffs.ts";
import { fileResponse } from "./downloads.ts";
import { changes } from "./events.ts";
import { OPERATOR } from "./platform.ts";
import { KeptPosts } from "./posts.ts";
import { overview, projectView } from "./projects.ts";
import { proofView } from "./proof.ts";
import { type Asked, HttpRefusal, type Route } from "./server.ts";
import { turnsView } from "./turns.ts";
import type { Offer } from "./views.ts";

/** The routes that need the token. */
export function apiRoutes(controls: Controls): Route[] {
  const { core, web } = controls;
  /** Whatever `answer` gives that is no Response is sent as JSON. */
  const route = (pattern: string, answer: (asked: Asked, ...groups: string[]) => unknown): Route => [
    new RegExp(`^${pattern.replace(" ", " /api/")}$`),
    async (...asked) => {
      const value = await answer(...asked);
      if (value instanceof Response) return value;
      const masked = (_: string, part: unknown) => (typeof part === "string" ? maskKnown(part, core.secrets) : part);
      return new Response(JSON.stringify(value ?? {}, masked), { headers: { "content-type": "application/json" } });
    },
  ];
  const ofProject = (pattern: string, answer: (head: Head, part: string, asked: Asked) => unknown) =>
    route(pattern.replace(" ", " projects/(\\w+)"), async (asked, id, part = "") =>
      answer((await core.projects.head(id)) ?? missing("project"), part, asked),
    );

  return [
    route("GET events", () => changes(core.bus, web.strays)),
    route("GET recipes", () => offer(controls)),
    route("GET projects", ({ url }) => overview(core, url.searchParams.get("search") ?? "")),
    route("POST projects", async (asked) =>
      startFromPage(controls, await fieldsOf(asked, { request: "", recipe: "program", mode: "auto" })),
    ),
    ofProject("GET ", (head) => projectView(core, head)),
    ofProject("GET /diffs/(\\d+)", (head, number, asked) => diff(core, head, Number(number), fromOf(asked))),
    ofProject("GET /zips/(\\d+)", (head, number) => zipOf(core, head, Number(number))),
    ofProject("GET /outputs/(\\w+)", (head, hash) => output(core, head, hash)),
    ofProject("GET /proof", proofView),
    ofProject("GET /tests/(\\w+)", (head, hash) => testSource(core, head, hash)),
    ofProject("GET /turns", (head) => turnsView(core, head)),
    ofProject("GET /posts", (head, _, asked) => conversationView(core, head, fromOf(asked) ?? 0)),
    ofProject("GET /posts/([\\w-]{1,60}/files/\\d+)", (head, part) => postedFile(core, head, part)),
    ofProject("POST /posts", async (head, _, asked) =>
      say(controls, head, await fieldsOf(asked, { text: "", button: "" })),
    ),
    ofProject("POST /preview", (head) => core.previews.open(head, OPERATOR.id, true)),
    ofProject("POST /(\\w+)", (head, name) => act(controls, head, name)),
  ];
}

function missing(what: string): never {
  throw new HttpRefusal(404, `There is no such ${what}.`);
}

async function offer({ recipes, obstacle }: Controls): Promise<Offer> {
  return {
    recipes: [...(await recipes()).values()].map(({ name, description, needsTable }) => ({
      name,
      description,
      needsTable,
    })),
    commands: COMMAND_NAMES.map((name) => ({ name, usage: COMMANDS[name].usage, summary: COMMANDS[name].summary })),
    obstacle,
  };
}

function fromOf({ url }: Asked): number | undefined {
  const typed = url.searchParams.get("from");
  if (typed !== null && !/^\d{1,9}$/.test(typed)) throw new Refusal("The parameter from must be a whole number.");
  return typed === null ? undefined : Number(typed);
}

/** A form's text fields, each with its default, and its files. */
async function fieldsOf<Fields extends Record<string, string>>(
  asked: Asked,
  defaults: Fields,
): Promise<Fields & { files: NamedFile[] }> {
  const form = await asked.form();
  const texts = Object.entries(defaults).map(([name, usual]) => {
    const value = form.get(name) ?? usual;
    if (typeof value !== "string") throw new Refusal(`The ${name} must be text. Send files under the name files.`);
    return [name, value.replaceAll("\r\n", "\n")];
  });
  // A file input that was left empty sends one nameless file.
  const sent = form.getAll("files").flatMap((file) => (typeof file !== "string" && file.name ? [file] : []));
  const files = sent.map(async (file) => ({ name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) }));
  return { ...Object.fromEntries(texts), files: await Promise.all(files) };
}

async function versionOf({ projects }: Core, head: Head, number: number) {
  return (await projects.contents(head.id).version(head.history, number)) ?? missing("version");
}

async function diff(core: Core, head: Head, to: number, from: number | undefined) {
  const contents = core.projects.contents(head.id);
  const after = await versionOf(core, head, to);
  const before = await (from === undefined ? contents.version(head.history, to - 1) : versionOf(core, head, from));
  return diffFiles(...(await contents.differing(before?.files ?? [], after.files))).map(diffView);
}

async function zipOf(core: Core, head: Head, number: number): Promise<Response> {
  const { inputs, files, tests } = await versionOf(core, head, number);
  const all = number === head.version?.number ? deliveredFiles(head) : overlay(inputs, files, tests);
  const packed = await zip(await core.projects.contents(head.id).read(all), modesOf(all));
  return fileResponse(`${head.name}_v${number}.zip`, packed);
}

async function output({ projects }: Core, head: Head, hash: string): Promise<Response> {
  const contents = projects.contents(head.id);
  const outputs = (await contents.history(head.history)).versions.flatMap(({ evidence }) => evidence?.outputs ?? []);
  const { path } = outputs.find((file) => file.hash === hash) ?? missing("file");
  return fileResponse(path, await contents.bytes(hash));
}

async function testSource({ projects }: Core, head: Head, hash: string): Promise<Response> {
  const { path } = head.tests.files.find((file) => file.hash === hash) ?? missing("file");
  return fileResponse(path, await projects.contents(head.id).bytes(hash));
}

async function postedFile(core: Core, { id }: Head, part: string): Promise<Response> {
  const [key = "", index] = part.split("/files/");
  const { name, hash } = (await new KeptPosts(core, id).get(key))?.files[Number(index)] ?? missing("file");
  return fileResponse(name, await core.projects.contents(id).bytes(hash ?? missing("file")));
}
