import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import type { Person } from "../chat/platform.ts";
import { messageOf, Refusal, SetupError } from "../errors.ts";
import { apiOf } from "../forge/links.ts";
import { parseJson } from "../text/json.ts";

const ANYONE = "*";
const ENCRYPTED_OR_LOCAL = /^(https:|http:\/\/(localhost|127\.0\.0\.1|\[::1\])[:/])/i;

/** `ssh://git@host/path`, or `git@host:path`. */
const SSH = /^(ssh:\/\/(\w[\w.-]*@)?\w[\w.-]*(:\d+)?\/|\w[\w.-]*@\w[\w.-]*:)[\w~/]\S*$/;
const LOGIN = /^[^/]*\/\/[^/]*@/;
const NO_LOGIN = "must hold no user or password; use credentialEnv";

const address = z
  .url({ protocol: /^https?$/, error: "must be an http or https address" })
  .refine((url) => !LOGIN.test(url), NO_LOGIN);

const repository = z
  .strictObject({
    name: z.string().regex(/^[\w./-]+$/, "may hold only letters, digits and . _ - /"),
    url: z
      .string()
      .refine(
        (url) => SSH.test(url) || (/^https?:\/\//i.test(url) && URL.canParse(url)),
        "must be an http, https or ssh address",
      )
      .refine((url) => SSH.test(url) || !LOGIN.test(url), NO_LOGIN)
      .refine((url) => !/[?#]/.test(url), "must end with the repository's path"),
    branch: z.string().min(1).optional(),
    credentialEnv: z
      .string()
      .refine((name) => process.env[name], "must be the name of an environment variable that is set")
      .optional(),
    username: z.string().min(1).optional(),
    sshKey: z
      .string()
      .refine(existsSync, "must be the path of a private key")
      .transform((path) => resolve(path))
      .optional(),
    link: address.optional(),
    api: address.refine((url) => ENCRYPTED_OR_LOCAL.test(url), "must be an https address").optional(),
    channels: z.array(z.string()).optional(),
    setup: z.string().trim().min(1).optional(),
    test: z.string().trim().min(1).optional(),
    seconds: z.int().min(1).max(3_600).optional(),
    env: z.record(z.string().regex(/^[A-Za-z_]\w*$/, "must be a variable's name"), z.string()).optional(),
    users: z.array(z.string()).default([]),
    roles: z.array(z.string()).default([]),
  })
  .refine(
    (entry) => !entry.credentialEnv || ENCRYPTED_OR_LOCAL.test(entry.url) || (SSH.test(entry.url) && apiOf(entry)),
    "a credential needs an https url, or an ssh url and GitHub's api",
  );

const repositories = z
  .array(repository)
  .refine((list) => new Set(list.map(({ name }) => name.toLowerCase())).size === list.length, "names must differ")
  .refine((list) => {
    const channels = list.flatMap(({ channels = [] }) => [...new Set(channels)]);
    return new Set(channels).size === channels.length;
  }, "a channel can be in the channels of only one repository");

/** It names its credential and never holds it, so it is safe to log. */
export type Repository = z.infer<typeof repository>;

/** The operator's list. With no file there are no repositories. */
export function loadRepositories(path: string | undefined): Repository[] {
  if (!path) return [];
  const parsed = parseJson(readList(path), repositories);
  if ("value" in parsed) return parsed.value;
  throw new SetupError(`The list of repositories in ${path} is wrong: ${parsed.problem}. See docs/transfer.md.`);
}

export function isOpenTo({ users, roles }: Repository, person: Person): boolean {
  return users.includes(ANYONE) || users.includes(person.id) || roles.some((role) => person.roles.includes(role));
}

/** The refusal is the same whether the repository is unlisted or closed to this person. */
export function findRepository(list: Repository[], name: string, person: Person): Repository {
  const found = list.find((each) => each.name.toLowerCase() === name.toLowerCase() && isOpenTo(each, person));
  if (found) return found;
  throw new Refusal("That repository is not listed for you. Ask the bot's operator to list it, or attach a zip.");
}

function readList(path: string): Uint8Array {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new SetupError(`Cannot read the list of repositories: ${messageOf(error)}. Check THREADSMITH_REPOSITORIES.`);
  }
}
