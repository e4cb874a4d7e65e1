import { lazy } from "../../base/lazy.ts";
import type { Backend } from "../layers.ts";
import type { NetImage } from "../networks.ts";
import type { Multiply } from "../onnx/multiply.ts";
import { cpuLayers } from "./layers.ts";
import { createMachine } from "./machine.ts";
import { runPipeline } from "./pipeline.ts";
import { runSideBySide } from "./side-by-side.ts";
import { Step } from "./step.ts";

/**
 * Runs networks with far less arithmetic than their plain graphs need. Pixels whose receptive fields are equal, as most
 * in a UI are, are computed once, and 3x3 convolutions use Winograd's algorithm. ONNX Runtime does the matrix products,
 * and WebAssembly SIMD what lies between them. Calls must not overlap.
 */
export function cpuBackend(multiply: Multiply): Backend {
  const machine = lazy(() => createMachine(multiply));
  return (network) => {
    const added: Step[] = [];
    const apply = network(cpuLayers(machine(), (operation) => added.push(new Step(operation))));
    const run = (images: NetImage[]) =>
      runPipeline(machine(), images, (inputs) => ({ outputs: apply(inputs), steps: added.splice(0) }));
    return { run, runEach: (images) => runSideBySide(images, async (wide) => (await run([wide]))[0]) };
  };
}
