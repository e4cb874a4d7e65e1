/// <reference types="bun" />
// Builds dist/web: the scripts, libraries and fonts that pages are rendered with. All are gzipped except the fonts,
// which the browser reads from disk. `index.json` lists the modules, and has a hash of all that affects a render.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { sha256 } from "../lib/base/sha256.ts";
import { cdnFiles } from "./web/cdn-files.ts";
import { checkScripts } from "./web/check-scripts.ts";
import { fontFiles } from "./web/fonts.ts";
import { iconSets } from "./web/icons.ts";
import { libraries } from "./web/modules.ts";
import { ownScripts } from "./web/own-scripts.ts";
import { shadcnTheme } from "./web/shadcn-theme.ts";

const OUT = "dist/web";

const { files: moduleFiles, index } = await libraries();
const packed = { ...await ownScripts(), ...moduleFiles, ...await iconSets(), ...cdnFiles(), ...shadcnTheme() };
const fonts = fontFiles();
// These change no render, so they are not in the hash.
const unhashed = await checkScripts();

function writeOutput(path: string, data: string | Uint8Array): void {
  mkdirSync(dirname(join(OUT, path)), { recursive: true });
  writeFileSync(join(OUT, path), data);
}

rmSync(OUT, { recursive: true, force: true });
for (const [path, data] of Object.entries({ ...packed, ...unhashed })) writeOutput(`${path}.gz`, gzipSync(data));
for (const [path, data] of Object.entries(fonts)) writeOutput(path, data);
const hashes = Object.entries({ ...packed, ...fonts }).map(([path, data]) => `${path} ${sha256(data)}`).sort();
hashes.push(JSON.stringify(index));
const files = Object.keys({ ...packed, ...unhashed });
writeOutput("index.json", JSON.stringify({ hash: sha256(hashes.join()).slice(0, 12), files, ...index }));
