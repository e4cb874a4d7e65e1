// Writes docs/images/report.png, a screenshot of a sample in the report's dialog. It needs `make build` and the weights.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";
import sharp from "sharp";
import { writeAtomic } from "../lib/base/files.ts";
import { launchBrowser } from "../lib/render/browser.ts";
import { requireBrowser } from "../lib/render/find-browser.ts";

const SAMPLE = "0001";
const METRIC = "TextJaccard";
const VIEWPORT = { width: 1200, height: 1320 };
const MAX_BYTES = 150_000;

const dir = mkdtempSync(join(tmpdir(), "uieval-report-picture-"));
const browser = await launchBrowser(requireBrowser(undefined, process.env));
try {
  const folders = ["--gt_dir", "testdata/parity/gt", "--pred_dir", "testdata/parity/pred", "--eval_dir", dir];
  const store = ["--run", "widgets", "--store", join(dir, "store")];
  execFileSync("dist/uieval", ["bench", ...folders, ...store], { stdio: ["ignore", "ignore", "inherit"] });
  execFileSync("dist/uieval", ["stats", "report", ...store, "--out", join(dir, "report.html")]);

  const page = await browser.newPage();
  await page.setViewport(VIEWPORT);
  await page.goto(pathToFileURL(join(dir, "report.html")).href);
  await page.click(`.items .id::-p-text(${SAMPLE})`);
  await page.click(`dialog [data-metric=${METRIC}]`);
  await page.waitForFunction("[...document.querySelectorAll('dialog img')].every((image) => image.naturalWidth > 0)");
  const shot = await (await page.$("dialog"))!.screenshot();
  const png = await sharp(shot).png({ palette: true, dither: 0, effort: 10 }).toBuffer();
  if (png.length > MAX_BYTES) throw new Error(`the image has ${png.length} bytes, and the limit is ${MAX_BYTES}`);
  await writeAtomic("docs/images/report.png", png);
} finally {
  await browser.close();
  rmSync(dir, { recursive: true, force: true });
}
