import { expect, test } from "bun:test";
import { FakeClock } from "../../testing/fake-clock.ts";
import { resolveModel } from "../providers/model.ts";
import { findPricing } from "../providers/prices.ts";
import { ProviderError } from "../providers/provider-error.ts";
import { textPart } from "../providers/request.ts";
import { makeUsage } from "../providers/usage.ts";
import { BudgetError, Ledger } from "../run/ledger.ts";
import { LimitedModel } from "./limited-model.ts";

/** Makes `count` calls of 100 ms each. `faultOf` is asked about every try, by its place among all of them. */
async function simulate(count, options, faultOf = (_try) => undefined, usage = makeUsage(10, 10)) {
  const clock = new FakeClock();
  const tries = [];
  const connection = async ({ parts: [{ text }] }) => {
    const fault = faultOf(tries.push({ call: Number(text), at: clock.now() }) - 1);
    await clock.sleep(100);
    if (fault) throw new ProviderError(fault.code, "Scripted.", fault);
    return { text, refusal: null, truncated: false, usage, responseModel: null };
  };
  const model = new LimitedModel(resolveModel("gpt-4o"), connection, { ...options, clock });
  const call = (_, i) => model.call({ parts: [textPart(String(i))], maxTokens: 100 }).catch((error) => error);
  return { tries, outcomes: await clock.run(Promise.all(Array.from({ length: count }, call))) };
}

test("a 429 pauses every call for the delay that the provider gave", async () => {
  const limited = { code: "rate_limited", retryAfterMs: 7000 };
  const { tries, outcomes } = await simulate(3, { concurrency: 1 }, (n) => n === 0 && limited);
  expect(tries.map(({ at }) => at)).toEqual([0, 7100, 7200, 7300]);
  expect(outcomes.map(({ text }) => text)).toEqual(["0", "1", "2"]);
});

test("transient errors back off with jitter until the retries run out", async () => {
  const { tries, outcomes } = await simulate(2, { maxRetries: 4 }, () => ({ code: "server_error" }));
  const [first, second] = [0, 1].map((call) => tries.filter((one) => one.call === call).map(({ at }) => at));
  expect([first.length, outcomes[0].code]).toEqual([5, "server_error"]);
  for (const n of [0, 1, 2, 3]) expect(first[n + 1] - first[n] - 100).toBeWithin(250 * 2 ** n, 500 * 2 ** n);
  expect(first).not.toEqual(second);
});

test("a rejected request is not tried again", async () => {
  expect((await simulate(1, {}, () => ({ code: "rejected" }))).tries).toHaveLength(1);
});

test.each(["quota", "auth"])("an error of %s stops waiting calls, and lets calls in flight finish", async (code) => {
  const { tries, outcomes } = await simulate(5, { concurrency: 2 }, (n) => n === 0 && { code });
  expect(tries).toHaveLength(2);
  expect(outcomes.map((outcome) => outcome.code ?? outcome.text)).toEqual([code, "1", code, code, code]);
});

test("the token limit holds even when the estimate is far too low", async () => {
  const { tries } = await simulate(9, { tpm: 10_000 }, undefined, makeUsage(2900, 100));
  expect(tries.map(({ at }) => Math.floor(at / 60_000))).toEqual([0, 0, 0, 1, 1, 1, 2, 2, 2]);
});

const A_DOLLAR_A_CALL = { pricing: findPricing(resolveModel("gpt-4o"), { priceIn: 0, priceOut: 10_000 }) };

test("a budget reserves the ceiling, and releases what a call didn't use", async () => {
  const { outcomes } = await simulate(20, { ...A_DOLLAR_A_CALL, concurrency: 1, budget: new Ledger(2.05) });
  expect(outcomes.filter(({ costUsd }) => costUsd === 0.1)).toHaveLength(11);
  expect(outcomes.at(-1)).toBeInstanceOf(BudgetError);
});

test("a try that may have been billed counts in full, and a refused one doesn't", async () => {
  const triesOf = async (code, status) =>
    (await simulate(1, { ...A_DOLLAR_A_CALL, budget: new Ledger(2.5) }, () => ({ code, status }))).tries;
  expect(await triesOf("timeout")).toHaveLength(2);
  expect(await triesOf("server_error", 504)).toHaveLength(2);
  expect(await triesOf("server_error", 503)).toHaveLength(6);
});

test("a rate limit uses up no retries, and calls fail only after a long time without a reply", async () => {
  const limited = { code: "rate_limited", retryAfterMs: 0 };
  const passing = await simulate(2, {}, (n) => n < 18 && limited);
  expect(passing.outcomes.map(({ text }) => text)).toEqual(["0", "1"]);
  const lasting = await simulate(2, {}, () => limited);
  expect(lasting.outcomes.map(({ code }) => code)).toEqual(["rate_limited", "rate_limited"]);
  expect(lasting.tries.at(-1).at).toBeWithin(160_000, 180_000);
});

test.each(["not_found", "unreachable"])("after 16 calls in a row end as %s, the rest are not sent", async (code) => {
  const { tries, outcomes } = await simulate(100, { concurrency: 1, maxRetries: 0, rpm: 20 }, () => ({ code }));
  expect(tries.length).toBeWithin(16, 18);
  expect(outcomes.filter((error) => error.code === code && !error.fatal)).toHaveLength(100);
  expect(outcomes.at(-1).message).toBe("not sent, after 16 failures in a row: Scripted.");
});

test("a reply, or an error specific to one request, resets the count of consecutive failures", async () => {
  for (const between of [undefined, { code: "rejected" }]) {
    const faultOf = (n) => n % 16 === 15 ? between : { code: "not_found" };
    expect((await simulate(100, { concurrency: 1 }, faultOf)).tries).toHaveLength(100);
  }
});
