import { createHash } from "node:crypto";
import { cp, mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { toBytes } from "../../../files/files.ts";
import { type Ecosystem, manifestText, notFromRegistry, type Wants } from "../../packages/ecosystem.ts";
import { type Choice, managerOf } from "./choice.ts";
import { LOCK_FORMATS, strayIn } from "./locks.ts";
import { obtain, registries, runManager } from "./managers.ts";
import { type Project, projectsOf } from "./projects.ts";
import { type Skeleton, skeletonOf } from "./skeleton.ts";
import { elsewhere, type Sources, sourcesOf } from "./sources.ts";
import { dropPasswords, finishTree } from "./tree.ts";

interface Plan extends Project, Sources {
  choice: Choice;
  skeleton: Skeleton;
  lockText: string | undefined;
}

function plansFor(wants: Wants): Plan[] {
  const { files, baseline, refused } = wants;
  return projectsOf(files).flatMap((project) => {
    const sources = sourcesOf(project, files, baseline, refused);
    const choice = managerOf(baseline, project.root);
    if (sources.isEmpty && !choice.release && !files.has(choice.lock)) return [];
    const skeleton = skeletonOf(project, sources, choice, wants);
    return [{ ...project, ...sources, choice, skeleton, lockText: manifestText(files, choice.lock) }];
  });
}

const isForLinux = ({ sandbox }: Wants) => sandbox.kind !== "host" && process.platform !== "linux";

async function install(plan: Plan, tree: string, lockOnly: boolean, wants: Wants, signal: AbortSignal): Promise<void> {
  const { choice, skeleton, lockText = "" } = plan;
  const format = LOCK_FORMATS[choice.kind];
  const stray = lockText && strayIn(format, choice.lock, lockText);
  if (stray) throw (wants.baseline.text(choice.lock) === lockText ? elsewhere : notFromRegistry)(choice.lock, stray);
  for (const [path, content] of skeleton) {
    await mkdir(dirname(join(tree, path)), { recursive: true });
    await writeFile(join(tree, path), content);
  }
  const { cacheDir } = wants;
  const task = { choice, folder: join(tree, plan.root), cacheDir, forLinux: isForLinux(wants), lockOnly, signal };
  // Even an empty one tells yarn where the project begins.
  if (lockText || choice.lock.endsWith("yarn.lock")) {
    const registryOf = choice.kind === "yarn" ? await registries(task) : () => "";
    await writeFile(join(tree, choice.lock), format.readdressed(lockText, registryOf));
  }
  await runManager(task);
}

const digest = (content: string | Uint8Array) => createHash("sha256").update(content).digest("hex");

export const nodePackages: Ecosystem = {
  async order(wants) {
    const plans = plansFor(wants).filter(({ isEmpty, choice }) => !isEmpty || choice.release);
    if (plans.length === 0) return undefined;
    const contents = plans.map(({ choice, skeleton, lockText = "" }) => [
      choice,
      digest(lockText),
      [...skeleton].map(([path, content]) => [path, digest(content)]),
    ]);
    return {
      lendAs: "NODE_PACKAGES",
      unfamiliar: plans.flatMap(({ unfamiliar }) => unfamiliar),
      key: [contents, isForLinux(wants)],
      async fetch(folder, signal) {
        const tree = join(folder, "tree");
        for (const plan of plans) await install(plan, tree, false, wants, signal);
        // The owners' scripts call their manager. The root's comes last, and so is the one that stays.
        for (const { release } of plans.map(({ choice }) => choice).reverse()) {
          const home = release && (await obtain(release, wants.cacheDir, signal));
          if (!home) continue;
          const place = join(folder, release.startsWith("pnpm") ? "pnpm" : "yarn");
          await rm(place, { recursive: true, force: true });
          await cp(join(home, "node_modules", release.replace(/@[^@]+$/, "")), place, { recursive: true });
        }
        const folders = [...new Set(plans.flatMap((plan) => plan.folders))];
        // yarn berry runs no script unless these agree with what is installed.
        const records = plans
          .filter(({ choice }) => choice.kind === "berry")
          .flatMap(({ root, choice }) => [choice.lock, join(root, ".yarn", "install-state.gz")]);
        for (const { choice } of plans) await dropPasswords(join(tree, choice.lock));
        await writeFile(join(folder, "installed.json"), JSON.stringify(await finishTree(tree, folders, records)));
      },
    };
  },

  async relock(wants, signal) {
    const changed = wants.files.changedSince(wants.baseline);
    const locks = new Map<string, Uint8Array>();
    for (const plan of plansFor(wants)) {
      const { choice, lockText, skeleton } = plan;
      if (lockText === undefined || !changed.some((path) => skeleton.has(path) || path === choice.lock)) continue;

      const tree = await mkdtemp(join(tmpdir(), "threadsmith-relock-"));
      try {
        await install(plan, tree, true, wants, signal);
        const written = await readFile(join(tree, choice.lock), "utf8");
        const text = LOCK_FORMATS[choice.kind].restored(written, lockText);
        const kept = lockText.includes("\r\n") ? text.replace(/\r?\n/g, "\r\n") : text;
        if (kept !== lockText) locks.set(choice.lock, toBytes(kept));
      } finally {
        await rm(tree, { recursive: true, force: true });
      }
    }
    return locks;
  },
};
