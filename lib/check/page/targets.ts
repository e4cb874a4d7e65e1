/// <reference lib="dom" />
// Finds the targets of steps, and tests what the steps expect. A function returns a `problem` if its step fails.
import type axeCore from "axe-core";
import type { Target } from "../steps.ts";
import { allElements, areaOf, collapseSpace, elementsAt, intersect, isRendered, lineage, quote } from "./dom.ts";
import { selectorOf, styleOf } from "./dom.ts";
import { Geometry } from "./text.ts";

declare const axe: typeof axeCore & { commons: { aria: { getRole(element: Element): string | null } } };

type Field = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

/** Where to try to hit an element, as shares of its width and height. */
const AIMS = [[0.5, 0.5], [0.2, 0.5], [0.8, 0.5], [0.5, 0.2], [0.5, 0.8]];
/** A person sets these fields in a picker, which is not part of the page. */
const PICKED_TYPES = /^(select-.*|color|date|datetime-local|month|range|time|week)$/;
const UNFILLABLE_TYPES = /^(button|checkbox|file|image|radio|reset|submit)$/;

function textOf(element: Element): string {
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(({ label }) => label).join(" ");
  if (element.matches("input[type=checkbox], input[type=radio]")) return "";
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return element.value;
  return collapseSpace(element instanceof HTMLElement ? element.innerText : element.textContent!);
}

/** Keeps the elements whose text contains the target's, in any letter case. Exact matches come first. */
function withText(elements: Element[], { text = "", isExact }: Target, read: (element: Element) => string): Element[] {
  const texts = new Map(elements.map((element) => [element, read(element).toLowerCase()]));
  const exact = elements.filter((element) => texts.get(element) === text.toLowerCase());
  const partial = isExact ? [] : elements.filter((element) => texts.get(element)!.includes(text.toLowerCase()));
  return [...new Set([...exact, ...partial])];
}

function findAll(target: Target): Element[] {
  const elements = allElements();
  if (target.css !== undefined) return elements.filter((element) => element.matches(target.css!));
  const rendered = elements.filter((element) => element.checkVisibility({ visibilityProperty: true }));
  if (target.role === undefined) {
    // What the user has typed into a field is not the page's text.
    const candidates = rendered.filter((element) =>
      !element.matches("textarea, input:not([type=button], [type=submit], [type=reset])")
    );
    const matches = withText(candidates, target, textOf);
    const ancestors = new Set(matches.flatMap((element) => lineage(element).slice(1)));
    return matches.filter((element) => !ancestors.has(element));
  }
  axe.setup();
  try {
    const matches = rendered.filter((element) => axe.commons.aria.getRole(element) === target.role);
    return withText(matches, target, (element) => collapseSpace(axe.commons.text.accessibleText(element)));
  } finally {
    axe.teardown();
  }
}

/** Whether a person can see an element, after scrolling if necessary. */
function isVisible(element: Element, geometry: Geometry): boolean {
  if (!isRendered(element)) return false;
  const clips = geometry.clipsAround(element);
  const scroller = clips.find(({ scrolls, element }) =>
    scrolls.y && element.scrollHeight > element.clientHeight || scrolls.x && element.scrollWidth > element.clientWidth
  );
  const fixedClips = scroller ? clips.slice(0, clips.indexOf(scroller)) : clips;
  const hasArea = areaOf(fixedClips.reduce(intersect, element.getBoundingClientRect())) > 1;
  if (hasArea) return !scroller || isVisible(scroller.element, geometry);
  // A wrapper may have no area, although its positioned or floated content has.
  return [...element.querySelectorAll(":scope > *")].some((child) => isVisible(child, geometry));
}

/** Returns an element's text without the parts that are transparent or clipped away, which `innerText` keeps. */
function visibleTextOf(element: Element, geometry: Geometry): string {
  const isUnseen = (part: Element) =>
    part.checkVisibility({ visibilityProperty: true }) && part.textContent!.trim() !== "" && !isVisible(part, geometry);
  if (element.matches("select") || ![...element.querySelectorAll("*")].some(isUnseen)) return textOf(element);
  const parts = [...element.childNodes].map((node) => {
    if (!(node instanceof Element)) return node instanceof Text ? node.data : "";
    const text = isVisible(node, geometry) ? visibleTextOf(node, geometry) : "";
    return styleOf(node).display === "inline" && !node.matches("br") ? text : ` ${text} `;
  });
  return collapseSpace(parts.join(""));
}

function findVisible(target: Target): Element[] {
  const geometry = new Geometry();
  return findAll(target).filter((element) => isVisible(element, geometry));
}

function whyNotVisible(target: Target): { problem: string } {
  return {
    problem: findAll(target).length > 0 ? "it is hidden" : `there is no such element${target.css ? "" : " in sight"}`,
  };
}

let aimedAt: Element;

/** Scrolls to a target, and returns a point at which the pointer hits it. */
export function aim(target: Target, mustBeEnabled: boolean): { x: number; y: number } | { problem: string } {
  // A styled checkbox is hidden or transparent, and a person clicks it or its label.
  const standIns = () => findAll(target).flatMap((element) => [...(element as Field).labels ?? [], element]);
  const element = findVisible(target)[0] ?? standIns().find((element) => areaOf(element.getBoundingClientRect()) > 1);
  if (!element) return whyNotVisible(target);
  aimedAt = element instanceof HTMLLabelElement && element.control || element;
  const isDisabled = aimedAt.closest(":disabled:not(fieldset), [aria-disabled=true]");
  if (mustBeEnabled && isDisabled) return { problem: "it is disabled" };
  const accepted: Element[] = [element, ...(element as Field).labels ?? []];
  let cover: Element | undefined;
  for (const block of ["nearest", "center", "end"] as const) {
    element.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
    for (const line of element.getClientRects()) {
      const { left, top, right, bottom } = intersect(line, new DOMRect(0, 0, innerWidth, innerHeight));
      for (const [across, down] of AIMS) {
        const point = { x: left + across * (right - left), y: top + down * (bottom - top) };
        const [hit] = elementsAt(point.x, point.y, element);
        // A button's text may let the pointer through to the button.
        const isOwnControl = hit && hit === element.closest("a, button, label, summary, [role=button]");
        if (isOwnControl || lineage(hit).some((next) => accepted.includes(next))) return point;
        cover ??= hit;
      }
    }
  }
  const isCovered = cover && !lineage(element).includes(cover);
  return { problem: isCovered ? `it is covered by ${selectorOf(cover!)}` : "the pointer can't reach it" };
}

/** Focuses the element that was last aimed at. */
export function focus(): { problem?: string } {
  const control = aimedAt.closest<HTMLElement>("a[href], button, input, select, textarea, summary, [tabindex]");
  const element = (aimedAt as HTMLElement).isContentEditable ? aimedAt as HTMLElement : control;
  element?.focus({ preventScroll: true });
  return element ? {} : { problem: "it can't take the keyboard's focus" };
}

/** Selects the text of the field that was last aimed at, ready for typing. A field with a picker is set at once. */
export function beginFill(value: string): { problem?: string; needsTyping?: boolean } {
  const field = aimedAt as Field;
  const isField = field.matches("input, textarea, select") && !UNFILLABLE_TYPES.test(field.type);
  if (!isField && !field.isContentEditable) return { problem: "it is not a field that takes text" };
  if (field.hasAttribute("readonly")) return { problem: "it is read-only" };
  if (field.type === "number" && Number.isNaN(Number(value))) return { problem: "it takes only numbers" };
  field.focus({ preventScroll: true });
  if (!isField) getSelection()!.selectAllChildren(field);
  else if (!PICKED_TYPES.test(field.type)) (field as HTMLInputElement).select();
  else {
    const options = field instanceof HTMLSelectElement ? [...field.options] : [];
    const chosen = options.find(({ label }) => label === value)?.value ?? value;
    const isDisabled = options.find((option) => option.value === chosen)?.matches(":disabled");
    if (isDisabled) return { problem: `its option ${quote(value)} is disabled` };
    field.value = chosen;
    if (field.value.toLowerCase() !== chosen.toLowerCase()) return { problem: `it can't be set to ${quote(value)}` };
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
    return {};
  }
  return { needsTyping: true };
}

export function expectation(action: string, target: Target, value: string): { problem?: string } {
  const visible = findVisible(target);
  if (action === "expect_hidden") return visible.length === 0 ? {} : { problem: "it is visible" };
  if (action === "expect_count") {
    return visible.length === Number(value)
      ? {}
      : { problem: `expected ${value} visible, but found ${visible.length}` };
  }
  if (visible.length === 0) return whyNotVisible(target);
  if (action === "expect_visible") return {};
  const geometry = new Geometry();
  const shownText = (element: Element) => collapseSpace(visibleTextOf(element, geometry));
  const expected = collapseSpace(value);
  // A text that `text-transform` shows in capitals is read both as it is shown and as it was written.
  const contains = (element: Element) => {
    const shown = shownText(element);
    const spellings = [shown, textOf(element), collapseSpace(element.textContent!)];
    return shown.toLowerCase().includes(expected.toLowerCase()) && spellings.some((text) => text.includes(expected));
  };
  if (visible.some(contains)) return {};
  return { problem: `expected ${quote(value, 200)}, but its text is ${quote(shownText(visible[0]), 200)}` };
}
