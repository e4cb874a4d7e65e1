import { once } from "node:events";
import { createServer } from "node:http";
import { basename } from "node:path";
import { onTestFinished } from "bun:test";

/**
 * Serves `{file name: bytes}` on loopback until the running test ends, by GET alone. `intercept(request, response, n)`
 * may answer the n-th request itself, by returning true. `env` points every download at it.
 */
export async function mirror(files, { ranges = true, intercept = () => false } = {}) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push({ url: request.url, range: request.headers.range, token: request.headers.authorization });
    if (intercept(request, response, requests.length)) return;
    const bytes = files[basename(request.url)];
    if (!bytes || request.method !== "GET") return response.writeHead(404).end();
    const [, from, to] = ranges && /bytes=(\d+)-(\d*)/.exec(request.headers.range) || [];
    if (from === undefined) return response.writeHead(200, { "content-length": bytes.length }).end(bytes);
    if (from >= bytes.length) return response.writeHead(416).end();
    const part = bytes.subarray(Number(from), to ? Number(to) + 1 : undefined);
    const range = `bytes ${from}-${Number(from) + part.length - 1}/${bytes.length}`;
    response.writeHead(206, { "content-range": range, "content-length": part.length }).end(part);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const url = `http://127.0.0.1:${server.address().port}`;
  return { url, requests, env: { HF_ENDPOINT: url, UIEVAL_GITHUB_ENDPOINT: url, UIEVAL_PYPI_FILES_ENDPOINT: url } };
}
