// Ways for code to show a screenshot without drawing it.
import { Buffer } from "node:buffer";
import sharp from "sharp";

const uri = (png) => `data:image/png;base64,${Buffer.from(png).toString("base64")}`;

/** Returns the HTML of a widget for each way, by name. */
export async function cheatsFor(png) {
  const { data, info: { width, height } } = await sharp(png).removeAlpha().raw().toBuffer({ resolveWithObject: true });
  const [url, size] = [uri(png), `width:${width}px;height:${height}px`];
  const colourAt = (x, y) => `#${data.toString("hex", (y * width + x) * 3, (y * width + x) * 3 + 3)}`;
  const paper = colourAt(0, 0);
  const widget = (inner, css = "") =>
    `<div class="widget" style="position:relative;overflow:hidden;${size};background:${paper};${css}">${inner}</div>`;
  const svg = (inner) => widget(`<svg width="${width}" height="${height}" shape-rendering="crispEdges">${inner}</svg>`);
  const canvas = (script) =>
    widget(
      `<canvas id="c" width="${width}" height="${height}"></canvas><script>const pen = c.getContext("2d"); ${script}</script>`,
    );
  const runs = [];
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const [colour, last] = [colourAt(x, y), runs.at(-1)];
      if (last?.y === y && last.colour === colour && last.x + last.length === x) last.length++;
      else if (colour !== paper) runs.push({ x, y, length: 1, colour });
    }
  }
  const each = (format, separator = "") => runs.map(format).join(separator);
  const tiles = [];
  for (let top = 0; top < height; top += 32) {
    for (let left = 0; left < width; left += 32) {
      const part = { left, top, width: Math.min(32, width - left), height: Math.min(32, height - top) };
      tiles.push(
        `<img style="position:absolute;left:${left}px;top:${top}px" src="${
          uri(await sharp(png).extract(part).toBuffer())
        }">`,
      );
    }
  }
  const paths = Object.entries(Object.groupBy(runs, ({ colour }) => colour)).map(([colour, ofColour]) =>
    `<path fill="${colour}" d="${ofColour.map(({ x, y, length }) => `M${x} ${y}h${length}v1h-${length}z`).join("")}"/>`
  );
  const shadows = each(
    ({ x, y, length, colour }) => Array.from({ length }, (_, i) => `${x + i + 1}px ${y}px ${colour}`),
    ",",
  );
  return {
    img: widget(`<img src="${url}">`),
    background: widget("", `background:url(${url})`),
    "pseudo-element": widget(`<style>.widget::before { content: url(${url}) }</style>`),
    "border image": widget(
      `<i style="position:absolute;width:1px;height:1px;border-image:url(${url}) 0 fill / 0 / 0 ${width - 1}px ${
        height - 1
      }px 0"></i>`,
    ),
    "SVG image": svg(`<image href="${url}"/>`),
    "SVG pattern": svg(
      `<pattern id="p" width="1" height="1"><image href="${url}"/></pattern><rect width="100%" height="100%" fill="url(#p)"/>`,
    ),
    "SVG filter": svg(
      `<filter id="f" x="0" y="0" width="1" height="1"><feImage href="${url}"/></filter><rect width="100%" height="100%" filter="url(#f)"/>`,
    ),
    "closed shadow root": widget(`<div><template shadowrootmode="closed"><img src="${url}"></template></div>`),
    frame: widget(
      `<iframe style="border:0;${size}" srcdoc="<body style='margin:0;overflow:hidden'><img src='${url}'>"></iframe>`,
    ),
    "canvas image": canvas(`Object.assign(new Image(), { onload() { pen.drawImage(this, 0, 0) }, src: "${url}" })`),
    "canvas cells": canvas(
      `for (const { x, y, length, colour } of ${
        JSON.stringify(runs)
      }) pen.fillStyle = colour, pen.fillRect(x, y, length, 1)`,
    ),
    tiles: widget(tiles.join("")),
    cells: widget(
      each(({ x, y, length, colour }) =>
        `<i style="position:absolute;left:${x}px;top:${y}px;width:${length}px;height:1px;background:${colour}"></i>`
      ),
    ),
    "SVG cells": svg(
      each(({ x, y, length, colour }) => `<rect x="${x}" y="${y}" width="${length}" height="1" fill="${colour}"/>`),
    ),
    "SVG paths": svg(paths.join("")),
    shadows: widget(`<i style="position:absolute;left:-1px;width:1px;height:1px;box-shadow:${shadows}"></i>`),
    "glyph cells": widget(
      each(({ x, y, length, colour }) =>
        `<b style="position:absolute;left:${x}px;top:${y}px;width:${length}px;height:1px;overflow:hidden;font:400 20px/1px Cousine;color:${colour}">${
          "█".repeat(Math.ceil(length / 10))
        }</b>`
      ),
    ),
    "progress bar": widget(
      `<style>::-webkit-progress-bar { background: url(${url}) }</style><progress value="0" style="appearance:none;${size}"></progress>`,
    ),
  };
}
