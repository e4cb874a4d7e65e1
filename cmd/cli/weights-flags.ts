import process from "node:process";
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
  const option = new Option("--offline", "never touch the network (env: UIEVAL_OFFLINE=1)");
  // Commander's own `env` would take UIEVAL_OFFLINE=0 for yes.
  return /^(1|true|yes)$/i.test(process.env.UIEVAL_OFFLINE ?? "") ? option.default(true) : option;
}
