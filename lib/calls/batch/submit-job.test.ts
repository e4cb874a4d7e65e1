import { expect, test } from "bun:test";
import fc from "fast-check";
import { messagesFormat } from "../../providers/anthropic/live.ts";
import { geminiFormat } from "../../providers/gemini/live.ts";
import { chatFormat } from "../../providers/openai-compatible/live.ts";
import { responsesFormat } from "../../providers/openai/live.ts";
import { imagePart, textPart } from "../../providers/request.ts";
import { resolveSettings } from "../../judge/settings.ts";
import { bytesOf, splitJobs } from "./submit-job.ts";

const rubric = Object.fromEntries(Array.from({ length: 64 }, (_, i) => [`criterion ${i}`, "number:1..5"]));
const item = fc.record({
  prompt: fc.string({ unit: "binary" }),
  sizes: fc.array(fc.nat(3000), { minLength: 1 }),
  structured: fc.boolean(),
}).map(({ prompt, sizes, structured }) => ({
  parts: [prompt, ...sizes.map((byteLength) => ({ byteLength }))],
  settings: resolveSettings({ model: "gpt-4o", rubric, structured }),
}));

test("an item's size is never underestimated, in any format", () => {
  fc.assert(
    fc.property(item, (task) => {
      const parts = [
        textPart(task.parts[0]),
        ...task.parts.slice(1).map(({ byteLength }) => imagePart(new Uint8Array(byteLength))),
      ];
      for (const format of [responsesFormat, chatFormat, messagesFormat, geminiFormat]) {
        const body = format.body({ provider: "openai", id: "m".repeat(200) }, {
          parts,
          maxTokens: 8000,
          temperature: 0,
          schema: task.settings.schema,
          reasoningEffort: "medium",
        });
        const line = JSON.stringify({ custom_id: "k".repeat(64), method: "POST", url: "/v1/chat/completions", body });
        expect(bytesOf(task)).toBeGreaterThan(new TextEncoder().encode(line).length);
      }
    }),
    { seed: 1 },
  );
});

test("jobs keep every item, in order, within both limits", () => {
  fc.assert(
    fc.property(
      fc.array(item, { maxLength: 30 }),
      fc.integer({ min: 1, max: 5 }),
      fc.nat(60_000),
      (all, items, bytes) => {
        const jobs = splitJobs(all, { items, bytes });
        expect(jobs.flat()).toEqual(all);
        for (const job of jobs) {
          expect(job.length).toBeWithin(1, items + 1);
          if (job.length > 1) expect(job.reduce((sum, one) => sum + bytesOf(one), 0)).toBeLessThanOrEqual(bytes);
        }
      },
    ),
    { seed: 1 },
  );
});
