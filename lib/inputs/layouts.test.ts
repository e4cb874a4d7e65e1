import { readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { expect, test } from "bun:test";
import { scratch } from "../../testing/cli.ts";
import { writeLayout } from "../../testing/layouts.ts";
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { sha256 } from "../base/sha256.ts";
import { readSamples } from "./samples.ts";

const SEEDS = Number(process.env.LAYOUTS ?? 400);

test("every layout gives each ground truth its own predictions, or is refused with a hint", async () => {
  const root = scratch();
  let refused = 0;
  for (let seed = 1; seed <= SEEDS; seed++) {
    const { options, samples, isPlain, about } = writeLayout(join(root, `${seed}`), seed);
    const read = await readSamples({ ...options, env: { UIEVAL_CACHE: join(root, "cache") } }).catch((error) => error);
    if (read instanceof Error) {
      expect({ about, isPlain, read }).toMatchObject({ isPlain: false, read: expect.any(ValidationError) });
      expect(`${about}: ${read.message}`).toMatch(/--id-column|--pred-column|is incomplete|holds \d|Name the key/);
      refused++;
      continue;
    }
    const replyOf = ({ pred }) =>
      pred === null ? [] : typeof pred === "string" ? readFileSync(pred, "utf8") : pred.code;
    const found = [...groupBy(read.samples, ({ id }) => id).values()]
      .map((own) => [sha256(readFileSync(own[0].gt)), own.flatMap(replyOf).sort()]);
    expect({ about, pairs: found.sort() })
      .toEqual({ about, pairs: samples.map(({ png, replies }) => [sha256(png), replies.toSorted()]).sort() });
  }
  expect(refused / SEEDS).toBeWithin(0.03, 0.3);
});
