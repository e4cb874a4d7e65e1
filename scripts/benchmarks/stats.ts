// Measures `stats` at scale: summaries, comparisons and agreement on 200,000 ids, and the report on 1,000 samples.
// `records` or `report` as an argument runs only that part.
import { Buffer } from "node:buffer";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";
import { writeAtomic } from "../../lib/base/files.ts";
import { sha256 } from "../../lib/base/sha256.ts";
import { counted } from "../../lib/base/text.ts";
import { VERSION } from "../../lib/base/version.ts";
import { EvaluationFolder, picturePath } from "../../lib/bench/outputs/evaluation-folder.ts";
import type { SampleResult } from "../../lib/bench/result.ts";
import { METRIC_NAMES, METRICS, scoresFrom } from "../../lib/metrics/metrics.ts";
import type { Word } from "../../lib/ocr/read-text.ts";
import { launchBrowser } from "../../lib/render/browser.ts";
import { requireBrowser } from "../../lib/render/find-browser.ts";
import { WHOLE_RUN } from "../../lib/run/shard.ts";
import { textTable } from "../../lib/stats/formats/table.ts";
import { seededRandom } from "../../lib/stats/math/random.ts";
import { StoreWriter } from "../../lib/store/writer.ts";
import { timed } from "./timed.ts";

const RECORDS = 200_000;
const SAMPLES = 1000;
const IMAGES = resolve("testdata/speed");
const PLOT = resolve("docs/images/TextJaccard.png");
const SENTENCE = "The prediction keeps the card's layout, but its title is larger and the icon is missing. ";

const dir = mkdtempSync(join(tmpdir(), "uieval-bench-stats-"));
const random = seededRandom(1);
const weights = { vgg16: sha256("vgg16"), craft: sha256("craft"), recogniser: sha256("recogniser") };

function benchRecord(id: string, gt_image = `/data/gt/gt_${id}.png`, pred_image = `/data/pred/${id}/output.png`) {
  const scores = scoresFrom((metric) => {
    const { best, worst } = metric;
    return METRICS.includes(metric) ? Number((worst + (best - worst) * random() ** 0.3).toFixed(3)) : undefined;
  });
  const images = { gt_image, pred_image, gt_sha256: sha256(gt_image), pred_sha256: sha256(pred_image) };
  const rest = { reason: null, profile: "reference", fills: null, notes: [], weights };
  return { kind: "bench" as const, id, status: "scored" as const, scores, ...images, ...rest };
}

type NewRecord = Parameters<StoreWriter["append"]>[0];

function judgeRecord(id: string): NewRecord {
  const [answer, label] = [random(), random()].map((chance) => chance < 0.7 ? "yes" : "no");
  const verdict = { answer, confidence: Math.round(50 + random() * 50) / 100, rationale: SENTENCE.repeat(2) };
  const flags = { refused: false, truncated: false, parse_mode: "json" as const, error: null };
  const usage = { prompt_tokens: 1200, completion_tokens: 60, total_tokens: 1260 };
  const call = { model: "model", repeat: 0, raw: JSON.stringify(verdict), usage, cost_usd: 0.0004 };
  return { kind: "judge", id, ...verdict, ...flags, ...call, meta: { label }, image_sha256: [sha256(id)] };
}

function a2uiRecord(id: string): NewRecord {
  const outcome = random() < 0.8 ? "passed" : "invalid";
  return { kind: "a2ui", id, model: "model", repeat: 0, outcome, reasons: [], renders: [], reply: SENTENCE.repeat(10) };
}

function scoreRecord(id: string): NewRecord {
  const value = Math.round(random() * 100);
  return { ...judgeRecord(id), answer: `${value}`, value, answer_format: { answer: "number:0..100" }, meta: {} };
}

const idOf = (index: number) => String(index).padStart(6, "0");

/** Writes three raters' whole numbers for each id, with gaps. */
function ratingsFile(): string {
  const rating = () => random() < 0.1 ? "" : 1 + Math.floor(random() * 5);
  const rows = Array.from({ length: RECORDS }, (_, index) => [idOf(index), rating(), rating(), rating()]);
  writeFileSync(join(dir, "ratings.csv"), ["id,first,second,third", ...rows].join("\n"));
  return join(dir, "ratings.csv");
}

/** Adds a run to a store, by default a new one. */
function addRun(
  of: string,
  count: number,
  make: (id: string, index: number) => NewRecord,
  { run = "a", store = mkdtempSync(join(dir, "store-")), evalDir = "" } = {},
): string {
  const items = Array.from(
    { length: count },
    (_, index) => ({ id: idOf(index), model: of === "bench" ? undefined : "model" }),
  );
  const settings = of === "bench"
    ? { profile: "reference", metrics: METRIC_NAMES, device: "cpu", weights, eval_dir: evalDir }
    : {};
  const writer = new StoreWriter(store, run);
  writer.append({ kind: "run", id: "0/1", of, version: VERSION, shard: WHOLE_RUN, items, settings });
  items.forEach(({ id }, index) => writer.append(make(id, index)));
  writer.close();
  return store;
}

/** Runs the binary, and returns its wall time, CPU time and peak memory. */
async function measure(...args: string[]): Promise<string[]> {
  const { seconds, cpuSeconds, peakBytes } = await timed(["dist/uieval", ...args]);
  return [seconds.toFixed(2), cpuSeconds.toFixed(2), (peakBytes / 1e6).toFixed(0)];
}

const WORDS = SENTENCE.split(" ").map((text): Word => [[[0, 0], [9, 0], [9, 9], [0, 9]], text, 0.9]);

/**
 * Adds a run with all the files that `bench` writes: full-size images, no two with the same bytes, and each sample's
 * evaluation files and metric pictures.
 */
async function addRunWithImages(run: string, store: string): Promise<void> {
  const [names, records] = [readdirSync(join(IMAGES, "gt")), [] as NewRecord[]];
  for (let index = 0; index < SAMPLES; index++) {
    const [id, name] = [idOf(index), names[index % names.length]];
    const sampleDir = join(dir, run, `image_${id}`);
    const [[gt, gt_sha256], [pred, pred_sha256]] = await Promise.all([
      [`gt/${name}`, join(dir, "gt", `${id}.png`)],
      [`pred/image_${name.match(/\d+/)}/output.png`, join(sampleDir, "output.png")],
    ].map(async ([source, path]) => {
      // A decoder ignores bytes after a PNG's end, so appending the path makes each file unique.
      const bytes = Buffer.concat([readFileSync(join(IMAGES, source)), Buffer.from(path)]);
      await writeAtomic(path, bytes);
      return [path, sha256(bytes)];
    }));
    const record = { ...benchRecord(id, gt, pred), gt_sha256, pred_sha256 };
    const result = {
      ...record,
      refused: {},
      note_codes: [],
      profiles_differ: false,
      version: VERSION,
      device: "cpu",
    } as SampleResult;
    await new EvaluationFolder(sampleDir).write({ result, ocr: { gt: WORDS, pred: WORDS.slice(3) } });
    mkdirSync(join(sampleDir, "evaluation/viz"));
    for (const metric of METRIC_NAMES) symlinkSync(PLOT, join(sampleDir, "evaluation", picturePath(metric)));
    records.push(record);
  }
  addRun("bench", SAMPLES, (_, index) => records[index], { run, store, evalDir: join(dir, run) });
}

/** Measures the time from requesting the page to its first frame after loading. */
async function secondsToOpen(path: string): Promise<number> {
  const browser = await launchBrowser(requireBrowser(undefined, process.env));
  try {
    const page = await browser.newPage();
    await page.setViewport({ width: 1400, height: 900 });
    const start = performance.now();
    await page.goto(pathToFileURL(path).href);
    await page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
    return (performance.now() - start) / 1000;
  } finally {
    await browser.close();
  }
}

async function manyRecords(): Promise<void> {
  const ratings = ratingsFile();
  const rows: string[][] = [];
  const cases = [
    { of: "bench", what: "bench records", make: (id: string) => benchRecord(id), field: ":ssim" },
    { of: "judge", what: "judge records with labels", make: judgeRecord, field: "" },
    { of: "judge", what: "judge records with scores", make: scoreRecord, field: "" },
    { of: "a2ui", what: "a2ui records", make: a2uiRecord },
  ];
  for (const { of, what, make, field } of cases) {
    const store = addRun(of, RECORDS, make);
    const add = async (task: string, ...args: string[]) =>
      rows.push([`${RECORDS} ${what}: ${task}`, ...await measure("stats", ...args, "--store", store)]);
    await add("summarise", "a");
    if (field !== undefined) {
      if (make !== judgeRecord) {
        await add("agree with three raters", "agree", `a${field}`, `${ratings}:first+second+third`);
      }
      addRun(of, RECORDS, make, { run: "b", store });
      await add("compare two runs", "compare", "a", "b");
      await add("agree, two runs", "agree", `a${field}`, `b${field}`);
    }
    rmSync(store, { recursive: true });
  }
  console.log(textTable([["Task", "Seconds", "CPU seconds", "Peak MB"], ...rows]));
  console.log("Targets: a summary in under 5 s and 400 MB; compare and agree in under 10 CPU seconds and 500 MB.\n");
}

async function reports(): Promise<void> {
  const [store, report] = [join(dir, "store"), join(dir, "report.html")];
  const rows: string[][] = [];
  for (const runs of [["a"], ["a", "b"]]) {
    await addRunWithImages(runs.at(-1)!, store);
    const cost = await measure("stats", "report", ...runs, "--store", store, "--out", report);
    const [megabytes, seconds] = [statSync(report).size / 1e6, await secondsToOpen(report)];
    rows.push([
      `${counted(runs.length, "run")} of ${SAMPLES} samples`,
      ...cost,
      megabytes.toFixed(1),
      seconds.toFixed(2),
    ]);
  }
  console.log(textTable([["Report on", "Seconds", "CPU seconds", "Peak MB", "File MB", "Seconds to open"], ...rows]));
  console.log("Targets: for one run, written in under 10 s, under 30 MB, and open in 2 s.");
}

try {
  const parts = { records: manyRecords, report: reports };
  const requested = process.argv.slice(2);
  const unknown = requested.find((name) => !(name in parts));
  if (unknown) throw new Error(`there is no part ${unknown}: choose from ${Object.keys(parts).join(", ")}`);
  for (const [name, part] of Object.entries(parts)) {
    if (requested.length === 0 || requested.includes(name)) await part();
  }
} finally {
  rmSync(dir, { recursive: true, force: true });
}
