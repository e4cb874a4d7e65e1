import { createHash } from "node:crypto";
import { withFile } from "./byte-source.ts";
import { readCheckpoint } from "./read-checkpoint.ts";

/** What torchvision calls its copy of VGG16. */
export const TORCHVISION_FILE = "vgg16-397923af.pth";
/** What the names of the convolutions start with. The classifier, nine tenths of a whole file, is never read. */
export const FEATURES = "features.";

const CONVOLUTIONS = [0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28];
const TENSORS_SHA256 = "40acdda7c6b05249f81637b2571671ce938507c5f986db17af374cf62a2f42a6";

/** Whether a checkpoint of any form holds the published convolutions, judged by their values alone. */
export function holdsVgg16(path: string): boolean {
  try {
    const tensors = withFile(path, (source) => readCheckpoint(source, FEATURES));
    const hash = createHash("sha256");
    for (const name of CONVOLUTIONS.flatMap((n) => [`${FEATURES}${n}.weight`, `${FEATURES}${n}.bias`])) {
      hash.update(tensors.get(name)?.data ?? "");
    }
    return hash.digest("hex") === TENSORS_SHA256;
  } catch {
    return false;
  }
}
