import { expect, test } from "vitest";
import { onHost, typed } from "../../src/invocation.ts";
import { launch, scratch, threadsmith } from "../support/process.ts";

const CONTAINER = { THREADSMITH_LISTEN_ADDRESS: "0.0.0.0", STARTED_BY: "compose" };

test.each([
  [{}, "setup", "threadsmith setup"],
  [{ THREADSMITH_LISTEN_ADDRESS: "0.0.0.0" }, "start", "threadsmith start"],
  [{ npm_lifecycle_event: "start" }, "setup", "npm start -- setup"],
  [{ npm_lifecycle_event: "start" }, "start", "npm start"],
  [CONTAINER, "setup", "docker compose run --rm bot setup"],
])("with %o, %s is typed as %s", (env, words, command) => expect(typed(words, env)).toBe(`\`${command}\``));

test.each([
  ["http://localhost:11434/v1", CONTAINER, "http://host.docker.internal:11434/v1"],
  ["http://[::1]:8080/v1", CONTAINER, "http://host.docker.internal:8080/v1"],
  ["http://localhost.example.org/v1", CONTAINER, undefined],
  ["http://localhost:11434/v1", {}, undefined],
])("%s with %o is on the host %s", (address, env, outside) => expect(onHost(address, env)).toBe(outside));

test("in a container, doctor gives the host's address for a model on loopback", async () => {
  const model = { OPENAI_BASE_URL: "http://127.0.0.1:1/v1", THREADSMITH_MODEL: "small" };
  const { stdout } = await threadsmith(["doctor"], scratch(), { ...CONTAINER, ...model, THREADSMITH_SANDBOX: "off" });
  expect(stdout).toContain("set OPENAI_BASE_URL to http://host.docker.internal:1/v1");
});

test.each([
  ["start", {}, "`docker compose run --rm bot setup`"],
  ["start", { THREADSMITH_SANDBOX: "jail" }, "SANDBOX must be"],
  ["worker", {}, "needs THREADSMITH_DATABASE_URL"],
])("in a container, %s with %o says what to do, and waits to be stopped", async (command, env, advice) => {
  const { child, output, kill } = launch([command], scratch(), { ...CONTAINER, ...env });
  child.stdin.end();
  await expect.poll(() => output.stderr).toContain("this container waits");
  expect(output.stderr).toContain(advice);
  expect([await kill("SIGTERM"), output.stderr]).toEqual([2, expect.stringContaining("Stopped")]);
});

test("in a container, a dashboard with no token suggests no terminal", async () => {
  const { output } = launch(["dashboard"], scratch(), CONTAINER);
  await expect.poll(() => output.stderr).toMatch(/Set THREADSMITH_DASHBOARD_TOKEN in \.env.*`docker compose up/);
});
