// A bot that a test kills in the middle of a run.
import { openSandbox } from "../../src/sandbox/open.ts";

const { options, command } = JSON.parse(process.argv[2]);
const { sandbox } = await openSandbox({ ...options, seconds: 120, log: console });
await sandbox.run({ files: new Map(), command }, new AbortController().signal);
