import { expect, test } from "bun:test";
import fc from "fast-check";
import { geminiFormat } from "./gemini/live.ts";
import { openaiUsage, reportedUsage } from "./usage.ts";

const read = (usage) => reportedUsage("Yes", openaiUsage.parse(usage));
const base = { prompt_tokens: 10, completion_tokens: 5 };

test.each([
  ["thinking only in the total", { total_tokens: 2015 }, [10, 2005, 2000, undefined]],
  ["thinking beside the completion", { total_tokens: 2015, completion_tokens_details: { reasoning_tokens: 2000 } }, [
    10,
    2005,
    2000,
    undefined,
  ]],
  ["thinking in neither sum", { total_tokens: 15, reasoning_tokens: 2000 }, [10, 2005, 2000, undefined]],
  ["thinking inside the completion", { total_tokens: 15, output_tokens_details: { thinking_tokens: 3 } }, [
    10,
    5,
    3,
    undefined,
  ]],
  ["a total that is too low", { total_tokens: 3 }, [10, 5, undefined, undefined]],
  ["a cache inside the prompt", { prompt_cache_hit_tokens: 8, total_tokens: null }, [10, 5, undefined, 8]],
  ["a cache larger than the prompt", { cache_read_input_tokens: 900 }, [910, 5, undefined, 900]],
  ["a cache that the total adds", { cached_tokens: 8, total_tokens: 23 }, [18, 5, undefined, 8]],
  ["two spellings that differ", { input_tokens: 12, output_tokens: 1 }, [12, 5, undefined, undefined]],
])("%s is billed", (_, more, expected) => {
  const { prompt_tokens, completion_tokens, thought_tokens, cached_tokens } = read({ ...base, ...more });
  expect([prompt_tokens, completion_tokens, thought_tokens, cached_tokens]).toEqual(expected);
});

test("the billed usage is at least every reported count", () => {
  const count = fc.nat(50);
  fc.assert(
    fc.property(
      fc.record({ prompt: count, completion: count, total: count, thought: count, cached: count }),
      (counts) => {
        const usage = reportedUsage("", counts);
        fc.pre(usage !== null);
        return usage.total_tokens >= counts.total && usage.prompt_tokens >= Math.max(counts.prompt, counts.cached) &&
          usage.completion_tokens >= Math.max(counts.completion, counts.thought);
      },
    ),
    { seed: 1, numRuns: 2000 },
  );
});

test("Gemini's total counts too", () => {
  const usageMetadata = { promptTokenCount: 10, candidatesTokenCount: 5, totalTokenCount: 2015 };
  expect(geminiFormat.reply({ candidates: [{}], usageMetadata }).usage.completion_tokens).toBe(2005);
});
