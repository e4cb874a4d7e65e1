export interface Reading {
  text: string;
  confidence: number;
}

/** The recogniser's classes. The first is CTC's blank. */
export const CLASSES: readonly string[] = [
  "",
  ..."0123456789!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~ €ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
];

/** Greedy CTC decoding of each step's logits, with EasyOCR's confidence, in which repeated steps count too. */
export function decodeCtc(logits: Float32Array): Reading {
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
