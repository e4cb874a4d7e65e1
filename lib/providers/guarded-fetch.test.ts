import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "bun:test";
import { ROOT, scratch } from "../../testing/cli.ts";

/** Node checks its limits about once a second. */
const DELAY_MS = 2500;

/** Lowers Node's limits of 300 s, and asks for both slow replies with each `fetch`. */
const PROGRAM = `
  import { Agent, setGlobalDispatcher } from "undici";
  const [module, url] = process.argv.slice(1);
  const { guardedFetch } = await import(module);
  setGlobalDispatcher(new Agent({ headersTimeout: 100, bodyTimeout: 100 }));
  const outcomes = [fetch, guardedFetch(url)].flatMap((send) => ["/headers", "/body"].map((path) =>
    send(url + path).then((response) => response.text()).catch((error) => error.cause.code)
  ));
  console.log(JSON.stringify(await Promise.all(outcomes)));
`;

test("under Node, a provider's reply is awaited past the runtime's own time limits", async () => {
  const server = createServer(async (request, response) => {
    if (request.url === "/body") response.write(" ");
    await setTimeout(DELAY_MS);
    response.end("done");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const module = join(scratch(), "guarded-fetch.mjs");
  const built = await Bun.build({ entrypoints: [join(import.meta.dirname, "guarded-fetch.ts")], target: "node" });
  await Bun.write(module, built.outputs[0]);
  const args = ["--input-type=module", "--eval", PROGRAM, module, `http://127.0.0.1:${server.address().port}`];
  const { stdout } = await promisify(execFile)("node", args, { cwd: ROOT });
  expect(JSON.parse(stdout)).toEqual(["UND_ERR_HEADERS_TIMEOUT", "UND_ERR_BODY_TIMEOUT", "done", " done"]);
});
