import type { Item } from "../kind.ts";
import { type Content, type Markup, markup } from "./parts.ts";
import type { Pictures } from "./pictures.ts";

/** What the page's dialog shows of each item when its id is chosen, and the small pictures that stand for it. */
export class Details {
  readonly #entries = new Map<Item, { key: number; content: Content; thumbnails: Content[] }>();

  add(item: Item, content: Content, thumbnails: Content[]): void {
    this.#entries.set(item, { key: this.#entries.get(item)?.key ?? this.#entries.size, content, thumbnails });
  }

  thumbnails(item: Item): Content[] {
    return this.#entries.get(item)?.thumbnails ?? [];
  }

  /** An id as a button that opens the details of these items, side by side. */
  opener(id: string, items: readonly Item[]): Markup {
    const keys = [...new Set(items)].flatMap((item) => this.#entries.get(item)?.key ?? []);
    return markup`<button class="id" data-open="${keys.join(" ")}" ${keys.length === 0 && "disabled"}>${id}</button>`;
  }

  templates(): Content {
    return [...this.#entries.values()].map(({ key, content }) =>
      markup`<template id="detail${key}"><article>${content}</article></template>`
    );
  }
}

/** What the sections of one report share. It also holds the caller's other options, for the kinds that take them. */
export interface Context {
  pictures: Pictures;
  details: Details;
  badPerMetric: number;
}
