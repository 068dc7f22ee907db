import { onTestFinished } from "vitest";
import { type Asked, type Called, type Reply, type ServerOptions, startModelServer } from "./model-server.ts";

export const PLAN = `# Adder
Adds two numbers.

## Requirements
1. add(a, b) returns the sum of a and b.
2. It works for negative numbers.

## Interface
- Entry point: \`script.py\`
- \`add(a, b)\``;

/** A reply that holds one file. */
export const file = (path: string, text: string, prose = "Here it is.") =>
  `${prose}\n\n${path}\n\`\`\`\n${text.trimEnd()}\n\`\`\`\n`;

/** A reply that calls tools. */
export const calls = (...all: Called[]): Reply => ({ text: "", calls: all });
export const bash = (...commands: string[]) => calls(...commands.map((command): Called => ["bash", { command }]));

export const adder = (expression = "a + b") => `def add(a, b):\n    return ${expression}\n`;
export const script = (expression?: string, prose?: string) => file("script.py", adder(expression), prose);

export const TESTS = `from script import add


def test_sum():
    assert add(2, 3) == 5


def test_negative():
    assert add(-2, -3) == -5
`;

/** A review with a line for each requirement and note that the prompt asks about. */
export const review =
  (verdict: string, marks: Record<string, string> = {}, rest = "") =>
  ({ user }: Asked) => {
    const ids = /a line for each of: (.*)\.$/m.exec(user)?.[1]?.split(", ") ?? [];
    const reason = verdict === "PASS" ? "It does what the plan asks." : "Nearly there.";
    return `VERDICT: ${verdict}\n${reason}\n\n${ids.map((id) => `${id}: ${marks[id] ?? "met"}`).join("\n")}\n\n${rest}`.trim();
  };
export const APPROVAL = review("PASS");
export const objection = (comment = "Add a docstring.", verdict = "PARTIAL") =>
  review(verdict, { R2: "unmet" }, `1. ${comment}`);

/** `look` and `commit` are the Planner too: telling a question from a change, and writing a commit's message. */
type Persona = "look" | "commit" | "planner" | "coder" | "tester" | "reviewer";
/** One reply for every call; a list whose last reply repeats; or a function of the request and its number from 0. */
type Lines = Line | Line[];
type Line = Reply | ((asked: Asked, call: number) => Line | Promise<Line>);
export type Script = Partial<Record<Persona, Lines>>;

const USUAL: Record<Persona, Lines> = {
  look: "CHANGE",
  commit: "SUBJECT: fix: add two numbers\n\nThe sum was wrong.",
  planner: PLAN,
  coder: script(),
  tester: file("test_script.py", TESTS),
  reviewer: APPROVAL,
};

/** A loopback model server that plays all four personas, telling them apart by the model's name. */
export async function serveTeam(lines: Script = {}, options?: ServerOptions) {
  const asked = (persona: Persona) => server.requests.filter((request) => request.model === persona);
  const server = await startModelServer(async (request) => {
    if (request.system.includes("the one word `CHANGE`")) request.model = "look";
    if (request.system.includes("SUBJECT:")) request.model = "commit";
    const persona = request.model as Persona;
    if (persona === "look" && !lines.look) return server.requests.pop() && USUAL.look;
    const part = lines[persona] ?? USUAL[persona];
    const call = asked(persona).length - 1;
    let line = Array.isArray(part) ? (part[Math.min(call, part.length - 1)] as Line) : part;
    while (typeof line === "function") line = await line(request, call);
    return line;
  }, options);
  const env = {
    OPENAI_BASE_URL: server.url,
    OPENAI_API_KEY: "key-for-the-loopback-model",
    THREADSMITH_MODEL: "coder",
    THREADSMITH_PLANNER_MODEL: "planner",
    THREADSMITH_TESTER_MODEL: "tester",
    THREADSMITH_REVIEWER_MODEL: "reviewer",
    // Each is another run. The tests that are about them ask for them.
    THREADSMITH_PLANTED_FAULTS: "0",
  };
  return { ...server, env, asked };
}

/** As `serveTeam`, for the length of one test. */
export async function startTeam(lines: Script = {}, options?: ServerOptions) {
  const team = await serveTeam(lines, options);
  onTestFinished(team.close);
  return team;
}

/** Holds a reply half sent until `open` is called. */
export function gate() {
  let open = () => {};
  const hold = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { hold, open };
}
