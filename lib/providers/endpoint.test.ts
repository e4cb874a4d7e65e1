import { expect, test } from "bun:test";
import { resolveEndpoint } from "./endpoint.ts";
import { parseDotenv } from "./environment.ts";

const resolve = (provider, real, dotenv = {}, options = {}) => resolveEndpoint(provider, { real, dotenv }, options);

test("GEMINI_API_KEY beats GOOGLE_API_KEY, and the environment beats .env", () => {
  expect(resolve("gemini", { GOOGLE_API_KEY: "b", GEMINI_API_KEY: "a" }, { GEMINI_API_KEY: "c" }).key).toBe("a");
});

test("--api-base overrides the variable, and a version that the SDK adds is dropped", () => {
  const real = { ANTHROPIC_API_KEY: "k", ANTHROPIC_BASE_URL: "http://one.invalid" };
  expect(resolve("anthropic", real, {}, { apiBase: "http://two.invalid/v1/" }).baseUrl).toBe("http://two.invalid");
});

test("a compatible server that only .env names gets no key from outside it", () => {
  const dotenv = { OPENAI_BASE_URL: "http://one.invalid/v1" };
  expect(resolve("openai-compatible", { OPENAI_API_KEY: "secret" }, dotenv).key).toBeNull();
});

test("a URL with a password is refused without being repeated", () => {
  const apiBase = "http://me:secret@one.invalid";
  expect(() => resolve("openai-compatible", {}, {}, { apiBase })).toThrow(/^(?!.*secret).*no user name/);
});

test(".env may have export, quotes, comments and CRLF, and is not expanded", () => {
  expect(parseDotenv("# A=0\r\nexport A = '1 #'\r\nB=2 # two\r\nC=\"$A\"\nD=")).toEqual({
    A: "1 #",
    B: "2",
    C: "$A",
    D: "",
  });
});

test("a # inside a key in .env is kept, where parseEnv alone would cut the key short", () => {
  expect(parseDotenv("A=sk#1\nB=sk#2 # comment")).toEqual({ A: "sk#1", B: "sk#2" });
});
