// List prices for models that the npm catalogue lacks, taken from its Python edition, genai-prices 0.4.1.
// The catalogue is checked first, so a row can be deleted once the npm package has that model.
import type { ModelPrice, Provider } from "@pydantic/genai-prices";

/** USD per million tokens. Gemini has no price for writing to its cache. */
type Row = [model: string, input: number, output: number, cacheRead: number, cacheWrite?: number];

const ROWS: Record<string, Row[]> = {
  anthropic: [
    ["claude-fable-5-2", 8, 40, 0.2, 10],
    ["claude-mythos-5-2", 8, 40, 0.2, 10],
    ["claude-opus-5-6", 4, 20, 0.2, 5],
    ["claude-sonnet-5-6", 2, 10, 0.1, 2.5],
  ],
  google: [
    ["gemini-4-carbon", 4, 20, 0.2],
    ["gemini-4-hydrogen", 1.5, 7.5, 0.075],
    ["gemini-4-neon", 3, 15, 0.15],
  ],
  openai: [
    ["gpt-6.1-terra", 1, 5, 0.05, 1.25],
    ["gpt-6.2-astra", 8, 40, 0.4, 10],
    ["gpt-6.2-sol", 2, 10, 0.1, 2.5],
    ["gpt-6.3-astra", 8, 40, 0.4, 10],
  ],
};

/** Above this many prompt tokens, OpenAI charges 2 times the input price and 1.5 times the output price. */
const LONG_PROMPT_TOKENS = 272_000;

/** The rows above in the catalogue's format, by the catalogue's provider id. */
export const NEWER_PRICES: Record<string, Provider | undefined> = Object.fromEntries(
  Object.entries(ROWS).map(([id, rows]) => {
    const models = rows.map((row) => ({ id: row[0], match: withAnyDate(row[0]), prices: toModelPrice(row, id) }));
    return [id, { id, name: id, api_pattern: "", models }];
  }),
);

function withAnyDate(model: string): { regex: string } {
  return { regex: `^${model.replaceAll(".", "\\.")}(-\\d{4}-?\\d{2}-?\\d{2})?$` };
}

function toModelPrice([, input, output, cacheRead, cacheWrite]: Row, providerId: string): ModelPrice {
  const price = (base: number, longFactor: number) =>
    providerId === "openai" ? { base, tiers: [{ start: LONG_PROMPT_TOKENS, price: base * longFactor }] } : base;
  return {
    input_mtok: price(input, 2),
    output_mtok: price(output, 1.5),
    cache_read_mtok: price(cacheRead, 2),
    ...cacheWrite && { cache_write_mtok: price(cacheWrite, 2) },
  };
}
