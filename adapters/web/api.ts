import { posix } from "node:path";
import type { Core } from "../../src/engine/core.ts";
import { Refusal } from "../../src/errors.ts";
import { modesOf } from "../../src/files/files.ts";
import { diffFiles } from "../../src/project/diff.ts";
import type { Head } from "../../src/project/head.ts";
import { deliveredFiles, overlay } from "../../src/project/tree.ts";
import { maskKnown } from "../../src/secrets/mask.ts";
import { zip } from "../../src/transfer/zip.ts";
import { act, type Controls, type PageOrder, startFromPage } from "./controls.ts";
import { diffView } from "./diffs.ts";
import { changes } from "./events.ts";
import { OPERATOR } from "./platform.ts";
import { overview, pictureType, projectView } from "./projects.ts";
import { HttpRefusal, type Route } from "./server.ts";
import type { Offer } from "./views.ts";

/** The routes that need the token. */
export function apiRoutes(controls: Controls): Route[] {
  const { core, recipes } = controls;
  const json = (value: unknown) =>
    new Response(
      JSON.stringify(value, (_, part) => (typeof part === "string" ? maskKnown(part, core.secrets) : part)),
      { headers: { "content-type": "application/json" } },
    );
  const ofProject =
    (answer: (head: Head, part: string) => Promise<Response>): Route[1] =>
    async (_, id, part = "") =>
      answer((await core.projects.head(id)) ?? missing("project"), part);

  async function offer(): Promise<Offer> {
    const all = [...(await recipes()).values()];
    return { recipes: all.map(({ name, description }) => ({ name, description })), obstacle: controls.obstacle };
  }

  return [
    [/^GET \/api\/events$/, async () => changes(core.bus)],
    [/^GET \/api\/recipes$/, async () => json(await offer())],
    [/^GET \/api\/projects$/, async ({ url }) => json(await overview(core, url.searchParams.get("search") ?? ""))],
    [/^POST \/api\/projects$/, async ({ form }) => json(await startFromPage(controls, await orderOf(await form())))],
    [/^GET \/api\/projects\/(\w+)$/, ofProject(async (head) => json(await projectView(core, head)))],
    [/^GET \/api\/projects\/(\w+)\/diffs\/(\d+)$/, ofProject((head, number) => diff(core, head, number).then(json))],
    [/^GET \/api\/projects\/(\w+)\/zips\/(\d+)$/, ofProject((head, number) => zipOf(core, head, number))],
    [/^GET \/api\/projects\/(\w+)\/outputs\/(\w+)$/, ofProject((head, hash) => output(core, head, hash))],
    [
      /^POST \/api\/projects\/(\w+)\/preview$/,
      ofProject((head) => core.previews.open(head, OPERATOR.id, true).then(json)),
    ],
    [/^POST \/api\/projects\/(\w+)\/(\w+)$/, ofProject((head, name) => act(controls, head, name).then(() => json({})))],
  ];
}

function missing(what: string): never {
  throw new HttpRefusal(404, `There is no such ${what}.`);
}

async function orderOf(form: FormData): Promise<PageOrder> {
  const [request = "", recipe = "program"] = ["request", "recipe"].map((name) => form.get(name) ?? undefined);
  if (typeof request !== "string" || typeof recipe !== "string") {
    throw new Refusal("The request and the recipe must be text. Send files under the name files.");
  }
  // A file input that was left empty sends one nameless file.
  const sent = form.getAll("files").flatMap((file) => (typeof file !== "string" && file.name ? [file] : []));
  const files = sent.map(async (file) => ({ name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) }));
  return { request, recipe, files: await Promise.all(files) };
}

async function versionOf({ projects }: Core, head: Head, number: number) {
  return (await projects.contents(head.id).version(head.history, number)) ?? missing("version");
}

async function diff(core: Core, head: Head, typed: string) {
  const version = await versionOf(core, head, Number(typed));
  const contents = core.projects.contents(head.id);
  const before = await contents.version(head.history, version.number - 1);
  return diffFiles(...(await contents.differing(before?.files ?? [], version.files))).map(diffView);
}

async function zipOf(core: Core, head: Head, typed: string): Promise<Response> {
  const { number, inputs, files, tests } = await versionOf(core, head, Number(typed));
  const all = number === head.version?.number ? deliveredFiles(head) : overlay(inputs, files, tests);
  return download(
    `${head.name}_v${number}.zip`,
    await zip(await core.projects.contents(head.id).read(all), modesOf(all)),
  );
}

async function output({ projects }: Core, head: Head, hash: string): Promise<Response> {
  const contents = projects.contents(head.id);
  const outputs = (await contents.history(head.history)).versions.flatMap(({ evidence }) => evidence?.outputs ?? []);
  const { path } = outputs.find((file) => file.hash === hash) ?? missing("file");
  const bytes = await contents.bytes(hash);
  const type = pictureType(path);
  return type ? new Response(bytes, { headers: { "content-type": type } }) : download(posix.basename(path), bytes);
}

function download(name: string, bytes: Uint8Array): Response {
  const disposition = `attachment; filename*=UTF-8''${encodeURIComponent(name).replaceAll("'", "%27")}`;
  return new Response(bytes, {
    headers: { "content-type": "application/octet-stream", "content-disposition": disposition },
  });
}
