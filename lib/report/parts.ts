// The HTML template that escapes text, and the small components that every section is built from.
import { truncate } from "../base/text.ts";
import { cellText, isBest, isSignificant, type Table, type TableCell } from "../stats/formats/table.ts";

/** HTML that is safe to insert into the page. Build it with {@link markup}, which escapes text. */
export class Markup {
  readonly html: string;

  constructor(html: string) {
    this.html = html;
  }
}

/** Anything that can go into a template. Null, undefined and false produce no output. */
export type Content = Markup | string | number | null | undefined | false | readonly Content[];
export type Tone = "good" | "bad" | "warn" | "plain";
export type Tile = [label: string, value: Content, detail?: Content, tone?: Tone];
export type Tab = [title: Content, content: Content];

const MAX_QUOTE_CHARS = 6000;
/** The limits on one listing of code, and on all the listings of a run, which keeps a large report quick to open. */
const LISTING_CHARS = { min: 3000, max: 100_000, total: 6e6 };
/** How many cards a list shows at first. Twelve fill whole rows of one, two, three or four. */
const FIRST_CARDS = 12;

const unindentedTemplates = new WeakMap<TemplateStringsArray, string[]>();

/** A template tag that escapes every value except Markup. Values may go in an element or in a quoted attribute. */
export function markup(strings: TemplateStringsArray, ...values: Content[]): Markup {
  const parts = unindentedTemplates.get(strings) ?? strings.map((part) => part.replace(/\n\s+/g, "\n"));
  unindentedTemplates.set(strings, parts);
  return new Markup(parts.map((part, i) => part + toHtml(values[i])).join(""));
}

function toHtml(content: Content): string {
  if (content instanceof Markup) return content.html;
  if (Array.isArray(content)) return content.map(toHtml).join("");
  if (content === null || content === undefined || content === false) return "";
  return String(content).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

/** Serialises data for a `script` element, with `<` escaped so that no string in it can close the element. */
export function json(value: unknown): Markup {
  return new Markup(JSON.stringify(value).replaceAll("<", "\\u003c"));
}

/** Returns a titled part of a section, or nothing if there is no content. */
export function block(title: string, lead: Content, content: Content): Content {
  const intro = lead && markup`<p class="lead">${lead}</p>`;
  return content && markup`<section class="block"><h3>${title}</h3>${intro}${content}</section>`;
}

/** Shows the first `count` elements, and hides the rest behind a button. */
export function folded(elements: Markup[], count: number, label: string): Content {
  if (elements.length <= count) return elements;
  return markup`${elements.slice(0, count)}<div class="rest" hidden>${elements.slice(count)}</div>
    <button class="control unfold">${label}</button>`;
}

/** Returns a card for one item. If `metric` is given, the item's dialog opens on that metric's picture. */
export function caseCard(title: Content, headline: Content, body: Content, metric?: string): Markup {
  return markup`<div class="card case"${metric && markup` data-metric="${metric}"`}>
    <header><span>${title}</span><strong>${headline}</strong></header>${body}</div>`;
}

export function cardList(cards: Markup[], { wide = false } = {}): Content {
  const content = folded(cards, wide ? FIRST_CARDS / 2 : FIRST_CARDS, `Show all ${cards.length}`);
  return cards.length > 0 && markup`<div class="cards ${wide && "wide"}">${content}</div>`;
}

/** Lists names beside their values, such as a run's settings. */
export function facts(entries: [name: string, value: string][]): Content {
  const rows = entries.filter(([, value]) => value)
    .map(([name, value]) => markup`<div><dt>${name}</dt><dd>${value}</dd></div>`);
  return rows.length > 0 && markup`<dl class="facts">${rows}</dl>`;
}

/** Returns a row of headline figures. */
export function tiles(entries: (Tile | undefined)[]): Markup {
  const cards = entries.filter((entry) => entry !== undefined).map(([label, value, detail, tone]) =>
    markup`<div class="card ${tone}"><dt>${label}</dt><dd>${value} <small>${detail}</small></dd></div>`
  );
  return markup`<dl class="tiles">${cards}</dl>`;
}

export function badge(text: string, tone: Tone = "plain"): Markup {
  return markup`<span class="badge ${tone}">${text}</span>`;
}

/** Returns a paragraph of secondary text. */
export function note(content: Content): Content {
  return content && markup`<p class="prose">${content}</p>`;
}

/** Returns a highlighted list of warnings. */
export function notices(messages: readonly string[]): Content {
  return messages.length > 0 && markup`<ul class="notices">${messages.map((text) => markup`<li>${text}</li>`)}</ul>`;
}

/** Shows a table that `stats` also prints, with each column's best figure in bold, and a star for a significant difference. */
export function statsTable({ header, rows, textColumns }: Table): Markup {
  const format = (cell: TableCell) => {
    const text = isBest(cell) ? markup`<b class="best">${cellText(cell)}</b>` : cellText(cell);
    return [text, isSignificant(cell) && markup`<span class="star">*</span>`];
  };
  return grid(header, rows.map((row) => row.map(format)), textColumns);
}

/** Returns a static table. Its first `textColumns` columns align left, and the others hold figures. */
export function grid(header: string[], rows: Content[][], textColumns = 1): Markup {
  const kind = (column: number) => column < textColumns ? "text" : "figure";
  const head = header.map((title, i) => markup`<th scope="col" class="${kind(i)}">${breakable(title)}</th>`);
  const body = rows.map((row) => markup`<tr>${row.map((cell, i) => markup`<td class="${kind(i)}">${cell}</td>`)}</tr>`);
  return markup`<div class="card scroll" tabindex="0">
    <table><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table></div>`;
}

/** Returns panels of which one shows at a time. `key` must be unique in the page. */
export function tabs(key: string, label: string, panels: Tab[]): Content {
  const buttons = panels.map(([title], i) =>
    markup`<button role="tab" id="${key}-tab${i}" aria-controls="${key}-${i}">${title}</button>`
  );
  const bodies = panels.map(([, content], i) =>
    markup`<div role="tabpanel" id="${key}-${i}" aria-labelledby="${key}-tab${i}" ${i > 0 && "hidden"}>${content}</div>`
  );
  return panels.length > 0 && markup`<div role="tablist" id="${key}" aria-label="${label}">${buttons}</div>${bodies}`;
}

/** Like {@link tabs}, but a single panel is shown without its title. */
export function tabsIfSeveral(key: string, label: string, panels: Tab[]): Content {
  return panels.length === 1 ? panels[0][1] : tabs(key, label, panels);
}

/** Returns a placeholder that says why an image is not shown. */
export function absent(reason: string): Markup {
  return markup`<span class="absent" title="${reason}"></span>`;
}

/** Shows images side by side, each above its caption. */
export function figures(entries: [caption: string, image: Markup][]): Content {
  const captioned = entries.map(([caption, image]) =>
    markup`<figure><div class="frame">${image}</div><figcaption>${caption}</figcaption></figure>`
  );
  return entries.length > 0 && markup`<div class="figures">${captioned}</div>`;
}

/** Shows a user's or a model's text under a label. A table's filter searches this text too. */
export function quoted(label: string, text: string | null | undefined): Content {
  return text ? markup`<h5>${label}</h5><p class="quoted">${truncate(text, MAX_QUOTE_CHARS)}</p>` : null;
}

/** Returns how many characters a listing may have, when `count` listings share a run's allowance. */
export function listingLimit(count: number): number {
  return Math.floor(Math.max(LISTING_CHARS.min, Math.min(LISTING_CHARS.max, LISTING_CHARS.total / count)));
}

/** Shows code with line numbers. A text over `maxChars` loses its middle, because errors are often at the end. */
export function listing(label: string, text: string, maxChars: number): Markup {
  // The HTML parser drops the first line break in a `pre`, so one is added to protect the text's first line.
  const lines = (part: string, skippedLines: number) =>
    markup`<pre class="quoted code" tabindex="0" style="counter-reset:line ${skippedLines}">\n${part}</pre>`;
  if (text.length <= maxChars) return markup`<h5>${label}</h5>${lines(text, 0)}`;
  const half = Math.floor(maxChars / 2);
  const skippedLines = text.slice(0, -half).split("\n").length - 1;
  const gap = note(`${text.length - 2 * half} of ${text.length} characters are left out here.`);
  return markup`<h5>${label}</h5>${lines(text.slice(0, half), 0)}${gap}${lines(text.slice(-half), skippedLines)}`;
}

/** Lets a name such as `MarginAsymmetry` wrap between its words, but not before its arrow. */
export function breakable(name: string): Content {
  const words = name.replace(/ (?=[↑↓])/, "\u00a0").split(/(?<=[a-z])(?=[A-Z])|(?<=_)/);
  return words.map((word, i) => i > 0 ? markup`<wbr>${word}` : word);
}
