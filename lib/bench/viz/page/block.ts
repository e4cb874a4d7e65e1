import type { Canvas } from "../paint/canvas.ts";

/** A piece of a card, one column wide. It knows its height before it is drawn, so that the page can fit its content. */
export interface Block {
  height: number;
  draw(canvas: Canvas, left: number, top: number): void;
}

/** Blocks one below another. */
export function stack(blocks: Block[], gap: number): Block {
  return {
    height: blocks.reduce((sum, { height }) => sum + height, gap * Math.max(0, blocks.length - 1)),
    draw(canvas, left, top) {
      for (const block of blocks) {
        block.draw(canvas, left, top);
        top += block.height + gap;
      }
    },
  };
}
