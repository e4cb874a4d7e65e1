// Calls to the networks of the GPU's process. A worker sends them straight to that process, on a Unix socket for each
// network, because a pair's tensors are about 25 MB and would keep the main process from answering its browsers.
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { connect, createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { reasonOf, UievalError, ValidationError } from "../../base/errors.ts";
import { settle, type Settled, unwrap } from "../../base/settled.ts";
import type { NetworkName, Networks } from "../networks.ts";

/**
 * Returns the address of the GPU's process, which is the folder of its sockets. If that process is at `failedAddress`,
 * it is replaced first.
 */
export type LocateGpu = (failedAddress?: string) => Promise<string>;

/** Returns {@link Networks} that run in the GPU's process. A call that fails is tried once more, in a new process. */
export function remoteNetworks(locate: LocateGpu): Networks {
  let current: Promise<string> | undefined;
  const call = async <Result>(name: NetworkName, args: unknown[]): Promise<Result> => {
    const request = serialize(args);
    const address = await (current ??= locate());
    try {
      return await send<Result>(join(address, name), request);
    } catch (error) {
      if (error instanceof ValidationError) throw error;
      // After most CUDA errors, every later call of the same process fails too.
      const replacement = await locate(address);
      current = Promise.resolve(replacement);
      return await send<Result>(join(replacement, name), request);
    }
  };
  return {
    lpips: (...args) => call("lpips", args),
    detect: (...args) => call("detect", args),
    recognise: (...args) => call("recognise", args),
    embed: (...args) => call("embed", args),
  };
}

async function send<Result>(path: string, request: Buffer): Promise<Result> {
  let outcome: Settled<Result>;
  try {
    const socket = connect({ path, allowHalfOpen: true });
    socket.end(request);
    outcome = await readMessage(socket);
  } catch (cause) {
    throw new UievalError(`the GPU's process ended while it ran a network (${reasonOf(cause)})`, { cause });
  }
  return unwrap(outcome);
}

/** Answers the calls to one network. Calls that arrive while the GPU works wait in their sockets. */
export async function answerCalls(address: string, name: NetworkName, networks: Networks): Promise<Server> {
  const server = createServer({ allowHalfOpen: true }, async (socket) => {
    const outcome = await settle(async () => Reflect.apply(networks[name], networks, await readMessage(socket)));
    socket.end(serialize(outcome));
  });
  await once(server.listen(join(address, name)), "listening");
  return server;
}

/** Reads the one message that the other side sends before it ends its half of the connection. */
function readMessage<Message>(socket: Socket): Promise<Message> {
  const chunks: Buffer[] = [];
  return new Promise<void>((resolve, reject) => {
    socket.on("data", (chunk: Buffer) => chunks.push(chunk)).on("end", resolve).on("close", resolve).on(
      "error",
      reject,
    );
  }).then(() => deserialize(Buffer.concat(chunks.splice(0))));
}
