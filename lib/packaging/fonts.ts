import { Buffer } from "node:buffer";
import { sha256 } from "../base/sha256.ts";
import { setNativeEnv } from "./native-env.ts";
import { shippedDir } from "./shipped-dir.ts";
import { unpack } from "./unpack.ts";

/**
 * Makes the shipped DejaVu faces the only fonts that sharp draws text with, so that pictures are the same on every
 * machine. Call it before the first text is drawn.
 */
export async function useShippedFonts(): Promise<void> {
  const dir = shippedDir("fonts").replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  const config = Buffer.from(
    `<fontconfig><dir>${dir}</dir><cachedir prefix="relative">cache</cachedir></fontconfig>\n`,
  );
  const file = { path: "fonts.conf", size: config.length, read: () => config };
  await setNativeEnv("FONTCONFIG_FILE", `${unpack(`fontconfig-${sha256(config).slice(0, 16)}`, [file])}/${file.path}`);
}
