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
  const parts = strings.map((part, i) => part.replace(/\n\s+/g, "\n") + toHtml(values[i]));
  return new Markup(parts.join(""));
}

function toHtml(content: Content): string {
  if (content instanceof Markup) return content.html;
  if (Array.isArray(content)) return content.map(toHtml).join("");
  if (content === null || content === undefined || content === false) return "";
  return String(content).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}
