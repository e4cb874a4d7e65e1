import process from "node:process";

/** `fetch`, through `HTTPS_PROXY` or `HTTP_PROXY` unless `NO_PROXY` says otherwise. Bun and Deno do so unasked. */
export async function proxiedFetch(url: string, init: RequestInit): Promise<Response> {
  const proxied = Object.keys(process.env).some((name) => /^https?_proxy$/i.test(name));
  if (!proxied || process.versions.bun || process.versions.deno) return fetch(url, init);
  const { EnvHttpProxyAgent } = await import("undici");
  return fetch(url, { ...init, dispatcher: new EnvHttpProxyAgent() } as RequestInit);
}
