// How fast each version's replies are validated, through the command and in a warm process, and how fast they are drawn.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { fullFormats } from "ajv-formats/dist/formats.js";
import { validateReply } from "../../lib/a2ui/validate/validate-reply.ts";
import type { Protocol } from "../../lib/a2ui/versions/protocol.ts";
import { PROTOCOLS } from "../../lib/a2ui/versions/protocols.ts";
import { textTable } from "../../lib/stats/formats/table.ts";
import { emptyFolder } from "./metrics/dataset.ts";
import { medianRun, timed } from "./timed.ts";

const COPIES = 500;

const fenced = (messages: unknown[]) => "```json\n" + messages.map((each) => JSON.stringify(each)).join("\n") + "\n```";

/** The messages of each official example. */
function examplesOf({ versions: [version], renderer: { page }, snapshot }: Protocol): object[][] {
  const installed = readdirSync("node_modules/@a2ui").map((name) => `node_modules/@a2ui/${name}`).find((folder) => {
    const { name, version } = readJson(`${folder}/package.json`);
    return `${name} ${version}` === snapshot;
  });
  const folder = `${installed}/src/${page}/schemas/catalogs/basic/examples`;
  return readdirSync(folder).map((name) =>
    readJson(join(folder, name)).messages.map((each: object) => ({ ...each, version }))
  );
}

const readJson = (path: string) => JSON.parse(readFileSync(path, "utf8"));

/** The median seconds of `work`, after as many runs to warm it. It gives whether its verdicts were right. */
function secondsOf(work: () => boolean, runs: number): number {
  const times = Array.from({ length: 2 * runs }, () => {
    const start = performance.now();
    if (!work()) throw new Error(`a wrong verdict in ${work}`);
    return (performance.now() - start) / 1000;
  });
  return times.slice(runs).sort((a, b) => a - b)[runs >> 1];
}

/** The median seconds that the executable takes, from start to exit, on a file of replies. */
async function commandSeconds(runs: number, replies: string[], command: string, ...flags: string[]): Promise<number> {
  const file = join(emptyFolder(), "replies.jsonl");
  writeFileSync(file, replies.map((reply, name) => JSON.stringify({ name, reply }) + "\n").join(""));
  const { seconds, stdout } = await medianRun(runs, () => timed(["dist/uieval", "a2ui-eval", command, file, ...flags]));
  const lines = stdout.trim().split("\n");
  if (lines.length < replies.length || stdout.includes('"valid":false')) {
    throw new Error(`${command} left out or refused a reply`);
  }
  return seconds;
}

async function measure(protocol: Protocol): Promise<Record<string, string>> {
  const { versions: [version], keys, envelope, common, catalogs: [basic] } = protocol;
  const examples = examplesOf(protocol);
  const [messages, replies] = [examples.flat(), examples.map(fenced)];
  const perSecond = (seconds: number) => Math.round(messages.length / seconds).toLocaleString("en");
  const ms = (seconds: number) => `${(seconds * 1000).toPrecision(3)} ms`;
  const plainAjv = new Ajv2020({ strict: false, allErrors: true, formats: fullFormats })
    .addSchema([common, { ...basic, $id: basic.$id!.replace("catalogs/basic/", "") }]).compile(envelope.schema);
  const deep = (leaf: unknown) => {
    let value = leaf;
    for (let i = 0; i < 50; i++) value = { [keys.call]: "not", args: { value } };
    const components = [{ id: "root", component: "CheckBox", label: "On", value }];
    const reply = fenced([{ version, updateComponents: { surfaceId: "main", components } }]);
    return ms(secondsOf(() => validateReply(reply, { surfaces: ["main"] }).valid === (leaf === true), 100));
  };
  const drawn = (some: string[]) => commandSeconds(1, some, "render", "--out", emptyFolder());
  const [drawnOne, drawnAll] = [await drawn(replies.slice(0, 1)), await drawn(replies)];
  return {
    "official examples, messages, bytes a message": `${examples.length}, ${messages.length}, ${
      Math.round(replies.join("").length / messages.length)
    }`,
    [`validate on ${COPIES} copies, messages a second`]: perSecond(
      await commandSeconds(5, Array(COPIES).fill(replies).flat(), "validate") / COPIES,
    ),
    "validateReply, warm, messages a second": perSecond(
      secondsOf(() => replies.every((reply) => validateReply(reply).valid), 500),
    ),
    "plain Ajv on parsed messages, a second": perSecond(
      secondsOf(() => messages.every((message) => plainAjv(message)), 10),
    ),
    "validate on one reply": ms(await commandSeconds(5, replies.slice(0, 1), "validate")),
    "calls nested 50 deep, valid": deep(true),
    "the same with a bad leaf": deep(3),
    "render, the first reply": `${drawnOne.toFixed(2)} s`,
    "render, each further one": ms((drawnAll - drawnOne) / (replies.length - 1)),
  };
}

const columns: Record<string, string>[] = [];
for (const protocol of PROTOCOLS) columns.push(await measure(protocol));
console.log(textTable([
  ["Work", ...PROTOCOLS.map(({ name }) => name)],
  ...Object.keys(columns[0]).map((work) => [work, ...columns.map((column) => column[work])]),
]));
