// Compiles the LaTeX tables, and reads the pages back. `make test-latex` leaves them in .cache/latex.
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { ROOT, scratch, uieval } from "./cli.ts";
import { put } from "./parity-folder.ts";
import { judgeScore, missingSample, record, reply, sample, seededNormal, times, verdict } from "./runs.ts";

const OUT = join(ROOT, ".cache/latex");
const HOSTILE = String.raw`[a_b%c&d#e$f\g^h~i{j}<k>|l*"m"--n`;
const FOREIGN = "Zoë Łąka β 天气 Привет 😀";
const APPS = [HOSTILE, FOREIGN, "weather"];

/** For each page layout: its preamble, and the smallest scale to which a table may shrink. */
const PAPERS = {
  "one column": [
    String.raw`\usepackage[T1]{fontenc}\usepackage{times,graphicx}\usepackage[textwidth=5.5in]{geometry}`,
    0.7,
  ],
  "two columns": [String.raw`\usepackage{times,graphicx}\usepackage[textwidth=6.875in]{geometry}`, 0.9],
};

function store() {
  const cwd = scratch();
  const bench = (name, gain, change = (result) => result, more = () => ({})) => {
    const normal = seededNormal(name.length);
    const noisy = (i) => {
      const scores = Object.keys(sample("", 0).scores)
        .map((
          metric,
          m,
        ) => [metric, sample("", Math.min(1, 0.5 + m / 30 + gain * (m % 3) + normal() / 12)).scores[metric]]);
      return sample(`${i}`, 0, {
        pred_image: `/pred/${i}.png`,
        scores: { ...Object.fromEntries(scores), geo_score: gain < 0 ? 90 : 100, ...more(normal) },
      });
    };
    record(cwd, name, times(60, (i) => change(noisy(i), i)));
  };
  bench("baseline", -0.02);
  bench("finetuned", 0.04, (result, i) => i < 2 ? missingSample(result.id) : result);
  bench("with-reward", 0.05, (result, i) => i === 5 ? { ...result, status: "error", scores: null } : result);
  bench(HOSTILE, 0.03);
  bench(FOREIGN, -0.01);
  const extraMetrics = ["clip", "BlockMatch", "Text", "Position", "Color", "CLIP", "reward"];
  for (const name of ["wide", "wider"]) {
    bench(
      name,
      0,
      undefined,
      (normal) => Object.fromEntries(extraMetrics.map((metric) => [metric, 0.8 + normal() / 20])),
    );
  }
  for (const [name, gain] of [["baseline", 0], ["finetuned", 9]]) {
    const score = (i) => name === "finetuned" && i < 2 ? "missing" : 50 + gain + i * (7 + gain) % 31;
    record(cwd, `${name}-judged`, times(60, (i) => judgeScore(`${i}`, score(i))), { follows: name });
  }
  const label = (i) => i % 3 ? "yes" : "no";
  record(
    cwd,
    "judged",
    [5, 12].flatMap((every) =>
      times(60, (i) => verdict(`${i}`, i % every ? label(i) : label(i + 1), label(i), { model: `judge_${every}` }))
    ),
  );
  record(
    cwd,
    "replies",
    [2, 9].flatMap((every) =>
      times(60, (i) => reply(`${i}`, i % every ? "passed" : "invalid", { model: `model-${every}` }))
    ),
  );
  const rows = times(
    60,
    (id) => ({ id, "app_#": APPS[id % 3], first: 1 + id % 5, second: 1 + (id + Number(id % 7 === 0)) % 5 }),
  );
  put(join(cwd, "meta.jsonl"), rows.map((row) => JSON.stringify(row)).join("\n"));
  return cwd;
}

const GROUPED = ["--meta", "meta.jsonl", "--group-by", "app_#"];
const USUAL = [
  ["compare", "baseline", "finetuned", "with-reward", "--table", "leaderboard"],
  ["compare", "baseline", "finetuned", "--table", "leaderboard", "--max-columns", 7],
  ["compare", "baseline", "finetuned"],
  ["compare", "wide", "wider", "--table", "leaderboard"],
  ["compare", "replies"],
  [
    ...["compare", "baseline", "finetuned", "--metrics", "ssim,lp", "--label", "baseline=GPT-4V (direct) & 5%"],
    ...["--label", "finetuned=Ours", "--judge", "baseline-judged", "--judge", "finetuned-judged"],
  ],
  ["judged"],
  ["agree", "baseline:ssim", "with-reward:lp", "meta.jsonl:first+second"],
];
const ODD = [
  ["compare", HOSTILE, FOREIGN, "--metrics", "ssim,geo", ...GROUPED],
  ["compare", "baseline", "finetuned", "with-reward", "--table", "differences", ...GROUPED],
  ["finetuned", "--metrics", "layout,perceptual", ...GROUPED],
  ["judged", "--metrics", "kappa,accuracy", ...GROUPED],
];

async function tables(commands) {
  const cwd = store();
  const results = await Promise.all(commands.map((args) => uieval(["stats", ...args, "--format", "latex"], { cwd })));
  expect(results.filter(({ code }) => code !== 0)).toEqual([]);
  return results.map(({ stdout }) => stdout);
}

function tool(command, ...args) {
  const { status, stdout, error } = spawnSync(command, args, { cwd: OUT, encoding: "utf8" });
  if (error) {
    throw new Error(
      `${command} is missing: install texlive-latex-recommended, texlive-fonts-recommended and poppler-utils`,
    );
  }
  if (status !== 0) throw new Error(stdout.slice(-1500));
  return stdout;
}

/** Compiles a document, and returns the log and the text of the pages. */
function compile(name, preamble, body) {
  mkdirSync(OUT, { recursive: true });
  const file = name.replaceAll(" ", "-");
  put(
    join(OUT, `${file}.tex`),
    `\\documentclass{article}\\usepackage{booktabs}${preamble}\n\\begin{document}\n${body}\\end{document}\n`,
  );
  tool("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", file);
  return {
    log: readFileSync(join(OUT, `${file}.log`), "latin1"),
    text: tool("pdftotext", "-layout", `${file}.pdf`, "-"),
  };
}

const inFloat = (table) => `\\begin{table}[htp]\\centering\\caption{A caption.}\\smallskip\n${table}\\end{table}\n`;

test.each(Object.entries(PAPERS))("the usual tables fit a paper of %s", async (name, [preamble, minScale]) => {
  // Writes each table's own width and the line's to the log.
  const measure = String.raw`\let\fit\resizebox
    \renewcommand{\resizebox}[3]{\sbox2{#3}\typeout{WIDTH \the\wd2\space\the\linewidth}\fit{#1}{#2}{\usebox2}}`;
  const { log, text } = compile(name, preamble + measure, (await tables(USUAL)).map(inFloat).join(""));
  expect(log.match(/Overfull.*|Float too large.*|Missing character.*/g)).toBeNull();
  const scales = [...log.matchAll(/WIDTH ([\d.]+)pt ?([\d.]+)pt/g)].map(([, table, line]) => line / table);
  expect(scales.length).toBeGreaterThan(USUAL.length);
  expect(Math.min(...scales)).toBeGreaterThan(minScale);
  expect(text).toMatch(/Layout +Legibility +Style +Perceptual +Geometry/);
  expect(text).toContain("2 of 60 for finetuned");
  expect(text).toMatch(/Judge *↑[^]*GPT-4V \(direct\) & 5% +60/);
});

test("names stay text, and long tables break across pages", async () => {
  const { log, text } = compile("names", PAPERS["one column"][0], (await tables(ODD)).join("\\bigskip\n"));
  expect(log.match(/Overfull.*|Missing character.*/g)).toBeNull();
  expect(text).toContain(HOSTILE);
  expect(text).toContain("[U+5929][U+6C14]");
});

test("booktabs alone is enough, also in a box", async () => {
  const all = await tables(ODD.toSpliced(1, 1));
  expect(compile("bare", "", all.map(inFloat).join("") + `\\mbox{${all[1]}}`).text).toContain("Signature");
});
