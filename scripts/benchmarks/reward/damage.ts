/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
// The ways in which a ladder damages a widget or a page, each with its tier or its step in a chain.
import { Buffer } from "node:buffer";
import sharp, { type Sharp } from "sharp";
import { seededRandom } from "../../../lib/stats/math/random.ts";

/** 1: a person would overlook it. 2: the same design, plainly wrong. 3: not this design. */
export type Rank = { tier: 0 | 1 | 2 | 3 } | { chain: string; step: number };

type Edit = keyof ReturnType<typeof edits>;

export type Damage = Rank & {
  kind: string;
  edit?: [Edit, number];
  filter?: (image: Sharp, width: number, height: number) => Sharp | Promise<Sharp>;
};

/** Returns the edits by name. This function runs in the page, so it may use nothing from outside itself. */
function edits() {
  const root = document.querySelector<HTMLElement>(".widget") ?? document.body;
  const content = [...root.children] as HTMLElement[];
  const isShown = ({ width, height, top }: DOMRect) => width > 0 && height > 0 && top < innerHeight;
  const all = [...root.querySelectorAll<HTMLElement>("*")].filter((element) =>
    isShown(element.getBoundingClientRect())
  );
  const texts = all.flatMap((element) => [...element.childNodes]).filter((node): node is Text =>
    node instanceof Text && /\S/.test(node.data)
  );
  const leaves = all.filter((element) =>
    !element.ownerSVGElement &&
    (element instanceof SVGElement || element.children.length === 0 ||
      texts.some((text) => text.parentNode === element))
  );
  const restyle = (elements: HTMLElement[], css: (style: CSSStyleDeclaration, i: number) => string) =>
    elements.map((element, i) => css(getComputedStyle(element), i)).forEach((text, i) =>
      elements[i].style.cssText += `;${text}`
    );
  const owners = [...new Set(texts.map((text) => text.parentElement!))];
  const letters = [...new Set(texts.flatMap((text) => text.data.match(/[\p{L}\p{M}]/gu) ?? []))];
  const kindOf = (letter: string) => [/\p{Lu}/u, /\p{M}/u].findIndex((kind) => kind.test(letter));
  const another = (letter: string) => {
    const alike = letters.filter((other) => kindOf(other) === kindOf(letter) && other !== letter);
    return alike[Math.floor(Math.random() * alike.length)] ?? letter;
  };
  return {
    shift: (pixels: number) => restyle(content, () => `translate:${pixels}px ${pixels}px`),
    resize: (factor: number) =>
      restyle(
        owners,
        ({ fontSize, lineHeight }) => `font-size:${parseFloat(fontSize) * factor}px;line-height:${lineHeight}`,
      ),
    space: (pixels: number) => restyle(owners, () => `letter-spacing:${pixels}px`),
    font: () => restyle(owners, ({ fontFamily }) => `font-family:${/Roboto/.test(fontFamily) ? "Arimo" : "Roboto"}`),
    rewrite(share: number) {
      const wrong = texts.map(({ data }) =>
        data.replace(/[\p{L}\p{M}]/gu, another).replace(/\d/g, (digit) => `${(Number(digit) + 3) % 10}`)
      );
      texts.forEach((text, i) => i < share * texts.length && (text.data = wrong[i]));
    },
    remove: (share: number) => restyle(leaves, (_, i) => i < share * leaves.length ? "visibility:hidden" : ""),
    thin: () => restyle(leaves, (_, i) => i % 2 ? "visibility:hidden" : ""),
    fade: (opacity: number) => restyle(content, () => `opacity:${opacity}`),
    blur: (pixels: number) => restyle(content, () => `filter:blur(${pixels}px)`),
    inset: (share: number) => restyle(content, () => `scale:${1 - share}`),
    reverse() {
      let parent = root;
      const shown = () =>
        [...parent.children].filter((element) => isShown(element.getBoundingClientRect())) as HTMLElement[];
      while (shown().length === 1) [parent] = shown();
      parent.prepend(...shown().reverse());
    },
    recolour: () => restyle(owners, () => "color:#d946ef"),
    clutter() {
      const { width, height } = root.getBoundingClientRect();
      root.style.position = "relative";
      for (const text of texts) {
        const [left, top] = [width, Math.min(height, innerHeight)].map((side) => Math.random() * side);
        const css = `position:absolute;left:${left}px;top:${top}px;color:${
          getComputedStyle(text.parentElement!).color
        }`;
        root.append(
          Object.assign(document.createElement("div"), {
            textContent: text.data.replace(/[\p{L}\p{M}]/gu, another),
            style: css,
          }),
        );
      }
    },
  };
}

declare global {
  interface HTMLElement {
    ownerSVGElement?: Element;
  }
}

export function withEdit(html: string, [name, amount]: [Edit, number]): string {
  return `${html}<script>addEventListener("load", () => (${edits})().${name}(${amount}))</script>`;
}

const again = async (image: Sharp) => sharp(await image.toBuffer());

function noise(amplitude: number, keep: number): Damage["filter"] {
  return async (image, width, height) => {
    const random = seededRandom(1), pixels = await image.raw().toBuffer();
    const noisy = Uint8ClampedArray.from(
      pixels,
      (value) => keep * value + (1 - keep) * 128 + amplitude * (2 * random() - 1),
    );
    return sharp(Buffer.from(noisy.buffer), { raw: { width, height, channels: 3 } });
  };
}

const chain = (name: string, edit: Edit, amounts: number[]): Damage[] =>
  amounts.map((amount, i) => ({ kind: `${name}-${i + 1}`, chain: name, step: i + 1, edit: [edit, amount] }));

export const DAMAGES: Damage[] = [
  { kind: "identical", tier: 0 },
  { kind: "shift-2px", tier: 1, edit: ["shift", 2] },
  { kind: "text-3%-larger", tier: 1, edit: ["resize", 1.03] },
  { kind: "letter-spacing", tier: 1, edit: ["space", 0.15] },
  { kind: "tint", tier: 1, filter: (image) => image.linear([0.98, 0.98, 0.98], [5, 2, 0]) },
  { kind: "jpeg", tier: 1, filter: (image) => again(image.jpeg({ quality: 80 })) },
  { kind: "grain", tier: 1, filter: noise(4, 1) },
  { kind: "enlarged", tier: 1, filter: (image, width) => image.resize(Math.round(1.5 * width)) },
  { kind: "all-text-wrong", tier: 2, edit: ["rewrite", 1] },
  { kind: "half-missing", tier: 2, edit: ["thin", 0] },
  { kind: "reversed", tier: 2, edit: ["reverse", 0] },
  { kind: "inset", tier: 2, edit: ["inset", 0.16] },
  { kind: "text-40%-smaller", tier: 2, edit: ["resize", 0.6] },
  { kind: "text-colour-wrong", tier: 2, edit: ["recolour", 0] },
  { kind: "cluttered", tier: 2, edit: ["clutter", 0] },
  { kind: "inverted", tier: 2, filter: (image) => image.negate() },
  { kind: "white", tier: 3, filter: (image) => image.linear(0, 255) },
  { kind: "background-only", tier: 3, edit: ["fade", 0] },
  { kind: "blurred", tier: 3, filter: (image) => image.blur(7) },
  {
    kind: "mosaic",
    tier: 3,
    filter: async (image, width, height) =>
      (await again(image.resize(width >> 4))).resize(width, height, { kernel: "nearest", fit: "fill" }),
  },
  { kind: "noise", tier: 3, filter: noise(127, 0) },
  ...chain("shift", "shift", [3, 6, 12, 24, 48]),
  ...chain("words", "rewrite", [0.2, 0.45, 0.7]),
  ...chain("removed", "remove", [0.25, 0.5, 0.75]),
  ...chain("faded", "fade", [0.7, 0.4, 0.15, 0.03]),
  ...chain("blur", "blur", [1, 2, 4]),
  { kind: "another-font", chain: "font", step: 1, edit: ["font", 0] },
];
