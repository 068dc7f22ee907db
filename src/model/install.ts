import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf, SetupError } from "../errors.ts";
import { RUNTIME_SIZE } from "./defaults.ts";
import type { Runtime } from "./llama.ts";

export interface InstallPlace {
  /** Where node-llama-cpp and the weights are installed on first use. */
  dir: string;
  announce(line: string): void;
}

const VERSION = "3.21.1";
const BAR_WIDTH = 30;

/** Installs what is missing, and returns the runtime with the path of the weights. */
export async function install(weights: string, place: InstallPlace): Promise<{ runtime: Runtime; modelPath: string }> {
  const isAddress = /^(hf|https?):/.test(weights);
  if (!isAddress && !existsSync(weights)) {
    throw new SetupError(`There are no weights at ${resolve(weights)}. Name a GGUF file or an hf: address.`);
  }
  const runtime = await loadRuntime(place);
  return { runtime, modelPath: isAddress ? await fetchWeights(runtime, weights, place) : resolve(weights) };
}

async function loadRuntime({ dir, announce }: InstallPlace): Promise<Runtime> {
  // Written last, so it also marks an installation as complete.
  const entry = resolve(dir, `llama-${VERSION}.mjs`);
  if (!existsSync(entry)) {
    announce(`Installing node-llama-cpp ${VERSION} (${RUNTIME_SIZE}) in ${dir}. This happens once.`);
    await mkdir(dir, { recursive: true });
    await npmInstall(`node-llama-cpp@${VERSION}`, dir);
    await writeFile(entry, 'export * from "node-llama-cpp";\n');
  }
  return import(pathToFileURL(entry).href);
}

async function npmInstall(name: string, cwd: string): Promise<void> {
  const flags = "--prefix . --save-exact --ignore-scripts --no-audit --no-fund --progress --loglevel=error";
  // Through the shell, because npm is a batch file on Windows.
  const npm = spawn(`npm install ${name} ${flags}`, { cwd, shell: true, stdio: ["ignore", 2, 2] });
  const [status] = await once(npm, "close");
  if (status !== 0) {
    throw new SetupError(
      `npm could not install ${name} in ${cwd}. Check the network and the free space, then try again.`,
    );
  }
}

async function fetchWeights(runtime: Runtime, address: string, { dir, announce }: InstallPlace): Promise<string> {
  const directory = join(dir, "weights");
  const present = await runtime.resolveModelFile(address, { directory, download: false }).catch(() => undefined);
  if (present) return present;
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
