import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { scratch, uieval, WEIGHTS } from "../testing/cli.ts";

async function doctor(args, options) {
  const run = await uieval(["doctor", "--json", ...args], options);
  return { ...run, found: Object.fromEntries(JSON.parse(run.stdout).map(({ check, ...rest }) => [check, rest])) };
}

test("doctor decodes an image, runs a network, and finds keys without showing them", async () => {
  const cwd = scratch();
  writeFileSync(
    join(cwd, ".env"),
    "GOOGLE_API_KEY=secret-in-file\nAZURE_API_KEY=secret\nAZURE_API_BASE=http://one.invalid\n",
  );
  const env = {
    UIEVAL_CACHE: join(cwd, "cache"),
    OPENAI_API_KEY: "secret-in-env",
    AWS_BEARER_TOKEN_BEDROCK: "secret",
    VERTEXAI_CREDENTIALS: '{"type": "service_account", "project_id": "p", "private_key": "secret"}',
  };
  const { code, stdout, stderr, found } = await doctor(["--weights", WEIGHTS], { cwd, env });
  expect(code).toBe(0);
  for (const check of ["cache", "images", "CPU", "weights: craft", "browser"]) expect(found[check].status).toBe("ok");
  expect(found["key: openai"].detail).toStartWith("OPENAI_API_KEY from the environment");
  expect(found["key: gemini"].detail).toStartWith("GOOGLE_API_KEY from ./.env");
  expect(found["key: anthropic"].status).toBe("missing");
  expect(found["key: azure"].detail).toBe("AZURE_API_KEY from ./.env, for http://one.invalid");
  expect(found["key: bedrock"]).toEqual({ status: "missing", detail: expect.stringContaining("set AWS_REGION") });
  expect(found["key: vertex"].detail).toStartWith("VERTEXAI_CREDENTIALS from the environment, in the project p");
  expect(stdout + stderr).not.toContain("secret");
});

test("a missing optional part is reported with its fix, and is not a failure", async () => {
  const { code, found } = await doctor([], { env: { PATH: scratch(), UIEVAL_CACHE: scratch() } });
  expect(code).toBe(0);
  expect(found["weights: vgg16"]).toEqual({ status: "missing", detail: expect.stringContaining("models pull") });
  expect(found["GPU: CUDA"].status).toBe("missing");
});

test("a broken part fails the command, and the other checks still run", async () => {
  const weights = scratch();
  writeFileSync(join(weights, "english_g2.pth"), "damaged");
  const { code, found } = await doctor(["--weights", weights, "--browser", "/no/such/browser"]);
  expect(code).toBe(1);
  expect([found["weights: english_g2"], found.browser, found.CPU].map(({ status }) => status))
    .toEqual(["broken", "broken", "ok"]);
});
