import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { stringify } from "smol-toml";
import type { FileTree } from "../../../files/file-tree.ts";
import { type Files, toBytes } from "../../../files/files.ts";
import { Impasse } from "../../language.ts";
import { ManifestProblem, manifestText, type Wants } from "../../packages/ecosystem.ts";
import { MANAGERS } from "./pins.ts";
import { projectFolders, workspaceMembers } from "./projects.ts";
import { bareManifests, type MetadataOf } from "./relock/manifests.ts";
import { asOwnersLock, foreignSource, forUv } from "./relock/uv.ts";
import { withoutLogin } from "./requirements.ts";
import { survey } from "./survey.ts";
import { hostTools, inScratch, OutOfReach } from "./tools.ts";

type Manager = (typeof MANAGERS)[number];
type Builds = (tree: FileTree) => MetadataOf;

/** The manager gets a folder with bare manifests and the lock, and so none of the project's code. */
async function follow(manager: Manager, root: string, wants: Wants, builds: Builds, signal: AbortSignal) {
  const { files, baseline, cacheDir } = wants;
  const path = posix.join(root, `${manager}.lock`);
  const old = manifestText(files, path);
  if (old === undefined) return undefined;
  const manifestsIn = (tree: FileTree) => bareManifests(tree, [root, ...workspaceMembers(tree, root)], builds(tree));
  const manifests = await manifestsIn(files);
  const owners = await manifestsIn(baseline).catch((error) =>
    error instanceof ManifestProblem ? undefined : Promise.reject(error),
  );
  if (isDeepStrictEqual(manifests, owners)) return undefined;

  if (manager === "pdm") throw new OutOfReach("Only the locks of uv and Poetry can be written here.");
  const foreign = manager === "uv" && foreignSource(files, manifests, old);
  if (foreign) throw new OutOfReach(`It would take ${withoutLogin(foreign)}, which is not the operator's registry.`);
  const tools = await hostTools(cacheDir, signal);
  const { version } = await survey(wants.sandbox, [], [], signal);
  return inScratch(async (scratch) => {
    for (const [folder, manifest] of manifests) {
      await mkdir(join(scratch, folder), { recursive: true });
      const readable = manager === "uv" ? forUv(files, folder, manifest) : manifest;
      await writeFile(join(scratch, folder, "pyproject.toml"), stringify(readable));
    }
    await writeFile(join(scratch, path), old);
    await tools.lock[manager](join(scratch, root), scratch, version);
    const fresh = await readFile(join(scratch, path), "utf8");
    const lock = manager === "uv" ? asOwnersLock(fresh, old.replaceAll("\r\n", "\n")) : fresh;
    const text = old.includes("\r\n") ? lock.replace(/\r?\n/g, "\r\n") : lock;
    return text === old ? undefined : text;
  });
}

/** The lock files that change when they follow the manifests. */
export async function relock(wants: Wants, builds: Builds, signal: AbortSignal): Promise<Files> {
  const changed = new Map<string, Uint8Array>();
  for (const root of projectFolders(wants.files)) {
    for (const manager of MANAGERS) {
      const path = posix.join(root, `${manager}.lock`);
      const text = await follow(manager, root, wants, builds, signal).catch((error) => {
        if (!(error instanceof OutOfReach)) throw error;
        const remedy = `Run \`${manager} lock\` on the new manifest, and upload both files.`;
        throw new Impasse(`${path} cannot follow its manifest. ${error.message}`, remedy);
      });
      if (text) changed.set(path, toBytes(text));
    }
  }
  return changed;
}
