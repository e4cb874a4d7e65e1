// Runs a command against the fake providers, which give saved replies: `bun scripts/fake-provider.ts REPLIES COMMAND…`.
// REPLIES has lines {model, image, reply}. A call gets the reply for its model and its last image.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import process from "node:process";
import { z } from "zod";
import { readJsonLines } from "../lib/base/json-lines.ts";
import { startFake } from "../testing/fake-providers/server.ts";

const [path, command, ...args] = process.argv.slice(2);
const lines = await readJsonLines(path, z.object({ model: z.string(), image: z.string(), reply: z.string() }));
const replies = lines.map(({ value }) => ({ ...value, bytes: readFileSync(value.image) }));
const fake = await startFake({
  reply: ({ model, images }) =>
    replies.find((one) => one.model === model && images.at(-1)?.bytes.equals(one.bytes))?.reply ?? { fault: "invalid" },
});
const [code] = await once(spawn(command, args, { stdio: "inherit", env: { ...process.env, ...fake.env } }), "close");
fake.close();
process.exitCode = code ?? 1;
