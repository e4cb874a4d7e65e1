import { lazy } from "../../base/lazy.ts";
import type { Backend } from "../layers.ts";
import type { Multiply } from "./multiply.ts";
import { cpuLayers } from "./layers.ts";
import { createMachine } from "./machine.ts";
import { runPipeline } from "./pipeline.ts";
import { Step } from "./step.ts";

/**
 * Runs networks on the CPU with far less arithmetic than a plain graph. Pixels with identical receptive fields, as most
 * in a UI have, are computed once, and 3x3 convolutions use Winograd's algorithm. ONNX Runtime does the matrix
 * products, and WebAssembly SIMD does everything else. Calls must not overlap.
 */
export function cpuBackend(multiply: Multiply): Backend {
  const machine = lazy(() => createMachine(multiply));
  return (network) => {
    const added: Step[] = [];
    const apply = network(cpuLayers(machine(), (operation) => added.push(new Step(operation))));
    return (images) => runPipeline(machine(), images, (inputs) => ({ outputs: apply(inputs), steps: added.splice(0) }));
  };
}
