import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { zipSync } from "fflate";
import { filesOf, folderWith } from "../../sandbox/support.ts";
import { tarball } from "./registry.ts";

/** One loopback server that is a Go proxy and a Cargo registry. */
export async function startRegistry() {
  const pages = new Map();
  const state = { requests: [], mode: "up" };
  const server = createServer((request, response) => {
    state.requests.push(request.url);
    if (state.mode === "hanging") return;
    const page = state.mode === "up" ? pages.get(request.url) : undefined;
    response.writeHead(state.mode === "down" ? 503 : page ? 200 : 404).end(page);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const append = (path, line) => pages.set(path, `${pages.get(path) ?? ""}${line}\n`);
  pages.set("/cargo/config.json", JSON.stringify({ dl: `${url}/crates` }));
  const cargoConfig = `source.crates-io.replace-with = "mirror"\nsource.mirror.registry = "sparse+${url}/cargo/"`;

  return {
    url,
    state,
    settings: {
      GOPROXY: `${url}/go,direct`,
      GOSUMDB: "off",
      CARGO_HOME: folderWith({ "config.toml": cargoConfig }),
      CARGO_NET_RETRY: "0",
      NO_PROXY: "127.0.0.1",
    },
    /** Returns its lines of a go.sum. */
    goModule(name, version, source, requires = "") {
      const texts = { "go.mod": `module ${name}\n\ngo 1.19\n${requires}`, "lib.go": source };
      const zipped = Object.fromEntries(
        Object.entries(texts).map(([path, text]) => [`${name}@${version}/${path}`, text]),
      );
      append(`/go/${name}/@v/list`, version);
      pages.set(`/go/${name}/@v/${version}.info`, JSON.stringify({ Version: version }));
      pages.set(`/go/${name}/@v/${version}.mod`, texts["go.mod"]);
      pages.set(`/go/${name}/@v/${version}.zip`, zipSync(Object.fromEntries(filesOf(zipped))));
      return `${name} ${version} ${goHash(zipped)}\n${name} ${version}/go.mod ${goHash({ "go.mod": texts["go.mod"] })}\n`;
    },
    /** Returns its entry in a Cargo.lock. */
    crate(name, vers, texts, settings = "") {
      const manifest = `[package]\nname = "${name}"\nversion = "${vers}"\nedition = "2021"\n${settings}`;
      const bytes = tarball(`${name}-${vers}`, { "Cargo.toml": manifest, ...texts });
      const cksum = sha256(bytes, "hex");
      const entry = {
        name,
        vers,
        deps: [],
        features: {},
        cksum,
        rust_version: /rust-version = "(.*)"/.exec(settings)?.[1],
      };
      append(`/cargo/${name.slice(0, 2)}/${name.slice(2, 4)}/${name}`, JSON.stringify(entry));
      pages.set(`/crates/${name}/${vers}/download`, bytes);
      const source = "registry+https://github.com/rust-lang/crates.io-index";
      return `[[package]]\nname = "${name}"\nversion = "${vers}"\nsource = "${source}"\nchecksum = "${cksum}"\n`;
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

const sha256 = (content, encoding) => createHash("sha256").update(content).digest(encoding);

function goHash(texts) {
  const lines = Object.keys(texts)
    .sort()
    .map((path) => `${sha256(texts[path], "hex")}  ${path}\n`);
  return `h1:${sha256(lines.join(""), "base64")}`;
}
