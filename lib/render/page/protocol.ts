// The messages and constants shared by the renderer and the scripts in its pages.
import type { Preset } from "../settings.ts";

/** The path under the page's origin at which the renderer serves its files. */
export const OWN = "/.uieval/";

/** This warning is dropped if the full page ends up being captured. */
export const CUT_OFF = "content is cut off at the widget's edge";

export const BLOCKED_WORKER = "blocked a worker";

export interface PageSettings extends Pick<Preset, "captures" | "waitMs" | "holdsLastFrame" | "fitsViewport"> {
  selector: string | null;
}

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** The measurements of a page that has finished loading and animating. */
export interface Settled {
  /** The area to capture, in page coordinates; null if the element is absent. */
  box: Box | null;
  /** What `box` covers. A `widget` is an element picked by class or selector, and a `root` is a whole component. */
  kind: "page" | "widget" | "root";
  /** The full page. `isLocked` has the axes on which it cannot be scrolled. */
  page: Box;
  isLocked: { x: boolean; y: boolean };
  /** The right edge of the page's text and images, if the page is wider than its window. */
  contentWidth: number;
  /** Uncaught errors, in order. */
  errors: string[];
  /** The uncaught errors, and everything passed to `console.error`. */
  console: string[];
  warnings: string[];
}

/** Painting that a page's markup does not reveal. */
export interface Painting {
  /** Whether any canvas holds copied pixels, or too many shapes to be a drawing. */
  copiesPixels: boolean;
  /** Whether any canvas has text on it. */
  writesText: boolean;
  /** The families of the page's web fonts, if any of them is embedded in the code. */
  ownFonts: string[];
}

export interface TailwindJob {
  classes: string[];
  /** The text of the page's `<style type="text/tailwindcss">` elements. */
  css: string;
  config: Record<string, unknown>;
  /** The requested official plugins, by the names that Tailwind's CDN uses. */
  plugins: string[];
  /** The classes that the page styles itself. If set, the result is empty unless another class is Tailwind's. */
  ownClasses?: string[];
}

export interface ComponentJob {
  text: string;
  line: number;
  takesBareCss: boolean;
}

export interface VueJob {
  text: string;
  line: number;
  /** Distinguishes this component's scoped styles from those of others. */
  id: string;
}

export interface CompiledVue {
  /** The source of an ES module, which may be TypeScript. */
  module: string;
  css: string;
}

export interface CompiledComponent {
  /** The body of a CommonJS module. */
  script: string;
  imports: string[];
  importedNames: [specifier: string, name: string][];
  /** The capitalised names declared at the top level. */
  declares: string[];
  hasDefault: boolean;
  /** An expression that evaluates to the component at the end of the script; null if there is none. */
  root: string | null;
  mountsItself: boolean;
}

/** Text nodes that do not overlap, each with its position in document order. A word includes its leading space. */
export type TextLayer = {
  order: number;
  words: { text: string; rects: { left: number; top: number; right: number; bottom: number }[] }[];
}[];

/** The size of the probe served for a remote image of unknown size. Real images are unlikely to have this size. */
export const PROBE_SIZE = { width: 1203, height: 802 };
export const FLAT_BOX_PATH = `${OWN}box.svg`;
/** A query parameter that marks an image imported by a component. The real project would have had that file. */
export const IMPORTED_IMAGE = "imported";

/** The route of a Next.js page. */
export interface Route {
  pathname: string;
  params: Record<string, string>;
  /** The paths of all the reply's pages. */
  pathnames: string[];
}

/** How a page mounts its component. */
export interface Mounting {
  container: string;
  /** The module of the file to show. */
  main: string;
  /** `itself`: the script mounts its component. `project`: React with the additions of `stand-ins/react.ts`. */
  mountedBy: "react" | "project" | "vue" | "itself";
  /** The modules that wrap the page, outermost first. */
  layouts: string[];
  route?: Route;
  /** The module of a `tailwind.config.js`. */
  tailwindConfig?: string;
  /** Maps each global to its module. React's hooks become globals along with `React`. */
  globals: Record<string, string>;
  /** The names that the reply imports. */
  importedNames: string[];
  /** For each module, the names in the reply that only other versions of it export. */
  otherNames: Record<string, string[] | undefined>;
}
