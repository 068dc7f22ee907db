import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { zipSync } from "fflate";
import { filesOf, folderWith } from "../../sandbox/support.ts";

const under = (top, texts) => Object.fromEntries(Object.entries(texts).map(([path, text]) => [`${top}/${path}`, text]));
const zip = (texts) => zipSync(Object.fromEntries(filesOf(texts)));
export const tarball = (top, texts) => execFileSync("tar", ["-cz", "-C", folderWith(under(top, texts)), top]);

/** One loopback server that is a mirror for pip and npm. A package is at version 1.0.0 unless told. */
export async function startRegistry() {
  const pages = new Map();
  const state = { requests: [], mode: "up" };
  const server = createServer((request, response) => {
    state.requests.push(request.url);
    if (state.mode === "hanging") return;
    const page = pages.get(request.url);
    const type = request.url.startsWith("/simple/") ? "text/html" : "application/json";
    response.writeHead(state.mode === "down" ? 503 : page ? 200 : 404, { "content-type": type });
    response.end(state.mode === "down" ? "" : page);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;

  function file(name, bytes) {
    pages.set(`/files/${name}`, bytes);
    return `${url}/files/${name}`;
  }

  function pythonFile(name, filename, bytes) {
    const hash = createHash("sha256").update(bytes).digest("hex");
    const link = `<a href="${file(filename, bytes)}#sha256=${hash}">${filename}</a>`;
    pages.set(`/simple/${name}/`, (pages.get(`/simple/${name}/`) ?? "<!DOCTYPE html>") + link);
    return { file: filename, hash: `sha256:${hash}` };
  }

  return {
    url,
    state,
    file,
    pythonFile,
    settings: {
      PIP_CONFIG_FILE: "/dev/null",
      PIP_INDEX_URL: `${url.replace("//", "//user:hunter2@")}/simple`,
      PIP_EXTRA_INDEX_URL: undefined,
      npm_config_registry: `${url}/npm/`,
      npm_config_userconfig: "/dev/null",
      npm_config_fetch_retries: "0",
      NO_PROXY: "127.0.0.1",
    },
    wheel(
      name,
      { version = "1.0.0", requires = [], python = ">=3", tag = "py3-none-any", texts = {}, points = "" } = {},
    ) {
      const module = name.replaceAll("-", "_");
      const lines = ["Metadata-Version: 2.1", `Name: ${name}`, `Version: ${version}`, `Requires-Python: ${python}`];
      const info = under(`${module}-${version}.dist-info`, {
        METADATA: [...lines, ...requires.map((each) => `Requires-Dist: ${each}`)].join("\n"),
        WHEEL: `Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: ${tag}`,
        RECORD: "",
        "entry_points.txt": points,
      });
      const bytes = zip({ ...info, [`${module}.py`]: `VERSION = "${version}"`, ...texts });
      return pythonFile(name, `${module}-${version}-${tag}.whl`, bytes);
    },
    npm(name, fields = {}) {
      const manifest = { name, version: "1.0.0", ...fields };
      const bytes = tarball("package", { "package.json": JSON.stringify(manifest), "index.js": "exports.answer = 42" });
      const versions = { "1.0.0": { ...manifest, dist: { tarball: file(`${name}.tgz`, bytes) } } };
      pages.set(`/npm/${name}`, JSON.stringify({ name, "dist-tags": { latest: "1.0.0" }, versions }));
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
