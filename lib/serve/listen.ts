import { Buffer } from "node:buffer";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { lstat, mkdir } from "node:fs/promises";
import { type AddressInfo, connect, isIPv4, isIPv6, type Server } from "node:net";
import { dirname, resolve } from "node:path";
import process from "node:process";
import { errorCode, reasonOf, ValidationError } from "../base/errors.ts";
import { removeFile } from "../base/files.ts";
import { DEFAULT_HOST } from "./defaults.ts";

export interface ListenOptions {
  /** Default: 0, which takes any that is free. */
  port?: number;
  /** Default: 127.0.0.1. Any but a loopback address needs a `token`. */
  host?: string;
  /** The path of a Unix socket, to listen on instead. Only its owner may connect. */
  socket?: string;
  /** What every request must carry, as `Authorization: Bearer TOKEN`. */
  token?: string;
}

export type Address = { path: string } | { host: string; port: number };

/** Room for every rollout of a step to connect at once. */
const BACKLOG = 4096;
/** A longer path would be cut short without a word. */
const MAX_SOCKET_BYTES = process.platform === "linux" ? 107 : 103;

export function isLoopback(address: string): boolean {
  return address === "::1" || isIPv4(address) && address.startsWith("127.");
}

/** Where to listen. Throws a ValidationError for a place that can't be had, or that would be open to anyone. */
export async function chooseAddress({ port, host, socket, token }: ListenOptions): Promise<Address> {
  if (token !== undefined && !/^[!-~]+$/.test(token)) {
    throw new ValidationError("the token (--token or UIEVAL_TOKEN) must be ASCII without spaces, and not empty");
  }
  if (socket !== undefined) {
    if (port !== undefined || host !== undefined) throw new ValidationError("--socket takes no --port and no --host");
    const path = resolve(socket);
    if (Buffer.byteLength(path) <= MAX_SOCKET_BYTES) return { path };
    throw new ValidationError(`--socket ${path}: a socket's path may have at most ${MAX_SOCKET_BYTES} bytes`);
  }
  if (host === "") throw new ValidationError("--host is empty");
  const { address } = await lookup(host ?? DEFAULT_HOST).catch((cause) => {
    throw new ValidationError(`--host ${host}: no such address`, { cause });
  });
  if (token === undefined && !isLoopback(address)) {
    throw new ValidationError(`--host ${host} is open to other machines, so it needs a token: set UIEVAL_TOKEN`);
  }
  return { host: address, port: port ?? 0 };
}

/** Starts listening, and gives the URL. */
export async function listen(server: Server, address: Address): Promise<string> {
  const urlOf = (host: string, port: number) => `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  try {
    if ("path" in address) {
      await clearSocket(address.path);
      // The socket is made within the call, so there is no moment at which others could connect.
      const umask = process.umask(0o077);
      try {
        server.listen({ ...address, backlog: BACKLOG });
      } finally {
        process.umask(umask);
      }
    } else server.listen({ ...address, backlog: BACKLOG });
    await once(server, "listening");
  } catch (cause) {
    const where = "path" in address ? address.path : urlOf(address.host, address.port);
    const why = errorCode(cause) === "EADDRINUSE" ? "it is in use" : reasonOf(cause);
    throw new ValidationError(`cannot listen on ${where}: ${why}`, { cause });
  }
  return "path" in address ? `unix://${address.path}` : urlOf(address.host, (server.address() as AddressInfo).port);
}

/** Removes the socket that a killed server has left, and nothing else. */
async function clearSocket(path: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  const stats = await lstat(path).catch(() => undefined);
  if (!stats) return;
  if (!stats.isSocket()) throw new Error("a file that is not a socket is in the way");
  const probe = connect(path);
  const failure = await once(probe, "connect").then(() => new Error("another server listens there"), (error) => error);
  probe.destroy();
  if (errorCode(failure) !== "ECONNREFUSED") throw failure;
  await removeFile(path);
}
