import { type Font, type FontOptions, loadFont } from "./font.ts";

/** A reply contains no font files, so this picks the closest shipped font from the file's name. */
export default function localFont(options: FontOptions & { src: string | { path: string }[] }): Font {
  const path = typeof options.src === "string" ? options.src : options.src[0].path;
  const name = path.slice(path.lastIndexOf("/") + 1).replace(/(VF)?[-.[].*/, "");
  return loadFont(name.replace(/([a-z])([A-Z])/g, "$1 $2"), options);
}
