// Holds the reward to ladders of damage, and searches for the bad picture that it likes best.
// With a folder of HTML files as its argument, it makes ladders of the first screenful of those too.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { groupBy } from "../../lib/base/group-by.ts";
import { decodeImage } from "../../lib/image/decode.ts";
import { openRenderer } from "../../lib/render/open.ts";
import { textTable } from "../../lib/stats/formats/table.ts";
import { emptyFolder } from "./metrics/dataset.ts";
import { uieval } from "./metrics/uieval.ts";
import { BRUSHES, climb } from "./reward/climb.ts";
import { orderOf, writeLadders } from "./reward/ladders.ts";
import { widget } from "./reward/widgets.ts";

const WIDGETS = { first: 100, count: 30 };
const CLIMB = { steps: 500, truths: ["1-latin", "3-chinese"] };
const SCREENFUL = "<style>html { display: block !important; width: 1280px !important; height: 720px !important; " +
  "min-height: 0 !important; overflow: hidden !important }</style>";

async function report(title: string, designs: Parameters<typeof writeLadders>[1], selector?: string): Promise<void> {
  const [dir, renderer] = [emptyFolder(), await openRenderer({ workers: 1, selector })];
  const rungs = await writeLadders(dir, designs, renderer).finally(() => renderer.close());
  const { stdout } = await uieval(["bench", "--pairs", join(dir, "pairs.jsonl"), "--metrics", "reward"]);
  const rewards = new Map<string, number>(
    stdout.trim().split("\n").map((line) => JSON.parse(line)).map(({ id, reward }) => [id, reward]),
  );
  const rows = [...groupBy(rungs, ({ kind }) => kind)].map(([kind, own]) => {
    const sorted = own.map(({ id }) => rewards.get(id)!).sort((a, b) => a - b);
    return [
      kind,
      `${own[0].tier ?? ""}`,
      ...[sorted[0], sorted[sorted.length >> 1], sorted.at(-1)!].map((value) => value.toFixed(3)),
    ];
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

await report("widgets", Array.from({ length: WIDGETS.count }, (_, i) => widget(WIDGETS.first + i)));
const [folder] = process.argv.slice(2);
if (folder) {
  const pages = readdirSync(folder).filter((file) => file.endsWith(".html")).sort()
    .map((file) => ({ name: file, folder, html: readFileSync(join(folder, file), "utf8") + SCREENFUL }));
  await report("pages", pages, "html");
}

const truths = await Promise.all(
  CLIMB.truths.map((name) => decodeImage({ name, bytes: readFileSync(`testdata/ladders/${name}/identical.png`) })),
);
const climbed = Object.entries(BRUSHES).map((
  [name, brush],
) => [name, ...truths.map((truth) => climb(truth, brush, CLIMB.steps).score.toFixed(3))]);
console.log(`\n${textTable([[`Best of ${CLIMB.steps} steps`, ...CLIMB.truths], ...climbed])}`);
