import { percentile } from "../base/numbers.ts";
import { clamp, type Raster } from "../image/raster.ts";
import { resizeBicubic, resizeBilinear } from "../image/resize-bytes.ts";
import type { NetImage, Networks } from "../nets/networks.ts";

const HEIGHT = 64;
const RETRY_BELOW = 0.1;
const LEVELS = Float32Array.from({ length: 256 }, (_, byte) => Math.fround(Math.fround(byte / 255) - 0.5) / 0.5);

/** A crop scaled so that its shorter side is 64, and the width to pad it to. */
interface Scaled {
  grey: Raster;
  paddedWidth: number;
}

/** Reads a line of text from each grey crop. A low-confidence, low-contrast crop is enhanced and read again. */
export async function recognise(crops: Raster[], networks: Networks): Promise<Reading[]> {
  const read = async (batch: Scaled[]) =>
    batch.length === 0 ? [] : (await networks.recognise(batch.map(toInput))).map(decodeCtc);
  const scaled = crops.map(scale);
  const readings = await read(scaled);
  const retries = scaled.flatMap(({ grey, paddedWidth }, index) => {
    const stretched = readings[index].confidence < RETRY_BELOW && stretchContrast(grey);
    return stretched ? [{ grey: stretched, paddedWidth, index }] : [];
  });
  for (const [i, second] of (await read(retries)).entries()) {
    const { index } = retries[i];
    if (second.confidence >= readings[index].confidence) readings[index] = second;
  }
  return readings;
}

function scale(crop: Raster): Scaled {
  const isTall = crop.width < crop.height;
  // Do not simplify this to height / width, which rounds differently.
  const ratio = isTall ? 1 / (crop.width / crop.height) : crop.width / crop.height;
  const long = Math.trunc(HEIGHT * ratio);
  const grey = resizeBilinear(crop, isTall ? { width: HEIGHT, height: long } : { width: long, height: HEIGHT });
  return { grey, paddedWidth: HEIGHT * Math.ceil(ratio) };
}

/** Builds the network's input. A tall crop is shrunk, not rotated, and the padding repeats the last column. */
function toInput({ grey, paddedWidth }: Scaled): NetImage {
  const { width, data: bytes } = grey.height === HEIGHT
    ? grey
    : resizeBicubic(grey, { width: Math.ceil(HEIGHT * HEIGHT / grey.height), height: HEIGHT });
  const data = new Float32Array(paddedWidth * HEIGHT);
  for (let y = 0; y < HEIGHT; y++) {
    for (let x = 0; x < paddedWidth; x++) data[y * paddedWidth + x] = LEVELS[bytes[y * width + Math.min(x, width - 1)]];
  }
  return { width: paddedWidth, height: HEIGHT, data };
}

/** Stretches a crop's contrast. Returns null if the contrast is already good. */
function stretchContrast(grey: Raster): Raster | null {
  const sorted = grey.data.slice().sort();
  const [low, high] = [0.1, 0.9].map((q) => percentile((rank) => sorted[rank], sorted.length, q));
  if ((high - low) / Math.max(10, high + low) >= 0.5) return null;
  const gain = 200 / Math.max(10, high - low);
  return { ...grey, data: grey.data.map((byte) => clamp((byte - low + 25) * gain, 0, 255)) };
}

export interface Reading {
  text: string;
  confidence: number;
}

/** The recogniser's classes. The first is CTC's blank. */
const CLASSES: readonly string[] = [
  "",
  ..."0123456789!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~ €ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
];

/** Decodes the logits by greedy CTC. As in EasyOCR, repeated steps count towards the confidence too. */
function decodeCtc(logits: Float32Array): Reading {
  let text = "";
  let product = 1, steps = 0, previous = 0;
  for (let start = 0; start < logits.length; start += CLASSES.length) {
    const step = logits.subarray(start, start + CLASSES.length);
    let top = 0;
    for (let i = 1; i < step.length; i++) if (step[i] > step[top]) top = i;
    if (top !== previous) text += CLASSES[top];
    previous = top;
    if (top === 0) continue;
    product /= step.reduce((sum, logit) => sum + Math.exp(logit - step[top]), 0);
    steps++;
  }
  return { text, confidence: steps === 0 ? 0 : product ** (2 / Math.sqrt(steps)) };
}
