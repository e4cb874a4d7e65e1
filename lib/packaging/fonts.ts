import { Buffer } from "node:buffer";
import { join } from "node:path";
import { sha256 } from "../base/sha256.ts";
import { setNativeEnv } from "./native-env.ts";
import { shippedDir } from "./shipped-dir.ts";
import { unpack } from "./unpack.ts";

/**
 * Makes the shipped DejaVu faces the only fonts that sharp draws text with, so that pictures are the same on every
 * machine. Call it before the first text is drawn.
 */
export async function useShippedFonts(): Promise<void> {
  const xml = (path: string) => path.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  const cache = folderWith(".keep", "");
  const config = `<fontconfig><dir>${xml(shippedDir("fonts"))}</dir><cachedir>${xml(cache)}</cachedir></fontconfig>\n`;
  await setNativeEnv("FONTCONFIG_FILE", join(folderWith("fonts.conf", config), "fonts.conf"));
}

function folderWith(path: string, text: string): string {
  const bytes = Buffer.from(text);
  return unpack(`fontconfig-${sha256(bytes).slice(0, 16)}`, [{ path, size: bytes.length, read: () => bytes }]);
}
