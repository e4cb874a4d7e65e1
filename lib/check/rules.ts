import { ValidationError } from "../base/errors.ts";
import { didYouMean } from "../base/suggest.ts";
import { shippedJson } from "../render/libraries.ts";

/** What each of our rules finds. `page/inspector.ts` lists the functions of those that look at the layout. */
const OWN_RULES = {
  "overflow": "The page scrolls sideways",
  "clipped": "Text is cut off",
  "overlap": "Other text or a box makes text unreadable",
  "script-error": "A script throws an error that nothing catches",
  "broken-image": "An image does not load",
  "missing-file": "A script or style sheet of the page's own is missing",
};

/** These rules are about the whole document, which the author of a component or a fragment does not write. */
export const DOCUMENT_RULES = ["axe:document-title", "axe:html-has-lang", "axe:bypass"];

/** Returns the shipped axe-core's version, its WCAG A and AA rules with their descriptions, and the ARIA roles. */
export function axeFacts(): { version: string; rules: Record<string, string>; roles: string[] } {
  return shippedJson("check/axe.json");
}

/** Returns each rule's description, by its name. */
export function allRules(): Map<string, string> {
  const axeRules = Object.entries(axeFacts().rules).map(([id, help]) => [`axe:${id}`, help] as const);
  return new Map([...Object.entries(OWN_RULES), ...axeRules]);
}

/**
 * Expands `--rules`. A name adds a rule, `axe` adds all of axe-core's, and a minus before either removes them. A list
 * that only removes rules starts from all of them. Throws a ValidationError for an unknown name.
 */
export function chooseRules(list: string | readonly string[] = []): string[] {
  const known = [...allRules().keys()];
  const words = [list].flat().flatMap((text) => text.split(",")).map((word) => word.trim());
  const expand = (name: string) => {
    const rules = known.filter((rule) => rule === name || name === "axe" && rule.startsWith("axe:"));
    if (rules.length > 0) return rules;
    const hint = didYouMean(name, known) || didYouMean(`axe:${name}`, known);
    const names = Object.keys(OWN_RULES).join(", ");
    throw new ValidationError(`--rules: there is no rule "${name}".${hint} The rules are ${names}, axe and axe:ID`);
  };
  const added = words.filter((word) => !word.startsWith("-")).flatMap(expand);
  const removed = words.filter((word) => word.startsWith("-")).flatMap((word) => expand(word.slice(1)));
  return known.filter((rule) => (added.length === 0 || added.includes(rule)) && !removed.includes(rule));
}
