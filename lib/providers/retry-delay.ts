const UNIT_MS: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** For each limit, the headers that tell what is left of it and when it refills. */
const RESETS = [
  ...["requests", "tokens"].map((of) => [`x-ratelimit-remaining-${of}`, `x-ratelimit-reset-${of}`]),
  ...["requests", "tokens", "input-tokens", "output-tokens"].map((of) => [
    `anthropic-ratelimit-${of}-remaining`,
    `anthropic-ratelimit-${of}-reset`,
  ]),
];

/** The milliseconds that a provider asks us to wait: in its body, in `retry-after`, or until a spent limit refills. */
export function retryDelay(headers = new Headers(), inBody?: string): number | undefined {
  const asked = readDelay(inBody) ?? readDelay(headers.get("retry-after-ms"), "ms") ??
    readDelay(headers.get("retry-after"));
  const resets = RESETS
    .filter(([remaining]) => Number(headers.get(remaining)) === 0)
    .flatMap(([, reset]) => readDelay(headers.get(reset)) ?? []);
  return asked ?? (resets.length > 0 ? Math.max(...resets) : undefined);
}

/** Reads a number, a duration such as `1m30.5s`, or a date. */
function readDelay(text: string | null | undefined, unit = "s"): number | undefined {
  if (!text || text.length > 64) return undefined;
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text) * UNIT_MS[unit];
  if (/^(\d+(\.\d+)?(ms|h|m|s))+$/.test(text)) {
    return [...text.matchAll(/([\d.]+)(ms|h|m|s)/g)].reduce((sum, [, n, of]) => sum + Number(n) * UNIT_MS[of], 0);
  }
  const date = Date.parse(text);
  return Number.isNaN(date) ? undefined : Math.max(0, date - Date.now());
}
