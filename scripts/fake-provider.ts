// Runs a command against the fake providers, which give saved replies: `bun scripts/fake-provider.ts REPLIES COMMAND…`.
// REPLIES has lines of {model, reply}, with the path of the call's last `image` or a list of texts that its prompt
// `contains`. The last line that fits a call is used. In the command, FAKE_URL stands for the fake's address.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import process from "node:process";
import { z } from "zod";
import { readJsonLines } from "../lib/base/json-lines.ts";
import { startFake } from "../testing/fake-providers/server.ts";

const savedReply = z.object({
  model: z.string(),
  image: z.string().transform((path) => readFileSync(path)).optional(),
  contains: z.array(z.string()).default([]),
  reply: z.string(),
});

const [path, command, ...args] = process.argv.slice(2);
const replies = (await readJsonLines(path, savedReply)).map(({ value }) => value);
const fake = await startFake({
  reply: ({ model, images, texts }) =>
    replies.findLast((saved) =>
      saved.model === model && (!saved.image || images.at(-1)?.bytes.equals(saved.image)) &&
      saved.contains.every((text) => texts.join("").includes(text))
    )?.reply ?? { fault: "invalid" },
});
const filled = args.map((arg) => arg.replace("FAKE_URL", fake.env.OPENAI_BASE_URL));
const [code] = await once(spawn(command, filled, { stdio: "inherit", env: { ...process.env, ...fake.env } }), "close");
fake.close();
process.exitCode = code ?? 1;
