/** Returns the first matching element. Use it only for elements that the page always has. */
export function find<E extends HTMLElement = HTMLElement>(selector: string, root: ParentNode = document): E {
  return root.querySelector<E>(selector)!;
}

export function findAll<E extends HTMLElement = HTMLElement>(selector: string, root: ParentNode = document): E[] {
  return [...root.querySelectorAll<E>(selector)];
}

/** Returns the matching element in which an event happened, or null. */
export function closest<E extends HTMLElement = HTMLElement>({ target }: Event, selector: string): E | null {
  return (target as Element).closest<E>(selector);
}

export function create<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
): HTMLElementTagNameMap[Tag] {
  return Object.assign(document.createElement(tag), properties);
}

export function cloneTemplate(id: string): HTMLElement {
  return find<HTMLTemplateElement>(`#${id}`).content.firstElementChild!.cloneNode(true) as HTMLElement;
}

/** Returns the HTML that a button opens in the dialog. The report's writer has escaped all the text in it. */
export function detailPieces(opener: HTMLElement): string[] {
  return opener.dataset.open!.split(" ").map((key) => document.getElementById(`detail${key}`)?.textContent ?? "");
}
