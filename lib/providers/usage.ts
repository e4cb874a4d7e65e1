/** Token counts, which mean the same for every provider. */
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
export function usageOf(prompt: number, completion: number, details: Details = {}): Usage {
  return {
    prompt_tokens: prompt,
    completion_tokens: completion,
    total_tokens: prompt + completion,
    ...Object.fromEntries(Object.entries(details).filter(([, count]) => count)),
  };
}
