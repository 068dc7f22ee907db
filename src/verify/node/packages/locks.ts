import { posix } from "node:path";
import { parseAllDocuments } from "yaml";
import { z } from "zod";
import { messageOf } from "../../../errors.ts";
import { staysInside } from "../../../files/file-tree.ts";
import { ManifestProblem } from "../../packages/ecosystem.ts";
import { isFromRegistry } from "./sources.ts";

/** How one manager writes down where its packages come from. */
export interface LockFormat {
  /** The entries that would be fetched from anywhere but a registry. `isInside` judges a path. */
  strays(text: string, isInside: (path: string) => boolean): string[];
  /** With each registry's address replaced by `registryOf`'s, or by none where the manager can do without. */
  readdressed(text: string, registryOf: (name: string) => string): string;
  /** What the manager wrote, with the owners' addresses again and none of the operator's. */
  restored(text: string, original: string): string;
}

/** `.../NAME/-/FILE.tgz`, as registries name their files, or GitHub's `.../download/NAME/VERSION/HASH`. */
const OF_A_REGISTRY = /^https?:\/\/[^\s"]{1,500}\/(-\/[^\s"#?]{1,500}\.tgz|download\/@[^\s"#?]{1,500})([#?][^\s"]*)?$/;
const LOCAL = /^(?:file|link|portal|workspace):([^#:]*)(::|#|$)/;
const PUBLIC = "https://registry.npmjs.org/";
const tarballOf = (name: string, version: string) => `${name}/-/${posix.basename(name)}-${version}.tgz`;

function isAllowed(source: string, isInside: (path: string) => boolean): boolean {
  const [, path] = LOCAL.exec(source) ?? [];
  return path === undefined ? isFromRegistry(source) : isInside(path);
}

const NpmEntry = z.looseObject({ name: z.string().optional(), version: z.string().optional() });
type NpmEntry = z.infer<typeof NpmEntry>;

/** Every package, by where it is installed. The oldest format nests them. */
function npmEntries(lock: Record<string, unknown>): [string, NpmEntry][] {
  const objects = (table: unknown) =>
    Object.entries(table ?? {}).filter((pair): pair is [string, NpmEntry] => NpmEntry.safeParse(pair[1]).success);
  const nested = (holder: Record<string, unknown>, above: string): [string, NpmEntry][] =>
    objects(holder.dependencies).flatMap(([name, entry]) => [
      [`${above}node_modules/${name}`, entry],
      ...nested(entry, `${above}node_modules/${name}/`),
    ]);
  return [...objects(lock.packages), ...nested(lock, "")];
}

const npm: LockFormat = {
  strays: (text, isInside) =>
    npmEntries(JSON.parse(text)).flatMap(([place, { version = "", resolved, link, ...entry }]) => {
      const isInstalled = place.includes("node_modules/");
      const tables = isInstalled ? [entry.dependencies, entry.optionalDependencies, entry.requires] : [];
      const remote = tables
        .flatMap((table) => Object.entries(table ?? {}))
        .filter(([, spec]) => typeof spec === "string" && !LOCAL.test(spec) && !isFromRegistry(spec));
      const source = typeof resolved === "string" && !OF_A_REGISTRY.test(resolved) ? resolved : version;
      const isFine = isInside(place) && (link ? isInside(source) : isAllowed(source, isInside));
      const name = place.split("node_modules/").at(-1);
      return [...(isFine ? [] : [`${name}@${source}`]), ...remote.map((pair) => pair.join("@"))];
    }),
  readdressed(text) {
    const lock = JSON.parse(text);
    for (const [, entry] of npmEntries(lock))
      if (OF_A_REGISTRY.test(String(entry.resolved))) entry.resolved = undefined;
    return JSON.stringify(lock);
  },
  restored(text, original) {
    const [lock, before] = [JSON.parse(text), npmEntries(JSON.parse(original))];
    const nameOf = (place: string, entry: NpmEntry) => entry.name ?? place.split("node_modules/").at(-1) ?? "";
    const addresses = new Map(before.map(([at, entry]) => [`${nameOf(at, entry)}@${entry.version}`, entry.resolved]));
    const fetched = before.filter(([, { integrity }]) => integrity);
    const hasAddresses = fetched.length === 0 || fetched.some(([, { resolved }]) => resolved);
    for (const [place, entry] of npmEntries(lock)) {
      const { name, version = "", resolved, ...rest } = entry;
      const isFetched = resolved ? /^https?:/.test(String(resolved)) : !rest.inBundle && !rest.bundled;
      if (!place.includes("node_modules/") || !/^\d/.test(version) || !isFetched) continue;
      const key = `${nameOf(place, entry)}@${version}`;
      const fresh = hasAddresses ? PUBLIC + tarballOf(nameOf(place, entry), version) : undefined;
      for (const field of Object.keys(entry)) delete entry[field];
      Object.assign(entry, { name, version, resolved: addresses.has(key) ? addresses.get(key) : fresh, ...rest });
    }
    // npm calls a nameless project after its folder.
    lock.name = lock.packages?.[""]?.name ?? JSON.parse(original).name;
    return `${JSON.stringify(lock, null, /^[ \t]+/m.exec(original)?.[0] ?? 2)}\n`;
  },
};

const Resolution = z.record(z.string(), z.unknown()).optional();
const PnpmLock = z.object({ packages: z.record(z.string(), z.object({ resolution: Resolution })).nullish() });
const PNPM_TARBALL = /, tarball: ['"]?https?:[^\s}]+/g;
/** The hook is not run, and pnpm would take that for a reason to resolve everything again. */
const PNPM_HOOK = /^pnpmfileChecksum: .*\n\n?/m;

/** From pnpm 11 on, a first document may pin pnpm itself. */
const lastDocument = (text: string) => text.split(/^---\r?\n/m).at(-1) ?? "";

function documents(text: string): unknown[] {
  return parseAllDocuments(text, { uniqueKeys: false }).map((document) => {
    if (document.errors[0]) throw document.errors[0];
    return document.toJS();
  });
}

const pnpm: LockFormat = {
  strays: (text, isInside) =>
    documents(pnpm.readdressed(text, () => ""))
      .flatMap((lock) => Object.entries(PnpmLock.parse(lock).packages ?? {}))
      .filter(([key, { resolution = {} }]) => {
        const { integrity: _, type, directory, tarball, ...others } = resolution;
        if (type === "directory") return !isInside(String(directory));
        if (tarball) return !LOCAL.test(String(tarball)) || !isAllowed(String(tarball), isInside);
        return type !== undefined || Object.keys(others).length > 0 || /^[^/@.]+\.[^/@]+\/|:\/\//.test(key);
      })
      .map(([key]) => key),
  readdressed: (text) =>
    lastDocument(text)
      .replace(PNPM_HOOK, "")
      .replace(PNPM_TARBALL, (found) => (OF_A_REGISTRY.test(found.replace(/^, tarball: |['"]/g, "")) ? "" : found)),
  restored(text, original) {
    const lines = original.match(/\{integrity: [^\s,}]+, tarball: .*\}/g) ?? [];
    const owners = new Map(lines.map((line) => [line.replace(PNPM_TARBALL, ""), line]));
    const body = text
      .replace(PNPM_TARBALL, "")
      .replace(/\{integrity: [^\s,}]+\}/g, (line) => owners.get(line) ?? line)
      .replace(/^(?=patchedDependencies:|importers:)/m, () => PNPM_HOOK.exec(original)?.[0] ?? "");
    return original.slice(0, original.length - lastDocument(original).length) + body;
  },
};

const YARN_RESOLVED = /^([ \t]+"?resolved"?:? +)"?([^"\s]+)"?/gm;
const YARN_FILE = /(?<=\/)((?:@[^/]+\/)?[^/]+)\/-\/(?:@[^/]+\/)?([^/#?]+)(?:\?[^#]*)?(#.*)?$/;
const yarnFile = (address: string) => YARN_FILE.exec(address.replace(/%2f/gi, "/"));

function withAddresses(text: string, addressOf: (name: string, file: string, hash: string) => string): string {
  return text.replace(YARN_RESOLVED, (line, key, address) => {
    const [, name, file = "", hash = ""] = (OF_A_REGISTRY.test(address) && yarnFile(address)) || [];
    return name ? `${key}"${addressOf(name, file, hash)}"` : line;
  });
}

const yarn: LockFormat = {
  strays: (text, isInside) =>
    [...text.matchAll(YARN_RESOLVED)]
      .map(([, , address = ""]) => address)
      .filter((address) => !(OF_A_REGISTRY.test(address) ? yarnFile(address) : isAllowed(address, isInside))),
  readdressed: (text, registryOf) =>
    withAddresses(text, (name, file, hash) => `${registryOf(name)}${name}/-/${file}${hash}`),
  restored(text, original) {
    const addresses = [...original.matchAll(YARN_RESOLVED)].map(([, , address = ""]) => address);
    const owners = new Map(addresses.map((address) => [yarnFile(address)?.slice(1, 3).join(), address]));
    const fresh = original.includes(PUBLIC) ? PUBLIC : "https://registry.yarnpkg.com/";
    return withAddresses(
      text,
      (name, file, hash) => owners.get(`${name},${file}`) ?? `${fresh}${name}/-/${file}${hash}`,
    );
  },
};

const BERRY_ARCHIVE = /::__archiveUrl=[^"\s&]*/g;
const BerryLock = z.record(z.string(), z.object({ resolution: z.string().optional() }));

const berry: LockFormat = {
  strays: (text, isInside) =>
    Object.values(BerryLock.parse(documents(berry.readdressed(text, () => ""))[0] ?? {}))
      .flatMap(({ resolution }) => resolution ?? [])
      .filter((resolution) => {
        const source = resolution.replace(/^@?[^@]+@(patch:@?[^@]+@npm%3A([^#:]*)#.*)?/, "$2");
        // A path starts from the workspace that names it.
        const from = /[:&]locator=[^&]{0,500}%40workspace%3A([^&]*)/.exec(source)?.[1] ?? ".";
        return !isAllowed(
          source,
          (path) => !path.startsWith("/") && isInside(posix.join(decodeURIComponent(from), path)),
        );
      }),
  readdressed: (text) => text.replace(BERRY_ARCHIVE, "").replace(/%3A%3A__archiveUrl=[^"\s#]*/g, ""),
  restored(text, original) {
    const lines = original.match(/resolution: ".*__archiveUrl=.*/g) ?? [];
    const bare = (each: string) => berry.readdressed(each, () => "");
    const owners = new Map(lines.map((line) => [bare(line), line]));
    return bare(text).replace(/resolution: ".*/g, (line) => owners.get(line) ?? line);
  },
};

export const LOCK_FORMATS = { npm, pnpm, yarn, berry };

/** The first entry of the lock file at `path` that comes from neither a registry nor the project. */
export function strayIn(format: LockFormat, path: string, text: string): string | undefined {
  const isInside = (target: string) => {
    const full = posix.join(posix.dirname(path), target).replace(/\/$/, "");
    return !/^[/~]|:/.test(target) && (full === "." || staysInside(full));
  };
  try {
    return format.strays(text, isInside)[0];
  } catch (error) {
    throw new ManifestProblem(`${path} cannot be read: ${messageOf(error).split("\n")[0]}`);
  }
}
