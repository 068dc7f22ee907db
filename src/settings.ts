import { join, resolve } from "node:path";
import { z } from "zod";
import { SetupError } from "./errors.ts";
import { cacheInHome } from "./home.ts";

/** Money per million tokens, by model. */
export type Prices = ReadonlyMap<string, { prompt: number; completion: number; cached: number }>;

const text = z.string().optional();
const flag = z.stringbool({ error: "must be true or false" });
const address = z
  .url({ protocol: /^https?$/, error: "must be an address that starts with http:// or https://" })
  .optional();
const list = z
  .string()
  .default("")
  .transform((typed) => typed.split(/[\s,;]+/).filter(Boolean));

function whole(least: number, most = Number.MAX_SAFE_INTEGER) {
  const error = `must be a whole number ${most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`}`;
  const digits = z.string().transform((typed) => Number(typed.replace(/[_,](?=\d{3})/g, "")));
  return digits.pipe(z.number({ error }).int({ error }).min(least, { error }).max(most, { error }));
}

function oneOf<const Word extends string>(...words: [Word, ...Word[]]) {
  return z
    .string()
    .toLowerCase()
    .pipe(z.enum(words, { error: `must be one of ${words.join(", ")}` }));
}

/** Each preview is a name under this host. */
const previewUrl = z
  .string()
  .transform((typed) => typed.replace("//*.", "//").replace("//127.0.0.1", "//localhost"))
  .pipe(address.unwrap())
  .refine(
    (url) => /^https?:\/\/(?![\d.]+(:|\/|$))[\w.-]+(:\d+)?\/?$/.test(url),
    "must be a host's name with no path, such as https://preview.example.com",
  );

const PRICE = /^(.+)=(\d+(?:\.\d+)?)\/(\d+(?:\.\d+)?)(?:\/(\d+(?:\.\d+)?))?$/;
const prices = list
  .refine(
    (entries) => entries.every((entry) => PRICE.test(entry)),
    "must be like MODEL=IN/OUT/CACHED, per million tokens",
  )
  .transform((entries): Prices => {
    const parts = entries.map((entry) => PRICE.exec(entry) ?? []);
    return new Map(
      parts.map(([, model = "", prompt, completion, cached = prompt]) => [
        model,
        { prompt: Number(prompt), completion: Number(completion), cached: Number(cached) },
      ]),
    );
  });

/** Each is explained in .env.example, and a test keeps the two in step. */
export const SettingsSchema = z.object({
  OPENAI_API_KEY: text,
  OPENAI_BASE_URL: address,
  THREADSMITH_MODEL: text,
  THREADSMITH_PLANNER_MODEL: text,
  THREADSMITH_CODER_MODEL: text,
  THREADSMITH_TESTER_MODEL: text,
  THREADSMITH_REVIEWER_MODEL: text,
  THREADSMITH_LOCAL_WEIGHTS: text,
  THREADSMITH_CONTEXT_TOKENS: whole(2_048).optional(),
  THREADSMITH_OUTPUT_TOKENS: whole(256).optional(),
  THREADSMITH_TOOLS: oneOf("auto", "native", "text", "off").default("auto"),
  THREADSMITH_TURN_CALLS: whole(1, 1_000).default(60),
  THREADSMITH_API: oneOf("auto", "chat", "responses").default("auto"),
  THREADSMITH_REASONING: oneOf("none", "minimal", "low", "medium", "high", "xhigh", "max").optional(),
  THREADSMITH_EMBEDDING_MODEL: text,
  THREADSMITH_TEMPERATURE: z.coerce.number({ error: "must be a number from 0 to 2" }).min(0).max(2).optional(),
  // `auto` is `true`: a model whose server rejects pictures gets none.
  THREADSMITH_IMAGES: z
    .string()
    .transform((typed) => typed.replace(/^auto$/i, "true"))
    .pipe(z.stringbool({ error: "must be auto, true or false" }))
    .default(true),
  THREADSMITH_MODEL_CONCURRENCY: whole(1).default(16),
  THREADSMITH_PRICES: prices,

  DISCORD_TOKEN: text,
  DISCORD_API_URL: address,
  SLACK_BOT_TOKEN: text,
  SLACK_APP_TOKEN: text,
  SLACK_API_URL: address,

  THREADSMITH_PROJECT_TOKENS: whole(1).default(2_000_000),
  THREADSMITH_USER_DAILY_TOKENS: whole(1).default(5_000_000),
  THREADSMITH_DAILY_TOKENS: whole(1).default(20_000_000),
  THREADSMITH_CANDIDATES: whole(1, 8).default(1),
  THREADSMITH_TESTER: flag.default(true),
  THREADSMITH_REVIEWER: flag.default(true),
  THREADSMITH_PLANTED_FAULTS: whole(0, 50).default(12),

  THREADSMITH_SANDBOX: oneOf("auto", "bwrap", "docker", "podman", "host", "off").default("auto"),
  THREADSMITH_SANDBOX_BASE_IMAGE: text,
  THREADSMITH_SANDBOX_APT_PACKAGES: list,
  THREADSMITH_RUN_SECONDS: whole(1, 3_600).optional(),
  THREADSMITH_MAX_RUN_SECONDS: whole(1, 3_600).default(900),
  THREADSMITH_ALLOWED_PACKAGES: list,

  THREADSMITH_ALLOWED_USERS: list,
  THREADSMITH_ALLOWED_ROLES: list,
  THREADSMITH_ALLOWED_CHANNELS: list,
  THREADSMITH_ALLOWED_SERVERS: list,
  THREADSMITH_ADMINS: list,
  THREADSMITH_MESSAGES_PER_MINUTE: whole(1).default(120),
  THREADSMITH_RUNS_PER_HOUR: whole(1).default(120),
  THREADSMITH_PROJECTS_PER_PERSON: whole(1).default(50),

  THREADSMITH_DATA_DIR: z
    .string()
    .default("threadsmith-data")
    .transform((dir) => resolve(dir)),
  THREADSMITH_CACHE_DIR: text,
  THREADSMITH_PROJECT_MIB: whole(1).default(1_024),
  THREADSMITH_CACHE_MIB: whole(1).default(10_240),
  THREADSMITH_DATABASE_URL: z.url({ protocol: /^postgres(ql)?$/, error: "must be a postgres:// address" }).optional(),
  THREADSMITH_RECIPES_DIR: text,
  THREADSMITH_REPOSITORIES: text,
  THREADSMITH_POLL_SECONDS: whole(1, 86_400).default(60),
  THREADSMITH_DASHBOARD_PORT: whole(0, 65_535).optional(),
  THREADSMITH_DASHBOARD_TOKEN: z.string().min(16, "must have at least 16 characters").optional(),
  THREADSMITH_PREVIEW_PORT: whole(0, 65_535).optional(),
  THREADSMITH_PREVIEW_URL: previewUrl.optional(),
  THREADSMITH_LISTEN_ADDRESS: z.union([z.ipv4(), z.ipv6()], { error: "must be an IP address" }).optional(),
  THREADSMITH_LOG_LEVEL: oneOf("debug", "info", "warn", "error", "silent").optional(),
});
export type Settings = z.infer<typeof SettingsSchema> & { THREADSMITH_CACHE_DIR: string };

/** Checks the settings, and names every one that is wrong. An empty value is an unset one. */
export function readSettings(environment: Record<string, string | undefined>): Settings {
  const given = Object.entries(environment).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : []));
  const parsed = SettingsSchema.safeParse(Object.fromEntries(given));
  if (parsed.data?.THREADSMITH_PREVIEW_URL && !parsed.data.THREADSMITH_PREVIEW_PORT) {
    throw new SetupError(
      "THREADSMITH_PREVIEW_URL needs THREADSMITH_PREVIEW_PORT, the port that your proxy or tunnel offers there.",
    );
  }
  if (parsed.success) {
    const cache = parsed.data.THREADSMITH_CACHE_DIR ?? cacheInHome() ?? join(parsed.data.THREADSMITH_DATA_DIR, "cache");
    return { ...parsed.data, THREADSMITH_CACHE_DIR: resolve(cache) };
  }
  const problems = parsed.error.issues.map(({ path, message }) => `${String(path[0])} ${message}.`);
  throw new SetupError(
    [...new Set(problems), "Mend that in the environment or in .env; .env.example explains each setting."].join("\n"),
  );
}

/** The values that must never reach a log, a prompt or a thread. Short ones, like Ollama's stand-in key, are mere words. */
export function secretsOf(settings: Settings, more: (string | undefined)[] = []): string[] {
  const databasePassword = settings.THREADSMITH_DATABASE_URL && new URL(settings.THREADSMITH_DATABASE_URL).password;
  return [
    settings.OPENAI_API_KEY,
    settings.DISCORD_TOKEN,
    settings.SLACK_BOT_TOKEN,
    settings.SLACK_APP_TOKEN,
    settings.THREADSMITH_DASHBOARD_TOKEN,
    databasePassword,
    ...more,
  ].filter((secret): secret is string => secret !== undefined && secret.length >= 12);
}
