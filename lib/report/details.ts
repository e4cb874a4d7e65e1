import type { FieldOptions } from "../stats/fields.ts";
import type { Item } from "../stats/kind.ts";
import type { Field } from "./fields.ts";
import { type Content, Markup, markup } from "./parts.ts";
import type { Pictures } from "./pictures.ts";

/** What the page's dialog shows of each item when its id is chosen, and the small pictures that stand for it. */
export class Details {
  readonly #entries = new Map<Item, { key: number; shared: number[]; thumbnails: Content[] }>();
  /** The key of each piece of HTML. */
  readonly #pieces = new Map<string, number>();

  /**
   * The dialog's viewer takes the `figures` out of `content`, whose `h4` starts with a name that tells them from another
   * item's. What is `shared`, such as a prompt, is stored once, and shown once under all the items that have it.
   */
  add(item: Item, content: Content, thumbnails: Content[], shared: Content[] = []): void {
    this.#entries.set(item, {
      key: this.#keyOf(markup`<article>${content}</article>`),
      shared: shared.filter(Boolean).map((one) => this.#keyOf(markup`<section>${one}</section>`)),
      thumbnails,
    });
  }

  thumbnails(item: Item): Content[] {
    return this.#entries.get(item)?.thumbnails ?? [];
  }

  /** An id as a button that opens the details of these items, side by side. */
  opener(id: string, items: readonly Item[]): Markup {
    const entries = [...new Set(items)].flatMap((item) => this.#entries.get(item) ?? []);
    const keys = [...entries.map(({ key }) => key), ...new Set(entries.flatMap(({ shared }) => shared))];
    return markup`<button class="id" data-open="${keys.join(" ")}" ${keys.length === 0 && "disabled"}>${id}</button>`;
  }

  /** The browser parses a piece only when it is opened. None can end its element, since the text in it is escaped. */
  templates(): Content {
    return [...this.#pieces].map(([html, key]) =>
      markup`<script type="text/html" id="detail${key}">${new Markup(html)}</script>`
    );
  }

  #keyOf({ html }: Markup): number {
    return this.#pieces.get(html) ?? this.#pieces.set(html, this.#pieces.size).size - 1;
  }
}

/** What the sections of one report share. It also holds the caller's other options, for the kinds that take them. */
export interface Shared extends FieldOptions {
  pictures: Pictures;
  details: Details;
  badPerMetric: number;
  seed?: number;
}

/** The same, for one run's section. */
export interface Context extends Shared {
  /** What its items can be told apart by, for its table. */
  itemFields: Field[];
  /** The block that breaks its figures down by those, and links to the table. */
  breakdown: Content;
  /** Under `--metrics`, the names of the measures to show, in their order. */
  measures?: string[];
}
