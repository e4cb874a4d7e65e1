// Writes one small data set, and its predictions, in the layouts that users have.
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { parquetWriteBuffer } from "hyparquet-writer";
import Papa from "papaparse";
import { seededRandom } from "../lib/stats/math/random.ts";
import { encoded, painted } from "./images.ts";
import { put } from "./parity-folder.ts";

export const card = (colour) => `<div class="widget" style="width:32px;height:24px;background:rgb(${colour})"></div>`;
export const jsonLines = (rows) => rows.map((row) => JSON.stringify(row)).join("\n");

const COLOURS = [[208, 0, 0], [0, 160, 0], [0, 0, 208], [208, 208, 0], [0, 192, 192], [192, 0, 192], [90, 60, 30]];
export const TRUTHS = await Promise.all(
  COLOURS.map(async (colour) => ({
    colour,
    page: card(colour),
    png: (await encoded(painted(32, 24, () => colour))).bytes,
  })),
);

/** Encodes rows as parquet. Bytes stay binary, and lists and objects become JSON columns. */
export function parquet(rows) {
  const typeOf = (value) =>
    value instanceof Uint8Array ? "BYTE_ARRAY" : { string: "STRING", number: "DOUBLE", object: "JSON" }[typeof value];
  const columnData = Object.keys(rows[0]).map((name) => {
    const data = rows.map((row) => row[name] ?? null);
    return { name, data, type: typeOf(data.find((value) => value !== null) ?? "") };
  });
  return new Uint8Array(parquetWriteBuffer({ columnData, rowGroupSize: 2 }));
}

const ID_STYLES = {
  digits: (i) => String(7 * i + 3).padStart(4, "0"),
  sparse: (i) => [2, 11, 10582, 4, 0, 37, 1][i],
  "from 0": (i) => i,
  "from 1": (i) => i + 1,
  shuffled: (i, count) => (i + 2) % count,
  words: (i) => ["login", "home page", "cart", "map", "inbox", "pay", "help"][i],
};

/**
 * Writes a data set under `dir`, in a layout chosen by the seed and with the quirks of real tools. Returns the
 * `options` that read it, its `samples` as `{png, replies}`, and `isPlain`, which is true if the layout is unambiguous.
 */
export function writeLayout(dir, seed) {
  const random = seededRandom(seed);
  const below = (count) => Math.floor(random() * count);
  const pick = (choices) => choices[below(choices.length)];
  const chance = (probability) => random() < probability;
  const shuffled = (items) => items.map((item) => [random(), item]).sort(([a], [b]) => a - b).map(([, item]) => item);
  const changes = [];
  const change = (name, probability) => chance(probability) && changes.push(name) > 0;

  const count = 3 + below(5);
  const style = pick(Object.keys(ID_STYLES));
  const maxCandidates = pick([1, 1, 2, 3]);
  const dropsRows = change("dropped rows", 0.3);
  const isUneven = chance(0.4);
  const samples = TRUTHS.slice(0, count).map(({ colour, page, png }, row) => {
    let size = 0;
    if (!(dropsRows && row !== 1 && chance(0.4))) size = isUneven ? 1 + below(maxCandidates) : maxCandidates;
    const replies = Array.from(
      { length: size },
      (_, k) => chance(0.2) ? `I cannot draw number ${row}, try ${k}.` : card(colour.map((level) => level + 9 * k + 9)),
    );
    return { row, id: ID_STYLES[style](row, count), page, png, replies };
  });

  /** Writes rows in any format, whole or in shards. */
  const table = (name, rows, formats) => {
    const columns = shuffled(Object.keys(rows[0]));
    const ordered = rows.map((row) => Object.fromEntries(columns.map((column) => [column, row[column]])));
    const format = pick(formats);
    changes.push(`${name} as ${format}`);
    const asCell = (value) => value instanceof Uint8Array ? Buffer.from(value).toString("base64") : value;
    const plain = ordered.map((row) =>
      Object.fromEntries(Object.entries(row).map(([key, value]) => [key, asCell(value)]))
    );
    if (format === "jsonl") return put(join(dir, `${name}.jsonl`), jsonLines(plain));
    if (format === "parquet") return put(join(dir, `${name}.parquet`), parquet(ordered));
    if (format === "csv") {
      const cells = plain.map((row) =>
        Object.values(row).map((value) => typeof value === "object" ? JSON.stringify(value) : value)
      );
      const text = Papa.unparse({ fields: columns, data: cells }, { delimiter: pick([",", ";", "\t"]) });
      return put(
        join(dir, `${name}.csv`),
        pick(["", "\ufeff", "Results of Monday\r\n\r\n"]) + text + pick(["", "\r\n\r\n"]),
      );
    }
    const shards = Math.ceil(ordered.length / 2);
    const lost = change("lost shard", 0.15) ? below(shards) : -1;
    for (let i = 0; i < shards; i++) {
      const file = `data/test-0000${i}-of-${String(shards).padStart(5, "0")}.parquet`;
      if (i !== lost) put(join(dir, name, file), parquet(ordered.slice(2 * i, 2 * i + 2)));
    }
    put(join(dir, name, "README.md"), "# A data set");
    return join(dir, name);
  };

  const truthLayout = pick(["flat", "folders", "table", "table", "table"]);
  const truthKey = truthLayout === "table" ? pick(["id", "id", "ID", "sample_id", "file_name", null]) : "name";
  const pageColumn = pick(["text", "html", "code"]);
  let gtDir = join(dir, "gt");
  if (truthLayout === "table") {
    const imageColumn = pick(["image", "screenshot", "img"]);
    const namesFiles = chance(0.25);
    const hasPages = chance(0.6);
    const rows = samples.map(({ id, png, page, row }) => ({
      ...truthKey && { [truthKey]: id },
      [imageColumn]: namesFiles ? put(join(dir, `shots/shot ${"abcdefg"[row]}.png`), png) : png,
      ...hasPages && { [pageColumn]: page },
      category: row % 2 ? "odd" : "even",
      width: 32,
    }));
    gtDir = table("set", rows, ["parquet", "shards", "shards", "jsonl", "csv"]);
  } else {
    for (const { id, png } of samples) put(join(gtDir, truthLayout === "flat" ? `${id}.png` : `${id}/image.png`), png);
  }

  const predictionLayout = pick(["flat", "folders", "table", "table", "table"]);
  const byRow = truthKey === null || truthLayout === "table" && change("row numbers", 0.2);
  const keyFor = (sample) => byRow ? sample.row : sample.id;
  const options = { gtDir, predDir: join(dir, "pred") };
  if (predictionLayout === "table") {
    const key = byRow ? pick(["index", "doc_id", "idx", null]) : pick(["id", "id", "Id", "sample_id", "uid"]);
    if (key === null) changes.push("no key");
    // Without a key, a dropped row and an extra candidate would cancel out undetectably.
    const forms = key === null && dropsRows ? ["list"] : ["rows", "list", "chat"];
    const column = pick(["response", "predict", "completion", "filtered_resps", "output"]);
    const form = pick(forms);
    const carried = change("carried page", 0.25) && pick([pageColumn, "label", "source"]);
    const hasRequestIds = change("request ids", 0.1);
    const rows = samples.filter(({ replies }) => replies.length > 0).flatMap((sample) => {
      const asChat = (content) => [{ role: "user", content: "<image>Draw it" }, { role: "assistant", content }];
      const cells = form === "list"
        ? [sample.replies]
        : sample.replies.map((reply) => form === "chat" ? asChat(reply) : reply);
      return cells.map((cell, k) => ({
        ...key && { [key]: keyFor(sample) },
        [column]: cell,
        ...carried && { [carried]: sample.page },
        prompt: "Write <html></html> for this",
        model: "m",
        tokens: 100 + 13 * k + sample.row,
      }));
    });
    // Rows without a key can be paired only by their order.
    const ordered = key === null ? rows : shuffled(rows);
    if (hasRequestIds) ordered.forEach((row, i) => row.request_id = i);
    options.predDir = table("replies", ordered, ["jsonl", "jsonl", "parquet", "shards", "csv"]);
  } else {
    const suffix = pick(["_", "-sample", "."]);
    for (const sample of samples) {
      for (const [k, reply] of sample.replies.entries()) {
        const flat = `${keyFor(sample)}${maxCandidates > 1 ? suffix + k : ""}.html`;
        put(join(options.predDir, predictionLayout === "flat" ? flat : `${keyFor(sample)}/try_${k}.html`), reply);
      }
    }
    if (predictionLayout === "folders") options.predName = "try_*.html";
    // Files named by row number would rightly be read as the data set's numeric ids, so try another seed.
    if (byRow && truthKey !== null && typeof samples[0].id === "number" || byRow && style === "digits") {
      return writeLayout(join(dir, "again"), seed + 1e6);
    }
  }
  const mayBeRefused =
    ["lost shard", "row numbers", "no key", "carried page", "request ids"].some((name) => changes.includes(name)) ||
    byRow && samples[0].replies.length === 0;
  return {
    options,
    samples,
    isPlain: !mayBeRefused,
    about: `seed ${seed}: ${style} ids in ${truthKey}, ${truthLayout} and ${predictionLayout}, ${changes.join(", ")}`,
  };
}
