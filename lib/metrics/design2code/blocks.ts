import type { Rect, Size } from "../../image/raster.ts";

export type Rgb = [number, number, number];

/** A piece of a page's text. */
export interface Block {
  /** The text, in lower case. */
  text: string;
  /** The bounding box, as fractions of the page's size. */
  box: [x: number, y: number, width: number, height: number];
  colour: Rgb;
}

/** Accumulates the bounding box and the mean colour of a text's pixels. */
export class Ink implements Rect {
  left = Infinity;
  top = Infinity;
  right = 0;
  bottom = 0;
  count = 0;
  readonly sums: Rgb = [0, 0, 0];

  addPosition(x: number, y: number): void {
    if (x < this.left) this.left = x;
    if (y < this.top) this.top = y;
    if (x >= this.right) this.right = x + 1;
    if (y >= this.bottom) this.bottom = y + 1;
  }

  /** Adds the pixel at offset `at` of the RGB data to the mean colour. */
  addColour(data: Uint8Array, at: number): void {
    this.count++;
    for (let c = 0; c < 3; c++) this.sums[c] += data[at + c];
  }

  join(other: Ink): void {
    this.addPosition(other.left, other.top);
    this.addPosition(other.right - 1, other.bottom - 1);
    this.count += other.count;
    for (let c = 0; c < 3; c++) this.sums[c] += other.sums[c];
  }

  get colour(): Rgb {
    return this.sums.map((sum) => Math.trunc(sum / this.count)) as Rgb;
  }

  toBlock(text: string, { width, height }: Size): Block {
    const { left, top, right, bottom, colour } = this;
    return {
      text: text.toLowerCase(),
      box: [left / width, top / height, (right - left) / width, (bottom - top) / height],
      colour,
    };
  }
}

/** Joins the blocks that have identical boxes. */
export function joinBlocksByBox(blocks: readonly Block[]): Block[] {
  const byBox = new Map<string, Block>();
  for (const block of blocks) {
    const key = block.box.join();
    const first = byBox.get(key);
    const colour = first?.colour.map((value, c) => (value + block.colour[c]) / 2) as Rgb;
    byBox.set(key, first ? { ...first, text: `${first.text} ${block.text}`, colour } : block);
  }
  return [...byBox.values()];
}

export function mergeBlocks(a: Block, b: Block): Block {
  const [x, y] = [0, 1].map((axis) => Math.min(a.box[axis], b.box[axis]));
  const [right, bottom] = [0, 1].map((axis) => Math.max(a.box[axis] + a.box[axis + 2], b.box[axis] + b.box[axis + 2]));
  const colour = a.colour.map((value, c) => Math.floor((value + b.colour[c]) / 2)) as Rgb;
  return { text: `${a.text} ${b.text}`, box: [x, y, right - x, bottom - y], colour };
}

/** Converts a block's box to pixels, truncating as the reference does for its masks. */
export function blockRect({ box }: Block, { width, height }: Size): Rect {
  const [left, top, across, down] = box.map((share, i) => Math.trunc(share * (i % 2 ? height : width)));
  return { left, top, right: left + across, bottom: top + down };
}
