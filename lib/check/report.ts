// The report's tab for a `check` run.
import { counted, truncate } from "../base/text.ts";
import { fieldColumns, fieldValues } from "../report/fields.ts";
import { condition } from "../report/filter.ts";
import { filterLink, itemTable, selectRows } from "../report/item-table.ts";
import {
  absent,
  badge,
  block,
  type Content,
  grid,
  listing,
  listingLimit,
  type Markup,
  markup,
} from "../report/parts.ts";
import { notices, quoted, statsTable, tiles } from "../report/parts.ts";
import type { SectionContext } from "../report/section.ts";
import { percent, range } from "../stats/formats/numbers.ts";
import { cellText } from "../stats/formats/table.ts";
import { candidateId, fullRecord } from "../stats/kind.ts";
import { describeProblem, describeStep, type Problem, problemsOf, verdictOf } from "./formats.ts";
import type { CheckRecord } from "./record.ts";
import { causesTable, type CheckItem, type LoadedCheck, passAtKTable, summariseCheck } from "./summary.ts";

const MAX_PROBLEMS = 60;
/** A number goes under its box, unless less than this much of the screenshot is left there. */
const LABEL_PX = 60;
const STEP_TONES = { pass: "good", fail: "bad", skipped: "plain" } as const;

export function checkSection(run: LoadedCheck, context: SectionContext): Content {
  const summary = summariseCheck(run);
  const rows = selectRows(run.items, ({ passed }) => Number(!passed)).map((item) => addItem(run, item, context));
  const causes = causesTable(summary);
  const causeRows = causes.rows.map((row) => row.map(cellText)).map(([cause, severity, ...counts]) => [
    filterLink(cause, [condition("cause", cause)]),
    badge(severity, severity === "error" ? "bad" : "warn"),
    ...counts,
  ]);
  const passAtK = passAtKTable(summary);
  const table = itemTable(rows, [
    { title: "Id", content: ({ item }) => context.details.opener(candidateId(item), [item]) },
    { title: "Page", style: "images", content: ({ item }) => context.details.thumbnails(item) },
    { title: "Status", content: ({ item }) => verdictBadge(item) },
    ...fieldColumns(context.itemFields),
    { title: "Problems", style: "prose", content: ({ messages }) => truncate(messages.join(" · "), 280) },
  ], {
    fields: ({ item, causes, messages }) => {
      return { status: verdictOf(item), cause: causes, ...fieldValues(context.itemFields, item), reason: messages };
    },
    total: run.items.length,
  });
  return [
    notices(summary.caveats),
    tiles([
      ["Pass rate", percent(summary.pass_rate), summary.ci && `95% CI ${range(summary.ci, percent)}`],
      ["Passed", summary.passed, `of ${counted(summary.total, "item")}`],
      ["Failed", summary.failed, null, summary.failed > 0 ? "bad" : "plain"],
      summary.unchecked > 0 ? ["Not checked", summary.unchecked, null, "warn"] : undefined,
    ]),
    block(
      "Causes",
      "An error fails its item, and a warning does not. Choose a cause to list its items.",
      causeRows.length > 0 && grid(causes.header, causeRows, 2),
    ),
    block(
      "pass@k",
      "The chance that at least one of an id's k items passes.",
      passAtK.rows.length > 0 && statsTable(passAtK),
    ),
    context.breakdown,
    block("Items", "Choose a row to see its findings on the page, and its steps.", table),
  ];
}

function verdictBadge(item: CheckItem): Markup {
  if (item.passed === null) return badge(verdictOf(item), "warn");
  return badge(verdictOf(item), item.passed ? "good" : "bad");
}

/** Adds an item to the dialog's details, and returns its row. */
function addItem(run: LoadedCheck, item: CheckItem, { images, details }: SectionContext) {
  const record = fullRecord(run, item) as CheckRecord;
  const allProblems = problemsOf(record);
  const problems = allProblems.slice(0, MAX_PROBLEMS);
  const shots = record.screenshots.map((shot) => {
    return { ...shot, image: images.add(shot, `${item.id}, ${shot.name}`, { isFeatured: item.passed === false }) };
  });
  const pages = shots.filter(({ step }) => step === undefined);
  const problemList = problems.map((problem, index) =>
    markup`<li><b class="${problem.severity}">${index + 1}</b>
      <span><code>${problem.rule}</code> ${describeProblem(problem)}</span></li>`
  );
  const rest = allProblems.length - problems.length;
  const markedPages = pages.map(({ viewport, width, height, image }) =>
    markup`<div style="flex: ${width} 1 ${Math.min(width / 2, 340)}px; max-width: ${width}px"><h5>${viewport}</h5>
      <div class="window" tabindex="0"><div class="marked">${image}${
      marks(problems, viewport, width, height)
    }</div></div></div>`
  );
  const steps = record.steps.map((step, index) => {
    const status = badge(step.status, STEP_TONES[step.status]);
    const image = shots.find((shot) => shot.step === index)?.image;
    return markup`<li>${status} <code>${describeStep(step)}</code>${step.message && `: ${step.message}`}${image}</li>`;
  });
  details.add(item, {
    name: item.repeat ? `${run.name}, candidate ${item.repeat + 1}` : run.name,
    badges: verdictBadge(item),
    content: [
      problems.length > 0 &&
      markup`<ul class="problems">${problemList}${rest > 0 && markup`<li>and ${rest} more</li>`}</ul>`,
      markup`<div class="pages">${markedPages}</div>`,
      steps.length > 0 && markup`<h5>Steps</h5><ol class="steps">${steps}</ol>`,
      quoted("The renderer's notes", record.warnings?.join("\n")),
      record.error_code && record.code && listing("Code", record.code, listingLimit(run.items.length)),
    ],
    thumbnails: pages.length > 0 ? pages.map(({ image }) => image) : [absent("There is no page")],
  });
  const causes = [...new Set(allProblems.map(({ rule }) => rule))];
  return { item, causes, messages: problems.slice(0, 10).map(({ message }) => message) };
}

/** Draws a numbered box for each problem that has a place on a screenshot. A box outside it is drawn at its edge. */
function marks(problems: Problem[], viewport: string, width: number, height: number): Content {
  const share = (position: number, size: number) => 100 * Math.max(0, Math.min(1, position / size));
  return problems.map(({ findings, severity, message }, index) => {
    const box = findings.find((finding) => finding.viewport === viewport)?.box;
    if (!box) return null;
    const insets = [
      share(box.y, height),
      100 - share(box.x + box.width, width),
      100 - share(box.y + box.height, height),
      share(box.x, width),
    ];
    const inset = insets.map((value) => `${value.toFixed(3)}%`).join(" ");
    const classes = `${severity} ${box.y + box.height > height - LABEL_PX ? "lowest" : ""}`;
    return markup`<span class="${classes}" style="inset: ${inset}" title="${message}"><b>${index + 1}</b></span>`;
  });
}
