import type { Networks } from "../../nets/networks.ts";
import type { NetworkCall } from "./protocol.ts";

export type CallNetwork = (request: NetworkCall) => Promise<unknown>;

/** {@link Networks} that live in another process, which `call` reaches. */
export function remoteNetworks(call: CallNetwork): Networks {
  const forward = <Result>(request: NetworkCall) => call(request) as Promise<Result>;
  return {
    lpips: (...args) => forward({ method: "lpips", args }),
    detect: (...args) => forward({ method: "detect", args }),
    recognise: (...args) => forward({ method: "recognise", args }),
  };
}

/** The other end of {@link remoteNetworks}. */
export function serveNetworks(networks: Networks): CallNetwork {
  return ({ method, args }) => Reflect.apply(networks[method], networks, args);
}
