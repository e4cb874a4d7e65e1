import { type FontOptions, loadFont } from "./font.ts";

declare const module: { exports: unknown };

// Every family is an export, such as `Open_Sans`.
module.exports = new Proxy({}, {
  has: () => true,
  get: (_, name) =>
    name === "__esModule" || ((options: FontOptions) => loadFont(String(name).replaceAll("_", " "), options)),
});
