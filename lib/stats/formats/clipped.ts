/** The text itself, or its start and an ellipsis, in at most `most` UTF-16 units. No character is cut in two. */
export function clipped(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, "")}…` : text;
}
