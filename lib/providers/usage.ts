import { z } from "zod";

/** Token counts, normalised to mean the same for every provider. */
export type Usage = {
  /** Includes `cached_tokens` and `cache_write_tokens`. */
  prompt_tokens: number;
  /** Includes `thought_tokens`. */
  completion_tokens: number;
  total_tokens: number;
  thought_tokens?: number;
  cached_tokens?: number;
  cache_write_tokens?: number;
};

type Details = Partial<Record<"thought_tokens" | "cached_tokens" | "cache_write_tokens", number | null>>;

/** Builds a {@link Usage}, leaving out the details that are zero or were not reported. */
export function makeUsage(prompt: number, completion: number, details: Details = {}): Usage {
  return {
    prompt_tokens: prompt,
    completion_tokens: completion,
    total_tokens: prompt + completion,
    ...Object.fromEntries(Object.entries(details).filter(([, count]) => count)),
  };
}

/** A reported token count. A malformed count is treated as absent, so that a paid reply is never discarded. */
export const tokenCount = z.int().nonnegative().optional().catch(undefined);

/** A count that adds to the bill, and that providers omit when it is 0. If it is malformed, the usage is unknown. */
export const billedCount = z.int().nonnegative().nullish().transform((tokens) => tokens ?? 0);

/** An object within a reply's usage. It is treated as absent if malformed. */
export function usagePart<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.object(shape).optional().catch(undefined);
}

/** A reply's token counts as reported. Providers differ on whether the counts include each other. */
export interface ReportedCounts {
  prompt?: number;
  completion?: number;
  total?: number;
  thought?: number;
  cached?: number;
  cacheWrite?: number;
}

/**
 * Normalises a reply's token counts, taking the higher bill if they disagree. Returns null if the counts are absent
 * or impossible, so that the call counts at its ceiling.
 */
export function reportedUsage(text: string, counts: ReportedCounts = {}): Usage | null {
  const { total = 0, thought = 0, cached = 0, cacheWrite = 0 } = counts;
  if (counts.prompt === undefined || counts.completion === undefined) return null;
  const cache = cached + cacheWrite;
  // Cached tokens were counted outside the prompt if they exceed it, or if the total adds them on top.
  const isCacheApart = cache > counts.prompt ||
    cache !== thought && total === counts.prompt + counts.completion + cache;
  const prompt = counts.prompt + (isCacheApart ? cache : 0);
  const completion = Math.max(counts.completion + (thought > counts.completion ? thought : 0), total - prompt);
  if (prompt === 0 || completion === 0 && text !== "") return null;
  const thought_tokens = Math.max(thought, completion - counts.completion);
  return makeUsage(prompt, completion, { thought_tokens, cached_tokens: cached, cache_write_tokens: cacheWrite });
}

const details = usagePart({
  reasoning_tokens: tokenCount,
  thinking_tokens: tokenCount,
  cached_tokens: tokenCount,
  cache_write_tokens: tokenCount,
  cache_creation_tokens: tokenCount,
});

/** Parses the usage of Responses and Chat Completions, including the fields that compatible servers and proxies add. */
export const openaiUsage = z.object({
  prompt_tokens: tokenCount,
  input_tokens: tokenCount,
  completion_tokens: tokenCount,
  output_tokens: tokenCount,
  total_tokens: billedCount,
  prompt_tokens_details: details,
  input_tokens_details: details,
  completion_tokens_details: details,
  output_tokens_details: details,
  reasoning_tokens: tokenCount,
  thinking_tokens: tokenCount,
  cached_tokens: tokenCount,
  prompt_cache_hit_tokens: tokenCount,
  cache_read_input_tokens: tokenCount,
  cache_creation_input_tokens: tokenCount,
}).transform((usage): ReportedCounts => {
  const input = { ...usage.prompt_tokens_details, ...usage.input_tokens_details };
  const output = { ...usage.completion_tokens_details, ...usage.output_tokens_details };
  const largest = (...counts: (number | undefined)[]) =>
    counts.some((count) => count !== undefined) ? Math.max(...counts.map((count) => count ?? 0)) : undefined;
  return {
    prompt: largest(usage.prompt_tokens, usage.input_tokens),
    completion: largest(usage.completion_tokens, usage.output_tokens),
    total: usage.total_tokens,
    thought: largest(output.reasoning_tokens, output.thinking_tokens, usage.reasoning_tokens, usage.thinking_tokens),
    cached: largest(
      input.cached_tokens,
      usage.cached_tokens,
      usage.prompt_cache_hit_tokens,
      usage.cache_read_input_tokens,
    ),
    cacheWrite: largest(input.cache_write_tokens, input.cache_creation_tokens, usage.cache_creation_input_tokens),
  };
}).catch({});
