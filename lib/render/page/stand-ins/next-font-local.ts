import { type Font, type FontOptions, loadFont } from "./font.ts";

/** A reply holds no font file, so the file's name chooses the nearest of our fonts. */
export default function localFont(options: FontOptions & { src: string | { path: string }[] }): Font {
  const path = typeof options.src === "string" ? options.src : options.src[0].path;
  const name = path.slice(path.lastIndexOf("/") + 1).replace(/(VF)?[-.[].*/, "");
  return loadFont(name.replace(/([a-z])([A-Z])/g, "$1 $2"), options);
}
