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

/** Where {@linkcode serve} listens, and who may connect. */
export interface ListenOptions {
  /** The TCP port, or 0 for any free port. @default {0} */
  port?: number;
  /** The address to listen on. An address other than loopback needs a `token`. @default {"127.0.0.1"} */
  host?: string;
  /** The path of a Unix socket to listen on instead of a port. Only the user who owns it can connect. */
  socket?: string;
  /** A secret that every request must send, as `Authorization: Bearer TOKEN`. */
  token?: string;
}

export type Address = { path: string } | { host: string; port: number };

/** Large enough for every rollout of a training step to connect at once. */
const BACKLOG = 4096;
/** The system silently truncates a longer socket path. */
const MAX_SOCKET_BYTES = process.platform === "linux" ? 107 : 103;

export function isLoopback(address: string): boolean {
  return address === "::1" || isIPv4(address) && address.startsWith("127.");
}

/** Resolves the address to listen on. Throws a ValidationError if it is invalid, or is public and has no token. */
export async function chooseAddress({ port, host, socket, token }: ListenOptions): Promise<Address> {
  if (token !== undefined && !/^[!-~]+$/.test(token)) {
    throw new ValidationError("the token (--token or UIEVAL_TOKEN) must be ASCII without spaces, and not empty");
  }
  if (socket !== undefined) {
    if (port !== undefined || host !== undefined) {
      throw new ValidationError("--socket cannot be used with --port or --host");
    }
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

/** Starts listening, and returns the server's URL. */
export async function listen(server: Server, address: Address): Promise<string> {
  const httpUrl = (host: string, port: number) => `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  try {
    if ("path" in address) await removeStaleSocket(address.path);
    // `listen` creates a socket file synchronously, so with this umask other users never have a chance to connect.
    const umask = process.umask(0o077);
    try {
      server.listen({ ...address, backlog: BACKLOG });
    } finally {
      process.umask(umask);
    }
    await once(server, "listening");
  } catch (cause) {
    const where = "path" in address ? address.path : httpUrl(address.host, address.port);
    const reason = errorCode(cause) === "EADDRINUSE" ? "it is in use" : reasonOf(cause);
    throw new ValidationError(`cannot listen on ${where}: ${reason}`, { cause });
  }
  return "path" in address ? `unix://${address.path}` : httpUrl(address.host, (server.address() as AddressInfo).port);
}

/** Removes a socket file left by a killed server. Throws if the path holds anything else. */
async function removeStaleSocket(path: string): Promise<void> {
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
