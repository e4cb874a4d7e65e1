interface Resizable<Self> {
  length: number;
  subarray(start: number, end: number): Self;
}

/**
 * Lends one array again and again, with whatever it held before. Each loan ends at the next, so it must not be kept
 * across an `await`. Fresh megabytes for every picture would cost more in page faults than drawing on them does.
 */
export function scratch<Data extends Resizable<Data>>(Kind: new (length: number) => Data): (length: number) => Data {
  let held = new Kind(0);
  return (length) => {
    if (held.length < length) held = new Kind(length);
    return held.subarray(0, length);
  };
}
