// Measures each version's speed of validation, through the command and in a warm process, and of rendering.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { Ajv2020 } from "ajv/dist/2020.js";
import { fullFormats } from "ajv-formats/dist/formats.js";
import { validateReply } from "../../lib/a2ui/validate/validate-reply.ts";
import type { Protocol } from "../../lib/a2ui/versions/protocol.ts";
import { PROTOCOLS } from "../../lib/a2ui/versions/protocols.ts";
import { textTable } from "../../lib/stats/formats/table.ts";
import { emptyFolder } from "./metrics/dataset.ts";
import { medianRun, timed, type Timing } from "./timed.ts";

const COPIES = 500;

const fenced = (messages: unknown[]) => "```json\n" + messages.map((json) => JSON.stringify(json)).join("\n") + "\n```";

/** Reads the messages of each official example. */
function readExamples({ versions: [version], renderer: { page }, snapshot }: Protocol): object[][] {
  const installed = readdirSync("node_modules/@a2ui").map((name) => `node_modules/@a2ui/${name}`).find((folder) => {
    const { name, version } = readJson(`${folder}/package.json`);
    return `${name} ${version}` === snapshot;
  });
  const folder = `${installed}/src/${page}/schemas/catalogs/basic/examples`;
  return readdirSync(folder).map((name) =>
    readJson(join(folder, name)).messages.map((message: object) => ({ ...message, version }))
  );
}

const readJson = (path: string) => JSON.parse(readFileSync(path, "utf8"));

/** Returns the mean CPU seconds of `work`, after as many warm-up runs. `work` returns whether its verdicts were right. */
function cpuSeconds(work: () => boolean, runs: number): number {
  const repeat = () => {
    for (let i = 0; i < runs; i++) if (!work()) throw new Error(`a wrong verdict in ${work}`);
  };
  repeat();
  const start = process.cpuUsage();
  repeat();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1e6 / runs;
}

/** Times the executable on a file of replies, and returns the median run. */
async function timeCommand(runs: number, replies: string[], command: string, ...flags: string[]): Promise<Timing> {
  const file = join(emptyFolder(), "replies.jsonl");
  writeFileSync(file, replies.map((reply, name) => JSON.stringify({ name, reply }) + "\n").join(""));
  const timing = await medianRun(runs, () => timed(["dist/uieval", "a2ui-eval", command, file, ...flags]));
  if (timing.stdout.trim().split("\n").length < replies.length || timing.stdout.includes('"valid":false')) {
    throw new Error(`${command} left out or refused a reply`);
  }
  return timing;
}

async function measure(protocol: Protocol): Promise<Record<string, string>> {
  const { versions: [version], keys, envelope, common, catalogs: [basic] } = protocol;
  const examples = readExamples(protocol);
  const messages = examples.flat();
  const replies = examples.map(fenced);
  const perSecond = (seconds: number) => Math.round(messages.length / seconds).toLocaleString("en");
  const ms = (seconds: number) => `${(seconds * 1000).toPrecision(3)} ms`;
  const plainAjv = new Ajv2020({ strict: false, allErrors: true, formats: fullFormats })
    .addSchema([common, { ...basic, $id: basic.$id!.replace("catalogs/basic/", "") }]).compile(envelope.schema);
  const timeNestedCalls = (leaf: unknown) => {
    let value = leaf;
    for (let i = 0; i < 50; i++) value = { [keys.call]: "not", args: { value } };
    const components = [{ id: "root", component: "CheckBox", label: "On", value }];
    const reply = fenced([{ version, updateComponents: { surfaceId: "main", components } }]);
    return ms(cpuSeconds(() => validateReply(reply, { surfaces: ["main"] }).valid === (leaf === true), 100));
  };
  const renderOne = await timeCommand(1, replies.slice(0, 1), "render", "--out", emptyFolder());
  const renderAll = await timeCommand(1, replies, "render", "--out", emptyFolder());
  const validateOne = await timeCommand(5, replies.slice(0, 1), "validate");
  const validateCopies = await timeCommand(5, Array(COPIES).fill(replies).flat(), "validate");
  const warmSeconds = cpuSeconds(() => replies.every((reply) => validateReply(reply).valid), 500);
  const plainAjvSeconds = cpuSeconds(() => messages.every((message) => plainAjv(message)), 10);
  const meanBytes = Math.round(replies.join("").length / messages.length);
  return {
    "official examples, messages, bytes a message": `${examples.length}, ${messages.length}, ${meanBytes}`,
    [`validate on ${COPIES} copies, messages a CPU second`]: perSecond(validateCopies.cpuSeconds / COPIES),
    "validateReply, warm, messages a CPU second": perSecond(warmSeconds),
    "plain Ajv on parsed messages, a CPU second": perSecond(plainAjvSeconds),
    "validate on one reply, CPU time": ms(validateOne.cpuSeconds),
    "calls nested 50 deep, valid": timeNestedCalls(true),
    "the same with a bad leaf": timeNestedCalls(3),
    "render, the first reply": `${renderOne.seconds.toFixed(2)} s`,
    "render, each further one": ms((renderAll.seconds - renderOne.seconds) / (replies.length - 1)),
  };
}

const columns: Record<string, string>[] = [];
for (const protocol of PROTOCOLS) columns.push(await measure(protocol));
console.log(textTable([
  ["Work", ...PROTOCOLS.map(({ name }) => name)],
  ...Object.keys(columns[0]).map((work) => [work, ...columns.map((column) => column[work])]),
]));
