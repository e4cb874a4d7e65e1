// List prices of models that the built-in catalogue lacks, from the catalogue's Python edition, genai-prices 0.4.1.
// The catalogue is asked first, so a row can be deleted once the npm package has its model.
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

/** Over this many prompt tokens, OpenAI's models cost twice as much for the prompt, and half as much again for the reply. */
const LONG_PROMPT_TOKENS = 272_000;

/** By their ids in the catalogue, these providers in the catalogue's form. */
export const NEWER_PRICES: Record<string, Provider | undefined> = Object.fromEntries(
  Object.entries(ROWS).map(([id, rows]) => {
    const models = rows.map((row) => ({ id: row[0], match: withAnyDate(row[0]), prices: pricesOf(row, id) }));
    return [id, { id, name: id, api_pattern: "", models }];
  }),
);

function withAnyDate(model: string): { regex: string } {
  return { regex: `^${model.replaceAll(".", "\\.")}(-\\d{4}-?\\d{2}-?\\d{2})?$` };
}

function pricesOf([, input, output, cacheRead, cacheWrite]: Row, providerId: string): ModelPrice {
  const price = (base: number, longFactor: number) =>
    providerId === "openai" ? { base, tiers: [{ start: LONG_PROMPT_TOKENS, price: base * longFactor }] } : base;
  return {
    input_mtok: price(input, 2),
    output_mtok: price(output, 1.5),
    cache_read_mtok: price(cacheRead, 2),
    ...cacheWrite && { cache_write_mtok: price(cacheWrite, 2) },
  };
}
