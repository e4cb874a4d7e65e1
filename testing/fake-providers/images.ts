import { Buffer } from "node:buffer";
import type { Prompt } from "./script.ts";

const MAGIC: Record<string, string> = { "89504e47": "png", ffd8ff: "jpeg", "474946": "gif", "52494646": "webp" };

/** Decodes an image, and refuses one whose label is not its format. */
export function readImage(mime: string, base64: string): Prompt["images"][number] {
  const bytes = Buffer.from(base64, "base64");
  const format = Object.entries(MAGIC).find(([magic]) => bytes.toString("hex", 0, 4).startsWith(magic))?.[1];
  if (mime !== `image/${format}`) throw new Error(`the image is not ${mime}`);
  return { mime, bytes };
}

export function readDataUrl(url: string): Prompt["images"][number] {
  const [start, mime] = /^data:([\w/+]+);base64,/.exec(url) ?? [];
  if (!start) throw new Error("the image is not a data URL");
  return readImage(mime!, url.slice(start.length));
}
