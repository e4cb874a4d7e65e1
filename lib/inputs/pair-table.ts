// Pairs a table of predictions with their ground truths.
import { existsSync, readFileSync } from "node:fs";
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { resolveListedPath } from "../base/json-lines.ts";
import { lazy } from "../base/lazy.ts";
import { hashOfFile } from "../base/sha256.ts";
import { hashContent } from "./cells.ts";
import { holds } from "./table.ts";
import { counted } from "../base/text.ts";
import { codeText, isCodeName } from "../render/code-names.ts";
import { isReferenceName, quoted } from "./column-names.ts";
import { type GroundTruths, tableTruths, withMetadata } from "./ground-truths.ts";
import { describeKeys, pairByKey, type Pairing, unmatchedCaveats } from "./choose-key.ts";
import { findKeys, type Key, rowKey } from "./keys.ts";
import { pageBeside } from "./listing.ts";
import { matchNames } from "./match-names.ts";
import { sameFileTest } from "./prediction-files.ts";
import { readReplies, readReplyTable, replyCaveats, type ReplyTable } from "./reply-table.ts";
import type { InputOptions, Paired, Prediction, Truth } from "./sample.ts";
import { isSameTable, type TableFiles } from "./table-files.ts";
import type { TruthFolder } from "./truth-files.ts";
import type { TruthTable } from "./truth-table.ts";

/** Throws a ValidationError if nothing pairs up, or if the columns or the key can be chosen in several ways. */
export async function pairTable(
  groundTruths: GroundTruths,
  source: TableFiles,
  options: InputOptions,
): Promise<Paired> {
  const dataSet = "table" in groundTruths ? groundTruths.table : undefined;
  const replies = await readReplyTable(source, { predColumn: options.predColumn, dataSet });
  const { side, pairing } = "table" in groundTruths
    ? pairWithTable(groundTruths, replies, options)
    : await pairWithFolder(groundTruths, replies, options);

  const { rows, predictionKey } = pairing;
  const byRow = await readReplies(replies, options);
  const predictions = new Map<string, Prediction[]>();
  for (const [truthRow, replyRows] of groupBy(rows.keys(), (row) => rows[row])) {
    if (truthRow !== undefined) predictions.set(side.truths[truthRow].id, replyRows.flatMap((row) => byRow[row]));
  }
  refuseTruthFiles(side.truths, byRow.flat(), replies);
  const { files, partialReason: whyPartial } = source;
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
      ...whyPartial && whyPartial !== dataSet?.partialReason
        ? [`The predictions may be only part of their run: ${whyPartial}`]
        : [],
      ...unmatchedCaveats(predictionKey.values.filter((_, row) => rows[row] === undefined) as string[]),
      ...replyCaveats(replies, rows),
      ...labelCaveats(side.truths, pairing, replies),
      ...copyCaveats(side.truths, predictions, replies),
    ],
  };
}

function pairWithTable(truths: TruthTable, replies: ReplyTable, options: InputOptions) {
  const isOneTable = isSameTable(truths.table, replies.table);
  if (isOneTable && replies.columns.some(({ name }) => name === truths.column.name)) {
    throw new ValidationError(
      `column "${truths.column.name}" of ${truths.path} is the ground truth, so it cannot also be the prediction. ` +
        "Name the predictions' column with --pred-column",
    );
  }
  const row = rowKey(truths.rowCount);
  const pairing: Pairing = isOneTable && truths.rowCount === replies.rowCount && options.idColumn === undefined
    ? { truthKey: row, predictionKey: row, rows: [...row.values.keys()] }
    : pairByKey(truths, replies, options.idColumn);
  return { side: tableTruths(truths, pairing, options), pairing };
}

async function pairWithFolder(truthFolder: TruthFolder, replies: ReplyTable, { idColumn }: InputOptions) {
  const [{ files, find }] = [rowKey(0), ...replies.keys].filter(({ role }) => role !== "content")
    .map(({ values }) => matchNames(truthFolder, values.filter((value) => value !== undefined), "table")!)
    .sort((a, b) => b.matched - a.matched);
  const side = await withMetadata({ ...files, origin: truthFolder.isFlat ? "files" : "folders" }, truthFolder.path);
  const values = side.truths.map(({ id }) => id);
  const label = truthFolder.isFlat ? "file name" : "folder name";
  const names: Key = { name: label, label, role: "id", values, find };
  const keys = [names, ...findKeys(side.columns ?? [])];
  const isForeign = foreignFiles(side.truths, replies.table.files[0]);
  const replyKeys = replies.keys.map((key) => key.role === "file name" ? { ...key, isForeign } : key);
  const truths = { path: truthFolder.path, rowCount: values.length, keys };
  return { side, pairing: pairByKey(truths, { ...replies, keys: replyKeys }, idColumn) };
}

function imagesAndPages(truths: readonly Truth[]): string[] {
  return truths.flatMap(({ path, page = pageBeside(path) }) => [path, page ?? path]);
}

/** Returns a test for whether a path in a table leads to a file that is neither a ground truth nor a copy of one. */
function foreignFiles(truths: readonly Truth[], listedIn: string): (path: string) => boolean {
  const paths = imagesAndPages(truths);
  const isTruth = lazy(() => sameFileTest(paths));
  const hashes = lazy(() => new Set(paths.map(hashOfFile)));
  return (listed) => {
    const path = resolveListedPath(listed, listedIn);
    return /[/\\]/.test(listed) && existsSync(path) && !isTruth()(path) && !hashes().has(hashOfFile(path));
  };
}

/** Warns if a column of expected answers mostly differs from the HTML of the ground truths that its rows matched. */
function labelCaveats(truths: readonly Truth[], { rows }: Pairing, { table }: ReplyTable): string[] {
  const labels = table.columns.filter((column) => isReferenceName(column.name) && holds(column, "page", "code"));
  return labels.flatMap(({ name, cells }) => {
    const agreements = rows.flatMap((row, i) => {
      const page = row === undefined ? undefined : pageText(truths[row]);
      return page && cells[i]?.hash ? cells[i].hash === hashContent(page) : [];
    });
    const differing = agreements.filter((agrees) => !agrees).length;
    if (differing <= agreements.length / 2) return [];
    const share = `${differing} of ${counted(agreements.length, "row")}`;
    return `"${name}" differs from the ground truth's HTML in ${share}: check the split and the key`;
  });
}

function refuseTruthFiles(truths: readonly Truth[], predictions: readonly Prediction[], replies: ReplyTable): void {
  const paths = predictions.flatMap(({ source }) => typeof source === "string" ? source : []);
  const truthPath = paths.length > 0 && paths.find(sameFileTest(imagesAndPages(truths)));
  if (!truthPath) return;
  throw new ValidationError(
    `column ${quoted(replies.columns)} of ${replies.path} lists a ground truth (${truthPath}) as a prediction. ` +
      "Name the predictions' column with --pred-column",
  );
}

/** Warns of replies that equal the ground truth's code, which suggests a column copied from the data set. */
function copyCaveats(truths: readonly Truth[], predictions: Map<string, Prediction[]>, replies: ReplyTable): string[] {
  let copies = 0;
  for (const truth of truths) {
    const codes = (predictions.get(truth.id) ?? []).flatMap(({ source }) =>
      typeof source === "object" ? source?.code.trim() || [] : []
    );
    const original = codes.length > 0 ? pageText(truth) : undefined;
    copies += codes.filter((code) => code === original).length;
  }
  const warning = `${counted(copies, "reply is", "replies are")} identical to the ground truth's code`;
  return copies > 0 ? [`${warning}: check that ${quoted(replies.columns)} holds the model's output`] : [];
}

function pageText({ path, page = isCodeName(path) ? path : pageBeside(path) }: Truth): string | undefined {
  try {
    return page && codeText(readFileSync(page)).trim();
  } catch {
    return undefined; // Scoring reports the unreadable file.
  }
}
