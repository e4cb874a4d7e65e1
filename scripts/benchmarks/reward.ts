// Measures the reward's order on triples and on ladders of damage, the best bad image of a search, and its speed.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { groupBy } from "../../lib/base/group-by.ts";
import { decodeImage } from "../../lib/image/decode.ts";
import { openRenderer } from "../../lib/render/open.ts";
import type { Renderer } from "../../lib/render/renderer.ts";
import { textTable } from "../../lib/stats/formats/table.ts";
import { emptyFolder } from "./metrics/dataset.ts";
import { uieval } from "./metrics/uieval.ts";
import { BRUSHES, climb } from "./reward/climb.ts";
import { orderOf, writeLadders } from "./reward/ladders.ts";
import { cpuSecondsEach, writeCandidates } from "./reward/speed.ts";
import { FAULTS, SLIPS, writeCopies } from "./reward/triples.ts";
import { widget } from "./reward/widgets.ts";

/** The reward's constants were chosen on lower seeds than these. */
const WIDGET_SEEDS = Array.from({ length: 30 }, (_, i) => 100 + i);
const DESIGN_SEEDS = Array.from({ length: 40 }, (_, i) => 1000 + i);
/** A triple is in order if the better copy leads by this much. */
const MIN_LEAD = 0.02;
const CLIMB = { steps: 500, truths: ["1-latin", "3-chinese"] };
/** The commit of uieval 0.3.0, which has version 1 of the reward. */
const BASELINE_COMMIT = "d0498d6";
const SCREENFUL = "<style>html { display: block !important; width: 1280px !important; height: 720px !important; " +
  "min-height: 0 !important; overflow: hidden !important }</style>";

const { values: flags, positionals: chosenParts } = parseArgs({
  options: { pages: { type: "string" }, baseline: { type: "string" } },
  allowPositionals: true,
});

async function withRenderer<T>(use: (renderer: Renderer) => Promise<T>, selector?: string): Promise<T> {
  const renderer = await openRenderer({ workers: 1, selector });
  return await use(renderer).finally(() => renderer.close());
}

/** Returns the reward of each line of a folder's `pairs.jsonl`, by its id. */
async function scorePairs(dir: string): Promise<Map<string, number>> {
  const { stdout } = await uieval(["bench", "--pairs", join(dir, "pairs.jsonl"), "--metrics", "reward"]);
  return new Map(stdout.trim().split("\n").map((line) => JSON.parse(line)).map(({ id, reward }) => [id, reward]));
}

/** Returns the lowest, the median and the highest of some rewards. */
function range(rewards: number[]): string[] {
  const sorted = rewards.toSorted((a, b) => a - b);
  return [sorted[0], sorted[sorted.length >> 1], sorted.at(-1)!].map((value) => value.toFixed(3));
}

async function reportTriples(): Promise<void> {
  const dir = emptyFolder();
  const copies = await withRenderer((renderer) => writeCopies(dir, DESIGN_SEEDS, renderer));
  const rewards = await scorePairs(dir);
  const slips = copies.filter(({ change }) => SLIPS.some((slip) => slip === change));
  const triples = slips.flatMap((better) => {
    return copies.filter((worse) => worse.gt === better.gt && !slips.includes(worse)).map((worse) => {
      return {
        changes: [better.change, worse.change],
        holds: rewards.get(better.id)! - rewards.get(worse.id)! >= MIN_LEAD,
      };
    });
  });
  const inOrder = (list: typeof triples) => `${list.filter(({ holds }) => holds).length} of ${list.length}`;
  const rows = [...SLIPS, ...FAULTS].map((change) => [
    change,
    ...range(copies.filter((copy) => copy.change === change).map(({ id }) => rewards.get(id)!)),
    inOrder(triples.filter(({ changes }) => changes.includes(change))),
  ]);
  console.log(
    `\n${DESIGN_SEEDS.length} designs\n${textTable([["Change", "Lowest", "Median", "Highest", "In order"], ...rows])}`,
  );
  console.log(`triples in order: ${inOrder(triples)}`);
}

async function reportLadders(
  title: string,
  designs: Parameters<typeof writeLadders>[1],
  selector?: string,
): Promise<void> {
  const dir = emptyFolder();
  const rungs = await withRenderer((renderer) => writeLadders(dir, designs, renderer), selector);
  const rewards = await scorePairs(dir);
  const rows = [...groupBy(rungs, ({ kind }) => kind)].map(([kind, ofKind]) => {
    return [kind, `${ofKind[0].tier ?? ""}`, ...range(ofKind.map(({ id }) => rewards.get(id)!))];
  });
  console.log(
    `\n${designs.length} ${title}\n${textTable([["Damage", "Tier", "Lowest", "Median", "Highest"], ...rows])}`,
  );
  for (const [name, orders] of Object.entries(orderOf(rungs, (id) => rewards.get(id)!))) {
    const wrong = orders.filter(({ holds }) => !holds);
    console.log(`${name} in order: ${orders.length - wrong.length} of ${orders.length}`);
    for (const { above, below } of wrong) console.log(`  ${above.id} is below ${below.kind}`);
  }
}

/** Makes ladders of the first screenful of each HTML file in the folder that `--pages` names. */
async function reportPageLadders(): Promise<void> {
  const folder = flags.pages;
  if (!folder) return;
  const pages = readdirSync(folder).filter((file) => file.endsWith(".html")).sort()
    .map((file) => ({ name: file, folder, html: readFileSync(join(folder, file), "utf8") + SCREENFUL }));
  await reportLadders("pages", pages, "html");
}

async function reportClimbs(): Promise<void> {
  const truths = await Promise.all(
    CLIMB.truths.map((name) => decodeImage({ name, bytes: readFileSync(`testdata/ladders/${name}/identical.png`) })),
  );
  const rows = Object.entries(BRUSHES).map(([name, brush]) => {
    return [name, ...truths.map((truth) => climb(truth, brush, CLIMB.steps).score.toFixed(3))];
  });
  console.log(`\n${textTable([[`Best of ${CLIMB.steps} steps`, ...CLIMB.truths], ...rows])}`);
}

/** Builds uieval 0.3.0 from the repository's history, once, and returns its executable. */
function buildBaseline(): string {
  const dir = resolve(".cache/uieval-0.3.0");
  const executable = join(dir, "dist/uieval");
  if (existsSync(executable)) return executable;
  mkdirSync(dir, { recursive: true });
  execFileSync("git", ["archive", "--output", join(dir, "source.tar"), BASELINE_COMMIT]);
  execFileSync("tar", ["-xf", "source.tar"], { cwd: dir });
  execFileSync("make", ["build"], { cwd: dir, stdio: "inherit" });
  return executable;
}

async function reportSpeed(): Promise<void> {
  const baseline = flags.baseline ?? buildBaseline();
  const rows = [];
  for (const kind of ["pages", "widgets"] as const) {
    for (const [form, pairs] of Object.entries(await withRenderer((renderer) => writeCandidates(kind, renderer)))) {
      const before = await cpuSecondsEach(baseline, pairs);
      const now = await cpuSecondsEach(resolve("dist/uieval"), pairs);
      rows.push([`${kind} from ${form}`, before.toFixed(3), now.toFixed(3), (now / before).toFixed(2)]);
    }
  }
  console.log(`\n${textTable([["CPU seconds a candidate", "0.3.0", "Now", "Ratio"], ...rows])}`);
}

const PARTS: Record<string, () => Promise<void>> = {
  triples: reportTriples,
  ladders: () => reportLadders("widgets", WIDGET_SEEDS.map(widget)),
  pages: reportPageLadders,
  climb: reportClimbs,
  speed: reportSpeed,
};
for (const part of chosenParts.length > 0 ? chosenParts : Object.keys(PARTS)) {
  if (!(part in PARTS)) throw new Error(`there is no part ${part}. Choose from ${Object.keys(PARTS).join(", ")}`);
  await PARTS[part]();
}
