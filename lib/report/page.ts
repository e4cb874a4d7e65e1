// The HTML document around the sections. `scripts/build-report-page.ts` bundles its script and styles from `client/`.
import { createHash } from "node:crypto";
import { VERSION } from "../base/version.ts";
import { REPORT_MARK } from "./defaults.ts";
import type { PageImage } from "./page-image.ts";
import client from "./page.generated.json" with { type: "json" };
import { type Content, json, Markup, markup } from "./parts.ts";

const ZOOM_BUTTONS = markup`<span class="joined zoom" role="group" aria-label="Zoom">
  <button data-zoom="-1" aria-label="Zoom out">−</button><button data-zoom="0">Fit</button>
  <button data-zoom="1" aria-label="Zoom in">+</button>
</span>`;

/** Turns the difference of two images into red, more opaque where it is greater. Compression noise stays invisible. */
const RED_FILTER = markup`<svg width="0" height="0" aria-hidden="true">
  <filter id="red" color-interpolation-filters="sRGB">
    <feColorMatrix values="0 0 0 0 .9  0 0 0 0 .05  0 0 0 0 .2  .33 .33 .33 0 -.01"/>
    <feComponentTransfer><feFuncA type="gamma" exponent=".7"/></feComponentTransfer>
  </filter>
</svg>`;

const DIALOG = markup`<dialog aria-labelledby="detail-title">
  <header>
    <h2 id="detail-title"></h2><output></output>
    <span class="joined">
      <button data-step="-1" aria-label="Previous">←</button><button data-step="1" aria-label="Next">→</button>
    </span>
    <button class="control" id="close" autofocus>Close</button>
  </header>
  <div class="viewer zoomable">
    <div class="tools">
      <span class="joined modes" role="group" aria-label="View">
        <button data-mode="side">Side by side</button><button data-mode="slider">Slider</button>
        <button data-mode="overlay">Overlay</button><button data-mode="difference">Difference</button>
      </span>
      <span class="pair"><select aria-label="First image"></select><select aria-label="Second image"></select></span>
      <input type="range" step="0.5" aria-label="How much of the first image shows" autocomplete="off">
      <small class="legend">The redder, the more they differ.</small>
      <label><input type="checkbox" checked autocomplete="off"> Stretch to the same shape</label>
      ${ZOOM_BUTTONS}
    </div>
    <p class="notices" role="status" hidden></p>
    <div class="panes"></div>
  </div>
  <div class="articles"></div>
  ${RED_FILTER}
</dialog>
<template id="figure"><figure>
  <div class="pane" tabindex="0"><div class="canvas"><div class="stack"></div></div></div><figcaption></figcaption>
</figure></template>
<template id="explanation">
  <div class="explanation zoomable"><div class="tools"><h5></h5>${ZOOM_BUTTONS}</div></div>
</template>`;

/** Returns the whole document. It contains no date, so the same runs always give the same bytes. */
export function htmlDocument(title: string, body: Content, templates: Content, images: PageImage[]): string {
  // The page may load nothing but the images that it links to, and may run no script but the bundled one.
  const imageSources = images.some(({ link }) => link) ? "data: 'self' file:" : "data:";
  const scriptHash = createHash("sha256").update(client.script).digest("base64");
  const policy = `default-src 'none'; img-src ${imageSources}; style-src 'unsafe-inline'; base-uri 'none'; ` +
    `script-src 'sha256-${scriptHash}'`;
  const embedded = images.filter(({ data }) => data).length;
  const reduced = images.filter(({ size }) => size).length;
  const onlyLinked = images.filter(({ link, data }) => link && !data).length;
  const footer = [
    `Made by uieval ${VERSION}.`,
    images.length > 0 && ` Images in this file: ${embedded}${reduced > 0 ? `, ${reduced} of them reduced` : ""}.`,
    onlyLinked > 0 && ` Another ${onlyLinked} are links, which break if this file is moved.`,
  ];
  return markup`<!doctype html>
    <html lang="en">
    <head>
      <meta charset="utf-8">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <meta http-equiv="Content-Security-Policy" content="${policy}">
      ${new Markup(REPORT_MARK)}
      <title>${title} · uieval report</title>
      <link rel="icon" href="data:,">
      <style>${new Markup(client.styles)}</style>
    </head>
    <body>
      <header>
        <div><p class="brand">uieval report</p><h1>${title}</h1></div>
        <button class="control" id="theme" aria-label="Switch light and dark" title="Switch light and dark"></button>
      </header>
      <noscript>Images, sorting and tabs need JavaScript.</noscript>
      <p class="notices" id="moved" hidden>Some images are links to files that could not be found.
        Open this report where it was written, or write it again with a higher <code>--embed</code>.</p>
      <main>${body}</main>
      <footer>${footer}</footer>
      ${DIALOG}
      ${templates}
      <script type="application/json" id="images">${json(images)}</script>
      <script>${new Markup(client.script)}</script>
    </body>
    </html>
  `.html;
}
