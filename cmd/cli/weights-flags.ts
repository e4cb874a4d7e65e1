import { Option } from "commander";

/** The flags of every command that needs a network's weights. They can be passed to `findWeights` as they are. */
export interface WeightsFlags {
  weights?: string;
  offline?: boolean;
}

export function weightsOption(): Option {
  return new Option("--weights <dir>", "a folder of network weights, to look in first").env("UIEVAL_WEIGHTS");
}

export function offlineOption(): Option {
  // The library reads the variable. Commander's own `env` would take UIEVAL_OFFLINE=0 for yes.
  return new Option("--offline", "never touch the network (env: UIEVAL_OFFLINE=1)");
}
