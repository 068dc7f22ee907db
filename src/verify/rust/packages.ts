import { posix } from "node:path";
import { parse } from "smol-toml";
import { z } from "zod";
import type { FileTree } from "../../files/file-tree.ts";
import { toBytes } from "../../files/files.ts";
import { Impasse } from "../language.ts";
import {
  type Ecosystem,
  ManifestProblem,
  manifestText,
  type Order,
  readManifest,
  type Wants,
} from "../packages/ecosystem.ts";
import { faultIn, fetched, keptChanges, placeOf } from "../packages/skeleton.ts";
import { PROJECT, vendorCrates } from "./fetch.ts";
import {
  type CargoManifest,
  dependenciesOf,
  foldersNamedBy,
  lockOf,
  manifestsOf,
  originalManifests,
  rootsOf,
} from "./manifest.ts";
import { checkToolchain, rustVersion } from "./toolchain.ts";
import { WELL_KNOWN } from "./well-known.ts";

const CRATES_IO = "registry+https://github.com/rust-lang/crates.io-index";
const Lock = z.object({ package: z.array(z.object({ source: z.string().optional() })).default([]) });
const UNFETCHABLE =
  "Upload a corrected Cargo.toml or Cargo.lock, or have the operator install a newer Rust if they ask for one.";
const VENDOR = "Bring the project in with that crate in a folder of its own, or with the output of `cargo vendor`.";

function isVendored(root: string, baseline: FileTree): boolean {
  const folders = [posix.dirname(root), "."];
  const settings = folders.flatMap((folder) => ["config", "config.toml"].map((name) => `${folder}/.cargo/${name}`));
  const namesFolder = (path: string) => /^[ \t]*directory\s*=/m.test(baseline.text(posix.normalize(path)) ?? "");
  return settings.some(namesFolder) && baseline.paths.some((path) => path.endsWith("/.cargo-checksum.json"));
}

/** Cargo reads whatever folder, and contacts whatever host, a manifest or a lock file names. */
function checkSources(manifests: Map<string, CargoManifest>, roots: string[], wants: Wants): void {
  const refuse = (path: string, source: string, why: string) =>
    faultIn(path, source, wants, `${JSON.stringify(source.replace(/\/\/[^/]*@/, "//"))} ${why}`, VENDOR);
  const foreign = "is not the operator's registry, and nothing is fetched from elsewhere.";
  for (const [path, manifest] of manifests) {
    const outside = foldersNamedBy(manifest).find((folder) => placeOf(path, folder) === undefined);
    if (outside !== undefined) throw refuse(path, outside, "lies outside the project.");
    const source = dependenciesOf(manifest).find(({ elsewhere }) => elsewhere !== undefined)?.elsewhere;
    if (source !== undefined) throw refuse(path, source, foreign);
  }
  for (const path of roots.map(lockOf)) {
    const sources = readManifest(wants.files, path, parse, Lock)?.package.flatMap(({ source }) => source ?? []);
    const source = sources?.find((each) => each !== CRATES_IO);
    if (source !== undefined) throw refuse(path, source, foreign);
  }
}

/** The tests rest on the baseline's crates, so none may turn into another, or into a folder of the Coder's. */
function checkSwaps(manifests: Map<string, CargoManifest>, baseline: Map<string, CargoManifest>): void {
  const before = [...baseline.values()].flatMap(dependenciesOf).filter(({ isInherited }) => !isInherited);
  const alike = (a: string, b: string) => a.replaceAll("-", "_") === b.replace(/[:@].*/, "").replaceAll("-", "_");
  for (const [path, manifest] of manifests) {
    for (const now of dependenciesOf(manifest).filter(({ isInherited }) => !isInherited)) {
      const earlier = before.filter(({ key, name }) => alike(key, now.key) || alike(name, now.name));
      const isSame = (each: typeof now) =>
        each.name === now.name && (now.path === undefined || each.path !== undefined);
      const swapped = !earlier.some(isSame) && earlier.find((each) => each.path === undefined);
      if (swapped) throw new ManifestProblem(`${path}: ${swapped.name} may change its version, but not be replaced.`);
    }
  }
}

const cratesOf = (manifests: Map<string, CargoManifest>) =>
  [...manifests.values()]
    .flatMap(dependenciesOf)
    .flatMap(({ name, path, isInherited }) => (path === undefined && !isInherited ? name : []));

async function order(wants: Wants, signal: AbortSignal): Promise<Order | undefined> {
  const { files, baseline } = wants;
  const manifests = manifestsOf(files);
  await checkToolchain(manifests, wants, signal);
  const roots = rootsOf(files).filter((root) => !isVendored(root, baseline));
  if (roots.length === 0) return undefined;
  checkSources(manifests, roots, wants);
  const crates = cratesOf(manifests);
  const isManagers = [...manifests.keys()].every((path) => files.text(path) === baseline.text(path));
  const original = isManagers ? manifests : originalManifests(baseline);
  checkSwaps(manifests, original);
  // A lock file lists the project's own packages too, so it may have to follow where nothing is fetched.
  if (crates.length === 0 && (isManagers || !roots.some((root) => files.has(lockOf(root))))) return undefined;

  const known = cratesOf(original);
  const refused = [...manifests.values()].flatMap(dependenciesOf).filter(({ name }) => wants.refused.includes(name));
  const keys = refused.map(({ key }) => key);
  const paths = [...manifests.keys(), ...roots.map(lockOf)];
  const given = new Map(paths.filter((path) => files.has(path)).map((path) => [path, manifestText(files, path) ?? ""]));
  const job = { ...wants, manifests, roots, given, refused: keys, rustVersion: await rustVersion(wants, signal) };
  return {
    lendAs: "CARGO_PACKAGES",
    unfamiliar: crates.filter((name) => !known.includes(name) && !WELL_KNOWN.has(name)),
    key: [[...given], keys, job.rustVersion],
    fetch: (folder, fetching) =>
      vendorCrates(job, folder, fetching).catch((error) => {
        if (!(error instanceof ManifestProblem)) throw error;
        const cause = error.message.replaceAll(`./${PROJECT}/`, "");
        throw isManagers ? new Impasse(cause, UNFETCHABLE) : new ManifestProblem(cause);
      }),
  };
}

export const cargoEcosystem: Ecosystem = {
  order,
  async relock(wants, signal) {
    const { files, baseline } = wants;
    const locks = rootsOf(files)
      .map(lockOf)
      .filter((path) => files.has(path));
    const isEdited = files.changedSince(baseline).some((path) => posix.basename(path) === "Cargo.toml");
    const found = isEdited && locks.length > 0 ? await order(wants, signal) : undefined;
    const changes = await keptChanges(found && (await fetched(found, wants, signal)));
    return new Map(changes.filter(([path]) => locks.includes(path)).map(([path, text]) => [path, toBytes(text)]));
  },
};
