import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createReadStream, existsSync } from "node:fs";
import { mkdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf, SetupError } from "../errors.ts";
import type { Runtime } from "./llama.ts";
import { RUNTIME_SIZE, type Weights } from "./weights.ts";

export interface InstallPlace {
  /** Where node-llama-cpp and the weights are installed on first use. */
  dir: string;
  announce(line: string): void;
}

const VERSION = "3.21.1";
const BAR_WIDTH = 30;

/** Installs what is missing, and returns the runtime with the path of the weights. */
export async function install(weights: Weights, place: InstallPlace): Promise<{ runtime: Runtime; modelPath: string }> {
  const { address } = weights;
  const isAddress = /^(hf|https?):/.test(address);
  if (!isAddress && !existsSync(address)) {
    throw new SetupError(`There are no weights at ${resolve(address)}. Name a GGUF file or an hf: address.`);
  }
  const runtime = await loadRuntime(place);
  return { runtime, modelPath: isAddress ? await fetchWeights(runtime, weights, place) : resolve(address) };
}

async function loadRuntime({ dir, announce }: InstallPlace): Promise<Runtime> {
  // Written last, so it also marks an installation as complete.
  const entry = resolve(dir, `llama-${VERSION}.mjs`);
  if (!existsSync(entry)) {
    announce(`Installing node-llama-cpp ${VERSION} (${RUNTIME_SIZE}) in ${dir}. This happens once.`);
    await mkdir(dir, { recursive: true });
    // Or npm would look for a project further up. `--prefix` would also hide the machine's own settings, such as a mirror.
    await writeFile(join(dir, "package.json"), "{}\n");
    await npmInstall(`node-llama-cpp@${VERSION}`, dir);
    await writeFile(entry, 'export * from "node-llama-cpp";\n');
  }
  return import(pathToFileURL(entry).href);
}

async function npmInstall(name: string, cwd: string): Promise<void> {
  const flags = "--save-exact --ignore-scripts --no-audit --no-fund --progress --loglevel=error";
  // Through the shell, because npm is a batch file on Windows.
  const npm = spawn(`npm install ${name} ${flags}`, { cwd, shell: true, stdio: ["ignore", 2, 2] });
  const [status] = await once(npm, "close");
  if (status !== 0) {
    throw new SetupError(
      `npm could not install ${name} in ${cwd}. Check the network and the free space, then try again.`,
    );
  }
}

async function fetchWeights(runtime: Runtime, { address, sha256 }: Weights, place: InstallPlace): Promise<string> {
  const directory = join(place.dir, "weights");
  const isSound = async (path: string) => !sha256 || (await hasChecksum(path, sha256, place));
  // A file with the right checksum is the right one, whichever revision it came from.
  for (const source of sha256 ? [address, address.replace(/#.*/, "")] : [address]) {
    const present = await runtime.resolveModelFile(source, { directory, download: false }).catch(() => undefined);
    if (present && (await isSound(present))) return present;
    // The downloader would take a damaged file of the right size for whole.
    if (present && source === address) await rm(present);
  }
  const path = await download(runtime, address, directory, place);
  if (await isSound(path)) return path;
  await rm(path);
  throw new SetupError(
    `The weights from ${address} do not have the checksum ${sha256}, so they were deleted. Try again, and if it happens again, check any proxy or mirror on the way.`,
  );
}

/** Reading gigabytes takes a while, so a file that has passed is marked. */
async function hasChecksum(path: string, sha256: string, { announce }: InstallPlace): Promise<boolean> {
  const mark = join(dirname(path), `${sha256}.checked`);
  const { size, mtimeMs } = await stat(path);
  const identity = `${basename(path)} ${size} ${mtimeMs}`;
  if (existsSync(mark) && (await readFile(mark, "utf8")) === identity) return true;
  announce("Checking the weights against their checksum.");
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 })) hash.update(chunk);
  if (hash.digest("hex") !== sha256) return false;
  await writeFile(mark, identity);
  return true;
}

async function download(
  runtime: Runtime,
  address: string,
  directory: string,
  { announce }: InstallPlace,
): Promise<string> {
  try {
    const downloader = await runtime.createModelDownloader({
      modelUri: address,
      dirPath: directory,
      deleteTempFileOnCancel: false,
      onProgress: progressBar(),
    });
    announce(`Downloading ${address} (${megabytes(downloader.totalSize)}) to ${directory}. This happens once.`);
    return await downloader.download();
  } catch (error) {
    throw new SetupError(
      `The weights at ${address} could not be downloaded (${messageOf(error)}). Check the address and the network, or name a GGUF file on this machine.`,
    );
  }
}

/** Redraws one line on a terminal, and writes a line for each tenth elsewhere. */
function progressBar() {
  const { isTTY } = process.stderr;
  let shown = -1;
  return ({ totalSize, downloadedSize }: { totalSize: number; downloadedSize: number }) => {
    const share = totalSize ? Math.min(1, downloadedSize / totalSize) : 0;
    const step = Math.floor(share * (isTTY ? 1000 : 10));
    if (step === shown) return;
    shown = step;
    const bar = "█".repeat(share * BAR_WIDTH).padEnd(BAR_WIDTH, "░");
    const end = isTTY && share < 1 ? "\r" : "\n";
    process.stderr.write(`${bar} ${megabytes(downloadedSize)} of ${megabytes(totalSize)}${end}`);
  };
}

function megabytes(bytes: number): string {
  return `${Math.round(bytes / 1e6).toLocaleString("en")} MB`;
}
