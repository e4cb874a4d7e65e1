/// <reference lib="dom" />
// Runs after axe-core in an isolated world, which shares the page's elements but none of its scripts' objects. The
// page can therefore neither see these functions nor replace the methods that they call.
import type axeCore from "axe-core";
import type { Finding } from "../record.ts";
import { allElements, areaOf, collapseSpace, isRendered, selectorOf, styleOf, toPageBox } from "./dom.ts";
import { brokenImages, clipped, type Defect, overflow, overlap, type Page } from "./layout.ts";
import { aim, beginFill, expectation, focus } from "./targets.ts";
import { Geometry } from "./text.ts";

declare const axe: typeof axeCore;

type PageFinding = Omit<Finding, "viewport">;

const LAYOUT_RULES: Record<string, (page: Page) => Defect[]> = {
  overflow,
  clipped,
  overlap,
  "broken-image": brokenImages,
};

function toFinding(rule: string, { severity, element, edges, message }: Defect): PageFinding {
  return { rule, severity, selector: selectorOf(element), box: areaOf(edges) > 0 ? toPageBox(edges) : null, message };
}

async function axeFindings(ids: string[]): Promise<PageFinding[]> {
  if (ids.length === 0) return [];
  // Most of axe's time would go into describing the elements that pass.
  const { violations } = await axe.run(document, {
    runOnly: { type: "rule", values: ids },
    resultTypes: ["violations"],
    selectors: false,
    elementRef: true,
    iframes: false,
    preload: false,
  });
  return violations.flatMap(({ id, help, nodes }) =>
    nodes.map(({ element = document.documentElement, any, all, none }) => {
      // Several entries in `any` are alternative remedies, which the rule's help sums up.
      const detail = [...all, ...none, ...any.length === 1 ? any : []][0]?.message;
      const message = collapseSpace(detail ? `${help}: ${detail}` : help).slice(0, 400);
      const edges = element === document.documentElement ? new DOMRect() : element.getBoundingClientRect();
      return toFinding(`axe:${id}`, { severity: "error", element, edges, message });
    })
  );
}

function isPainted(element: Element): boolean {
  const { background, borderWidth, boxShadow } = styleOf(element);
  return !background.startsWith("rgba(0, 0, 0, 0) none") || borderWidth !== "0px" || boxShadow !== "none";
}

/** Says whether a page has text, an image, a control or a painted box. The page's own background is not content. */
function contentOf({ elements, geometry, runs }: Page): { hasContent: boolean; hasPicture: boolean } {
  const rendered = elements.filter((element) => !element.matches("html, body") && isRendered(element));
  const isShown = (element: Element) => areaOf(geometry.shownPart(element)) > 1;
  const isPicture = (element: Element) => element.matches("img") || styleOf(element).backgroundImage.includes("url(");
  const draws = (element: Element) =>
    element.matches("img, svg, canvas, video, iframe, object, embed, input, textarea, select, button, progress") ||
    element.textContent!.trim() !== "" || isPainted(element);
  const hasGeneratedBox = (element: Element) =>
    ["::before", "::after"].some((pseudo) => getComputedStyle(element, pseudo).content !== "none");
  return {
    hasContent: runs.some(({ shown }) => shown.length > 0) ||
      rendered.some((element) => isShown(element) && draws(element) || hasGeneratedBox(element)),
    hasPicture: rendered.some((element) => isPicture(element) && isShown(element)),
  };
}

/** Applies the rules to the page as it is now. */
async function inspect(rules: string[]): Promise<{ findings: PageFinding[] } & ReturnType<typeof contentOf>> {
  scrollTo({ left: 0, top: 0, behavior: "instant" });
  const elements = allElements();
  const geometry = new Geometry();
  const page = { elements, geometry, runs: geometry.textRuns(elements) };
  const layout = Object.entries(LAYOUT_RULES).filter(([rule]) => rules.includes(rule))
    .flatMap(([rule, find]) => find(page).map((defect) => toFinding(rule, defect)));
  const axeIds = rules.filter((rule) => rule.startsWith("axe:")).map((rule) => rule.slice("axe:".length));
  return { ...contentOf(page), findings: [...layout, ...await axeFindings(axeIds)] };
}

// `../open-page.ts` calls these.
Object.assign(globalThis, { inspector: { inspect, aim, focus, beginFill, expectation } });
