import type { Item } from "../stats/kind.ts";
import { type Content, Markup, markup } from "./parts.ts";

export interface ItemDetails {
  /** Tells this item apart from others with the same id, such as `baseline, candidate 2`. */
  name: string;
  badges?: Content;
  /** The dialog moves the `figures` in this content into its image viewer. */
  content: Content;
  /** The small images that represent the item in tables. */
  thumbnails: Markup[];
  /** Content that several items may have in common, such as a prompt. The dialog shows each piece once. */
  shared?: Content[];
}

/** Collects what the dialog shows about each item. Identical pieces of HTML are stored once, under a numeric key. */
export class Details {
  readonly #entries = new Map<Item, { key: number; sharedKeys: number[]; thumbnails: Markup[] }>();
  readonly #keysByHtml = new Map<string, number>();

  add(item: Item, { name, badges, content, thumbnails, shared = [] }: ItemDetails): void {
    const key = this.#store(markup`<article><h4><span>${name}</span> ${badges}</h4>${content}</article>`);
    const sharedKeys = shared.filter(Boolean).map((piece) => this.#store(markup`<section>${piece}</section>`));
    this.#entries.set(item, { key, sharedKeys, thumbnails });
  }

  thumbnails(item: Item): Markup[] {
    return this.#entries.get(item)?.thumbnails ?? [];
  }

  /** Returns a button, labelled `id`, that opens the details of `items` side by side, below `intro` if that is given. */
  opener(id: string, items: readonly Item[], intro?: Content): Markup {
    const entries = [...new Set(items)].flatMap((item) => this.#entries.get(item) ?? []);
    const keys = [...entries.map(({ key }) => key), ...new Set(entries.flatMap(({ sharedKeys }) => sharedKeys))];
    if (intro) keys.unshift(this.#store(markup`<section>${intro}</section>`));
    return markup`<button class="id" data-open="${keys.join(" ")}" ${keys.length === 0 && "disabled"}>${id}</button>`;
  }

  /** Returns every piece in a `script` element, so that the browser does not parse it until it is needed. */
  templates(): Content {
    return [...this.#keysByHtml].map(([html, key]) =>
      markup`<script type="text/html" id="detail${key}">${new Markup(html)}</script>`
    );
  }

  #store({ html }: Markup): number {
    if (!this.#keysByHtml.has(html)) this.#keysByHtml.set(html, this.#keysByHtml.size);
    return this.#keysByHtml.get(html)!;
  }
}
