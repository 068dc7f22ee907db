import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { SetupError } from "../../src/errors.ts";
import { findRepository, loadRepositories } from "../../src/transfer/repositories.ts";
import { folderOf } from "./samples.ts";

const SHOP = { name: "shop", url: "https://git.example/shop.git" };

function load(list) {
  const text = typeof list === "string" ? list : JSON.stringify(list);
  return loadRepositories(join(folderOf({ "list.json": text }), "list.json"));
}

describe("loadRepositories", () => {
  it("lists none by default, and opens a listed one to nobody", () => {
    expect(loadRepositories(undefined)).toEqual([]);
    expect(load(`\uFEFF${JSON.stringify([SHOP])}`)).toEqual([{ ...SHOP, users: [], roles: [] }]);
  });

  it.each([
    ["[{ token: hunter2 }]", /not JSON/],
    [[{ ...SHOP, url: "ext::sh -c id" }], /0.url: must be an http, https or ssh/],
    [[{ ...SHOP, url: "ssh://-oProxyCommand=id/shop" }], /0.url: must be an http, https or ssh/],
    [[{ ...SHOP, url: "git@git.example:shop.git", sshKey: "hunter2" }], /path of a private key/],
    [[{ ...SHOP, url: "https://me:hunter2@git.example/a" }], /no user or password/],
    [[{ ...SHOP, credentialEnv: "hunter2" }], /environment variable that is set/],
    [[{ ...SHOP, url: "http://git.example/a", credentialEnv: "SHOP_TOKEN" }], /needs an https url/],
    [[{ ...SHOP, token: "hunter2" }], /Unrecognized key/],
    [[{ ...SHOP, users: [12] }], /0.users.0/],
    [[SHOP, { ...SHOP, name: "Shop" }], /names must differ/],
  ])("refuses %j without repeating a secret", (list, cause) => {
    vi.stubEnv("SHOP_TOKEN", "hunter2");
    expect(() => load(list)).toThrow(SetupError);
    expect(() => load(list)).toThrow(cause);
    expect(() => load(list)).not.toThrow(/hunter2/);
  });

  it("refuses a missing file", () => {
    expect(() => loadRepositories(join(folderOf(), "gone.json"))).toThrow(SetupError);
  });
});

describe("findRepository", () => {
  const list = [
    { ...SHOP, users: ["U1"], roles: ["R1"] },
    { ...SHOP, name: "demo", users: ["*"], roles: [] },
  ];
  const stranger = { id: "U2", name: "U1", roles: ["R2"] };

  it("admits by user id, by role, or anyone", () => {
    expect(findRepository(list, "Shop", { ...stranger, id: "U1" })).toBe(list[0]);
    expect(findRepository(list, "shop", { ...stranger, roles: ["R1"] })).toBe(list[0]);
    expect(findRepository(list, "demo", stranger)).toBe(list[1]);
  });

  it.each(["shop", "unlisted", SHOP.url])("refuses %s in the same words", (name) => {
    expect(() => findRepository(list, name, stranger)).toThrow(/^That repository is not listed for you\./);
  });
});
