// Pairs a table of predictions with their ground truths.
import { existsSync, readFileSync } from "node:fs";
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { resolveListedPath } from "../base/json-lines.ts";
import { lazy } from "../base/lazy.ts";
import { hashOfFile } from "../run/identity.ts";
import { hashOf } from "./cells.ts";
import { holds } from "./table.ts";
import { counted } from "../base/text.ts";
import { codeText, isCodeName } from "../render/code-names.ts";
import { isReferenceName, quoted } from "./column-names.ts";
import type { GroundTruths } from "./ground-truths.ts";
import { pairByKey, type Pairing } from "./choose-key.ts";
import { type Key, keysOf, rowKey } from "./keys.ts";
import { pageBeside } from "./listing.ts";
import { matchNames } from "./match-names.ts";
import { isAmong } from "./prediction-files.ts";
import { readReplies, readReplyTable, replyCaveats, type ReplyTable } from "./reply-table.ts";
import type { InputOptions, Paired, Prediction, Truth } from "./sample.ts";
import { isSameTable, type TableFiles } from "./table-files.ts";
import type { Namings } from "./truth-files.ts";
import { describeKeys, strayCaveats, tableTruths, type TruthSide, withMetadata } from "./truth-side.ts";
import type { TruthTable } from "./truth-table.ts";

/** Throws a ValidationError if nothing pairs up, or if the columns or the key can be chosen in several ways. */
export async function pairTable(found: GroundTruths, source: TableFiles, options: InputOptions): Promise<Paired> {
  const dataSet = "table" in found ? found.table : undefined;
  const replies = await readReplyTable(source, { predColumn: options.predColumn, dataSet });
  const { side, pairing } = "table" in found
    ? withTable(found, replies, options)
    : await withFolder(found, replies, options);

  const { rows, predictionKey } = pairing;
  const byRow = await readReplies(replies, options);
  const predictions = new Map<string, Prediction[]>();
  for (const [truthRow, own] of groupBy(rows.keys(), (row) => rows[row])) {
    if (truthRow !== undefined) predictions.set(side.truths[truthRow].id, own.flatMap((row) => byRow[row]));
  }
  refuseTruthFiles(side.truths, byRow.flat(), replies);
  const { files, whyPartial } = source;
  return {
    truths: side.truths,
    predictions,
    layout: "table",
    table: { files, columns: replies.columns.map(({ name }) => name) },
    origins: {
      truths: side.origin,
      predictions: `column ${quoted(replies.columns)}${files.length > 1 ? `, ${counted(files.length, "shard")}` : ""}`,
      key: describeKeys(pairing, dataSet !== undefined),
    },
    notes: [...side.notes, ...replies.notes],
    caveats: [
      ...side.caveats,
      ...whyPartial && whyPartial !== dataSet?.whyPartial
        ? [`The predictions may be only part of their run: ${whyPartial}`]
        : [],
      ...strayCaveats(predictionKey.values.filter((_, row) => rows[row] === undefined) as string[]),
      ...replyCaveats(replies, rows),
      ...labelCaveats(side.truths, pairing, replies),
      ...copyCaveats(side.truths, predictions, replies),
    ],
  };
}

function withTable(
  truths: TruthTable,
  replies: ReplyTable,
  options: InputOptions,
): { side: TruthSide; pairing: Pairing } {
  const isOneTable = isSameTable(truths.table, replies.table);
  if (isOneTable && replies.columns.some(({ name }) => name === truths.column.name)) {
    throw new ValidationError(
      `"${truths.column.name}" of ${truths.path} is the ground truth, which is never its own prediction. ` +
        "Name the other side's column with --pred-column",
    );
  }
  const row = rowKey(truths.rowCount);
  const pairing = isOneTable && truths.rowCount === replies.rowCount && options.idColumn === undefined
    ? { truthKey: row, predictionKey: row, rows: [...row.values.keys()] }
    : pairByKey(truths, replies, options.idColumn);
  return { side: tableTruths(truths, pairing, options), pairing };
}

async function withFolder(namings: Namings, replies: ReplyTable, { idColumn }: InputOptions) {
  const [{ files, find }] = [rowKey(0), ...replies.keys].filter(({ role }) => role !== "content")
    .map(({ values }) => matchNames(namings, values.filter((value) => value !== undefined), "table")!)
    .sort((a, b) => b.matched - a.matched);
  const side = await withMetadata({ ...files, origin: namings.isFlat ? "files" : "folders" }, namings.path);
  const values = side.truths.map(({ id }) => id);
  const names: Key = { name: namings.isFlat ? "file name" : "folder name", role: "id", values, find };
  const keys = [names, ...keysOf(side.columns ?? [])];
  const isForeign = foreignFiles(side.truths, replies.table.files[0]);
  const predictions = {
    ...replies,
    keys: replies.keys.map((key) => key.role === "file name" ? { ...key, isForeign } : key),
  };
  return { side, pairing: pairByKey({ path: namings.path, rowCount: values.length, keys }, predictions, idColumn) };
}

/** Gives a test for a path in a table: whether it leads to a file that is no ground truth, whatever its name. */
function foreignFiles(truths: readonly Truth[], listedIn: string): (path: string) => boolean {
  const paths = truths.flatMap(({ path, page = pageBeside(path) }) => [path, page ?? path]);
  const [isTruth, hashes] = [lazy(() => isAmong(paths)), lazy(() => new Set(paths.map(hashOfFile)))];
  return (listed) => {
    const path = resolveListedPath(listed, listedIn);
    return /[/\\]/.test(listed) && existsSync(path) && !isTruth()(path) && !hashes().has(hashOfFile(path));
  };
}

/** A column of the answers that were wanted should be the pages of the ground truths that its rows were paired with. */
function labelCaveats(truths: readonly Truth[], { rows }: Pairing, { table }: ReplyTable): string[] {
  return table.columns.filter((column) => isReferenceName(column.name) && holds(column, "page", "code")).flatMap(
    ({ name, cells }) => {
      const agreements = rows.flatMap((row, i) => {
        const page = row === undefined ? undefined : pageText(truths[row]);
        return page && cells[i]?.hash ? cells[i].hash === hashOf(page) : [];
      });
      const differing = agreements.filter((agrees) => !agrees).length;
      return differing > agreements.length / 2
        ? `"${name}" is not the HTML of its ground truth in ${differing} of ${
          counted(agreements.length, "row")
        }: check the split and the key`
        : [];
    },
  );
}

function refuseTruthFiles(truths: readonly Truth[], predictions: readonly Prediction[], replies: ReplyTable): void {
  const paths = predictions.flatMap(({ source }) => typeof source === "string" ? source : []);
  const own = paths.length > 0 &&
    paths.find(isAmong(truths.flatMap(({ path, page = pageBeside(path) }) => [path, page ?? path])));
  if (!own) return;
  throw new ValidationError(
    `${quoted(replies.columns)} of ${replies.path} names a ground truth (${own}), which is never a prediction. ` +
      "Name the predictions' column with --pred-column",
  );
}

/** A model hardly ever writes a ground truth's own code to the letter. A column that was copied from the data set does. */
function copyCaveats(truths: readonly Truth[], predictions: Map<string, Prediction[]>, replies: ReplyTable): string[] {
  let copies = 0;
  for (const truth of truths) {
    const codes = (predictions.get(truth.id) ?? []).flatMap(({ source }) =>
      typeof source === "object" ? source?.code.trim() || [] : []
    );
    const original = codes.length > 0 ? pageText(truth) : undefined;
    copies += codes.filter((code) => code === original).length;
  }
  if (copies === 0) return [];
  return [
    `${counted(copies, "reply is", "replies are")} the ground truth's own code, to the letter: ` +
    `check that ${quoted(replies.columns)} holds what the model wrote`,
  ];
}

function pageText({ path, page = isCodeName(path) ? path : pageBeside(path) }: Truth): string | undefined {
  try {
    return page && codeText(readFileSync(page)).trim();
  } catch {
    // Scoring will say what is wrong with it.
    return undefined;
  }
}
