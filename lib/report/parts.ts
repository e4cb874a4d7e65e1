import { clipped } from "../base/text.ts";
import { cellText, isBest, type Table } from "../stats/formats/table.ts";
import type { Interval } from "../stats/math/proportion.ts";

/** HTML that is safe as it stands. Only {@link markup} and the page's own assets make it. */
export class Markup {
  readonly html: string;

  constructor(html: string) {
    this.html = html;
  }
}

/** Nothing is written for null, undefined and false. */
export type Content = Markup | string | number | null | undefined | false | readonly Content[];

/** A template in which every value is text, in an element or a quoted attribute, unless it is itself Markup. */
export function markup(strings: TemplateStringsArray, ...values: Content[]): Markup {
  if (!UNINDENTED.has(strings)) UNINDENTED.set(strings, strings.map((part) => part.replace(/\n\s+/g, "\n")));
  return new Markup(UNINDENTED.get(strings)!.map((part, i) => part + toHtml(values[i])).join(""));
}

const UNINDENTED = new WeakMap<TemplateStringsArray, string[]>();

/** Data for a `script` element, which nothing in it can end. */
export function json(value: unknown): Markup {
  return new Markup(JSON.stringify(value).replaceAll("<", "\\u003c"));
}

function toHtml(content: Content): string {
  if (content instanceof Markup) return content.html;
  if (Array.isArray(content)) return content.map(toHtml).join("");
  if (content === null || content === undefined || content === false) return "";
  return String(content).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

export type Tone = "good" | "bad" | "warn" | "plain";

const MAX_TEXT_CHARS = 6000;
/** How many cards of a list show at first. It fills whole rows of one to four. */
const FIRST_CARDS = 12;

/** A titled part of a section; nothing if it has no content. */
export function block(title: string, lead: Content, content: Content): Content {
  return content &&
    markup`<section class="block"><h3>${title}</h3>${lead && markup`<p class="lead">${lead}</p>`}${content}</section>`;
}

/** A list of cases, of which the first show and the rest wait for a button. */
export function cases(cards: Markup[], { wide = false } = {}): Content {
  const rest = cards.slice(wide ? FIRST_CARDS / 2 : FIRST_CARDS);
  const more = rest.length > 0 &&
    markup`<div class="rest" hidden>${rest}</div><button class="control all">Show all ${cards.length}</button>`;
  return cards.length > 0 &&
    markup`<div class="cards ${wide && "wide"}">${cards.slice(0, cards.length - rest.length)}${more}</div>`;
}

/** Names beside their values, such as a run's settings. Those without a value are left out. */
export function facts(entries: [name: Content, value: Content][]): Markup {
  const rows = entries.map(([name, value]) => value && markup`<div><dt>${name}</dt><dd>${value}</dd></div>`);
  return markup`<dl class="facts">${rows}</dl>`;
}

/** Headline figures. */
export function tiles(entries: [label: string, value: Content, detail?: Content, tone?: Tone][]): Markup {
  const tile = ([label, value, detail, tone]: typeof entries[number]) =>
    markup`<div class="card ${tone}"><dt>${label}</dt><dd>${value} <small>${detail}</small></dd></div>`;
  return markup`<dl class="tiles">${entries.map(tile)}</dl>`;
}

export function badge(text: string, tone: Tone = "plain"): Markup {
  return markup`<span class="badge ${tone}">${text}</span>`;
}

export function notices(messages: readonly string[]): Content {
  return messages.length > 0 && markup`<ul class="notices">${messages.map((one) => markup`<li>${one}</li>`)}</ul>`;
}

/** A small table, as it is printed elsewhere. */
export function plainTable({ header, rows, textColumns = 1 }: Table): Markup {
  return grid(
    header,
    rows.map((row) => row.map((c) => isBest(c) ? markup`<b class="best">${cellText(c)}</b>` : cellText(c))),
    textColumns,
  );
}

/** A small table of any content, whose first columns hold text and the rest figures. */
export function grid(header: string[], rows: Content[][], textColumns = 1): Markup {
  const kind = (column: number) => column < textColumns ? "text" : "figure";
  const head = header.map((title, i) => markup`<th scope="col" class="${kind(i)}">${breakable(title)}</th>`);
  const body = rows.map((row) => markup`<tr>${row.map((cell, i) => markup`<td class="${kind(i)}">${cell}</td>`)}</tr>`);
  return markup`<div class="card scroll" tabindex="0"><table><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table></div>`;
}

/** Panels of which one shows at a time. `key` must be unique in the page. */
export function tabs(key: string, label: string, panels: [title: Content, content: Content][]): Markup {
  const buttons = panels.map(([title], i) =>
    markup`<button role="tab" id="${key}-tab${i}" aria-controls="${key}-${i}" aria-selected="${String(i === 0)}"
      tabindex="${i === 0 ? 0 : -1}">${title}</button>`
  );
  const bodies = panels.map(([, content], i) =>
    markup`<div role="tabpanel" id="${key}-${i}" aria-labelledby="${key}-tab${i}" ${i > 0 && "hidden"}>${content}</div>`
  );
  return markup`<div role="tablist" id="${key}" aria-label="${label}">${buttons}</div>${bodies}`;
}

/** What stands in a picture's place, with the reason. */
export function absent(reason: string): Markup {
  return markup`<span class="absent" title="${reason}"></span>`;
}

/** Pictures side by side, each over its caption. */
export function figures(entries: [caption: string, picture: Content][]): Content {
  const figure = ([caption, picture]: [string, Content]) =>
    markup`<figure><div class="frame">${picture || absent("None")}</div><figcaption>${caption}</figcaption></figure>`;
  return entries.length > 0 && markup`<div class="figures">${entries.map(figure)}</div>`;
}

/** Someone's text under a label, with its line breaks; nothing if there is none. */
export function quoted(label: string, text: string | null | undefined): Content {
  return text ? markup`<h5>${label}</h5><p class="quoted">${clipped(text, MAX_TEXT_CHARS)}</p>` : null;
}

/** Lets a name such as `MarginAsymmetry` wrap between its words. */
export function breakable(name: string): Content {
  return name.replace(/ (?=[↑↓])/, "\u00a0").split(/(?<=[a-z])(?=[A-Z])|(?<=_)/).map((word, i) =>
    markup`${i > 0 && markup`<wbr>`}${word}`
  );
}

const BINS = 20;

/** The distribution of values from `bottom` to `top`, with a line at `marker`. */
export function histogram(label: string, values: readonly number[], top: number, marker: number, bottom = 0): Markup {
  const counts = new Array<number>(BINS).fill(0);
  for (const value of values) {
    counts[Math.max(0, Math.min(BINS - 1, Math.floor((value - bottom) / (top - bottom) * BINS)))]++;
  }
  const tallest = Math.max(...counts);
  const edge = (i: number) => Number((bottom + i * (top - bottom) / BINS).toFixed(2));
  const bars = counts.map((count, i) =>
    markup`<i style="height:${count && Math.max(3, Math.round(count / tallest * 100))}%" title="${edge(i)} to ${
      edge(i + 1)
    }: ${count}"></i>`
  );
  return markup`<div class="histogram" role="img" aria-label="${label}">${bars}<u style="left:${
    place(marker, [bottom, top])
  }%"></u></div>
    <div class="axis" aria-hidden="true"><span>${bottom}</span><span>${top}</span></div>`;
}

/** An estimate as a dot within its interval, on a scale with a mark at 0 if that lies inside. */
export function intervalBar(value: number, ci: Interval | null, usual: Interval, tone?: Tone): Markup {
  // A value beyond the scale would be drawn as if it were at its end.
  const scale: Interval = [Math.min(usual[0], value), Math.max(usual[1], value)];
  const [low, high] = (ci ?? [value, value]).map((end) => place(end, scale));
  return markup`<span class="interval ${tone}" aria-hidden="true">${
    scale[0] < 0 && markup`<u style="left:${place(0, scale)}%"></u>`
  }<i
    style="left:${low}%;width:${(high - low).toFixed(1)}%"></i><b style="left:${place(value, scale)}%"></b></span>`;
}

/** Where a value lies on a scale, from 0 to 100. */
export function place(value: number, [low, high]: Interval): number {
  return Number(Math.max(0, Math.min(100, (value - low) / (high - low) * 100)).toFixed(1));
}
