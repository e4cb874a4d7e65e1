import { generateKeyPairSync } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { evalRig } from "../../testing/a2ui-run.ts";
import { uieval } from "../../testing/cli.ts";
import { CLOUD_KEYS } from "../../testing/fake-providers/clouds.ts";
import { put } from "../../testing/parity-folder.ts";
import { ending, jsonOf, judgeRig } from "../../testing/run-rules/rig.ts";

const CLAUDE = "bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0";
const GEMINI = "vertex/gemini-2.5-flash-lite";
/** What a user of the model makers has set. None of it may reach a cloud. */
const MAKERS_SECRETS = {
  OPENAI_ORG_ID: "maker-secret",
  OPENAI_CUSTOM_HEADERS: "Authorization: maker-secret",
  ANTHROPIC_CUSTOM_HEADERS: "x-gateway: maker-secret",
};

/** One request, and a function that runs a command on it with every provider's variables set. */
async function cloudRig(options) {
  const { cwd, fake, lines } = await judgeRig(1, options);
  const run = (command, model, flags = [], variables = {}) =>
    uieval([command, "--model", model, "--requests", "requests.jsonl", ...flags], {
      cwd,
      env: { ...fake.env, ...fake.cloudEnv, ...MAKERS_SECRETS, ...variables },
    });
  return { cwd, fake, lines, run };
}

/** Credentials that Google's library exchanges for a token at the fake. */
function outsideIdentity({ cwd, fake }) {
  put(join(cwd, "identity"), "subject-secret");
  const credentials = {
    type: "external_account",
    audience: "pool",
    subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
    token_url: `${fake.url}/google/token`,
    credential_source: { file: join(cwd, "identity") },
  };
  put(join(cwd, "google.json"), JSON.stringify(credentials));
  return { GOOGLE_APPLICATION_CREDENTIALS: "google.json" };
}

const LITELLM_AZURE = { AZURE_OPENAI_API_KEY: "", AZURE_API_KEY: CLOUD_KEYS.azure, AZURE_API_VERSION: "2024-10-21" };
const VERTEX_KEY = { GOOGLE_CLOUD_PROJECT: "", GOOGLE_CLOUD_LOCATION: "us-east5", GOOGLE_API_KEY: CLOUD_KEYS.vertex };

test.each([
  ["azure/prod=gpt-6-luna", {}, "/azure/openai/v1/responses"],
  ["azure/gpt-4o", { AZURE_OPENAI_API_KEY: "", AZURE_AD_TOKEN: CLOUD_KEYS.entra }, "/azure/openai/v1/responses"],
  ["azure/prod=gpt-4o", LITELLM_AZURE, "/azure/openai/deployments/prod/chat/completions"],
  [CLAUDE, {}, "/bedrock/model/us.anthropic.claude-haiku-4-5-20251001-v1%3A0/invoke"],
  ["bedrock/openai.gpt-5.4", {}, "/bedrock/openai/v1/responses"],
  ["bedrock/global.openai.gpt-6-luna", {}, "/bedrock/openai/v1/chat/completions"],
  [
    GEMINI,
    { VERTEXAI_LOCATION: "us-east5" },
    "/locations/us-east5/publishers/google/models/gemini-2.5-flash-lite:generateContent",
  ],
  [GEMINI, VERTEX_KEY, "/vertex/v1beta1/publishers/google/models/gemini-2.5-flash-lite:generateContent"],
  ["vertex/claude-haiku-4-5@20251001", {}, "/global/publishers/anthropic/models/claude-haiku-4-5@20251001:rawPredict"],
])("%s with %j is asked at %s", async (model, variables, path) => {
  const { fake, lines, run } = await cloudRig({ reply: () => '{"rationale": "Close.", "answer": 4}' });
  const result = await jsonOf(run("judge", model, ["--structured", "--answer", "number:1..5"], variables));
  expect(result).toMatchObject({ model, value: 4, error: null });
  expect(result.cost_usd).toBeGreaterThan(0);
  expect(fake.exchanges.at(-1).line).toEndWith(path);
  expect(fake.calls).toMatchObject([{
    texts: [lines[0].prompt],
    images: [{}],
    schema: { required: ["rationale", "answer"] },
  }]);
  expect(fake.calls[0].body.prompt_cache_options).toBeUndefined();
  expect(JSON.stringify(fake.exchanges)).not.toMatch(/maker-secret|fake-(openai|anthropic|gemini)-key/);
});

test.each([
  ["azure/gpt-4o", CLOUD_KEYS.azure],
  [CLAUDE, CLOUD_KEYS.bedrock],
  [GEMINI, CLOUD_KEYS.google],
])("a secret that %s repeats reaches no output and no file", async (model, secret) => {
  const error = { status: 400, body: { message: `Bad header ${secret}` } };
  const { cwd, run } = await cloudRig({ reply: () => ({ error }) });
  const { stdout, stderr } = await run("judge", model, ["--log-level", "debug"]);
  expect(JSON.parse(stdout).error.message).toBe("HTTP 400: Bad header [key]");
  const files = readdirSync(cwd, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const written = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8"));
  expect([stderr, ...written].join()).not.toContain(secret.slice(0, 20));
});

test.each(["azure/gpt-4o", CLAUDE, GEMINI])("a batch with %s is refused before any job is submitted", async (model) => {
  const { fake, run } = await cloudRig();
  const refusal = ending(2, `${model.split("/")[0]}'s batch API is not supported`);
  expect(await run("judge-batch", "claude-haiku-4-5", ["--model", model])).toMatchObject(refusal);
  expect(await run("judge-batch", model, ["--dry-run"])).toMatchObject(refusal);
  expect(fake.exchanges).toEqual([]);
});

test("Vertex signs in once with a credentials file, and asks no metadata server", async () => {
  const rig = await cloudRig();
  expect((await rig.run("judge", GEMINI, ["--repeat", 3], outsideIdentity(rig))).code).toBe(0);
  const signIns = rig.fake.exchanges.filter(({ step }) => step !== "call").map(({ line }) => line);
  expect([signIns, rig.fake.ledger.length]).toEqual([["POST /google/token"], 3]);
});

test("a service account's key gives Vertex its project", async () => {
  const { fake, run } = await cloudRig();
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const VERTEXAI_CREDENTIALS = JSON.stringify({
    type: "service_account",
    project_id: "other-project",
    client_email: "judge@example.invalid",
    private_key: privateKey.export({ type: "pkcs8", format: "pem" }),
    // Outside Google's own domain, the library signs a token itself and calls no token service.
    universe_domain: "example.invalid",
  });
  await run("judge", GEMINI, [], { VERTEXAI_CREDENTIALS, GOOGLE_CLOUD_PROJECT: "" });
  expect(fake.exchanges).toMatchObject([{
    line: expect.stringContaining("/projects/other-project/"),
    headers: { authorization: expect.stringMatching(/^Bearer eyJ/) },
  }]);
});

test("credentials that Google refuses stop the run, without quoting Google's message", async () => {
  const body = { error: "invalid_grant", error_description: "subject-secret has expired" };
  const rig = await cloudRig({ intercept: () => ({ status: 400, body }) });
  const { code, stderr } = await rig.run("judge", GEMINI, [], outsideIdentity(rig));
  expect([code, rig.fake.exchanges.length]).toEqual([2, 1]);
  expect(stderr).toContain("GOOGLE_APPLICATION_CREDENTIALS from the environment: HTTP 400 invalid_grant");
  expect(stderr).not.toContain("subject-secret");
});

test("a machine with no Google credentials is told what to set", async () => {
  const { fake, run } = await cloudRig({ intercept: () => ({ status: 404 }) });
  expect(await run("judge", GEMINI)).toMatchObject(ending(2, "cannot sign in.*GOOGLE_APPLICATION_CREDENTIALS"));
  expect(fake.exchanges.filter(({ step }) => step === "call")).toEqual([]);
});

test("a2ui-eval generates in two clouds and grades in the third", async () => {
  const { cwd, fake, gradings } = await evalRig(["p"]);
  const models = ["--model", CLAUDE, "--model", GEMINI, "--eval-model", "azure/prod=gpt-6-luna"];
  const args = ["a2ui-eval", "--prompts-file", "prompts.jsonl", ...models, "--max-cost", 5, "--json"];
  expect(await jsonOf(uieval(args, { cwd, env: fake.cloudEnv }))).toMatchObject([{ passed: 1 }, { passed: 1 }]);
  expect(gradings().map(({ model }) => model)).toEqual(["prod", "prod"]);
});
