// What the renderer and the scripts in its pages say to each other.
import type { Preset } from "../settings.ts";

/** Where the renderer's own files are, under the page's origin. */
export const OWN = "/.uieval/";

/** A warning that is void if the page is captured after all. */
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

/** A page, once it has come to rest. */
export interface Settled {
  /** In the page's coordinates; null if the thing to capture is absent. */
  box: Box | null;
  /** What `box` is. A `widget` was named, by its class or by a selector, and a `root` is all of a component. */
  kind: "page" | "widget" | "root";
  /** The whole page, and the axes on which it can't be scrolled. */
  page: Box;
  isLocked: { x: boolean; y: boolean };
  /** How far to the right its text and images reach, if the page is wider than its window. */
  contentWidth: number;
  /** Uncaught errors, in order. */
  errors: string[];
  /** Those, and what the page logged as an error. */
  console: string[];
  warnings: string[];
}

/** What a page has painted with that its markup does not show. */
export interface Painting {
  /** Some canvas holds more than a drawing. */
  copiesPixels: boolean;
  /** Some canvas has text on it. */
  writesText: boolean;
  /** The families of its web fonts, if any of those came with the code. */
  ownFonts: string[];
}

export interface TailwindJob {
  classes: string[];
  /** Of the page's `<style type="text/tailwindcss">` elements. */
  css: string;
  config: Record<string, unknown>;
  /** The official plugins that were asked for, by the CDN's names. */
  plugins: string[];
  /** If given, there is no CSS unless Tailwind knows a class other than these. */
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
  /** Tells its scoped styles from those of other components. */
  id: string;
}

export interface CompiledVue {
  /** The source of an ES module, which may have types. */
  module: string;
  css: string;
}

export interface CompiledComponent {
  /** The body of a CommonJS module. */
  script: string;
  imports: string[];
  importedNames: [specifier: string, name: string][];
  /** The capitalised names that it declares at its top level. */
  declares: string[];
  hasDefault: boolean;
  /** An expression for the component, at the end of the script; null if there is none. */
  root: string | null;
  mountsItself: boolean;
}

/** Text nodes of which no two overlap, each with its place in the document's order. A word has the space before it. */
export type TextLayer = {
  order: number;
  words: { text: string; rects: { left: number; top: number; right: number; bottom: number }[] }[];
}[];

/** The size of what first answers a remote image whose address gives none. Real images are unlikely to have it. */
export const PROBE_SIZE = { width: 1203, height: 802 };
export const FLAT_BOX_PATH = `${OWN}box.svg`;
/** Marks the address of an image that a component imports. Its project would have had the file. */
export const IMPORTED_IMAGE = "imported";

/** Where a page of Next.js's is. */
export interface Route {
  pathname: string;
  params: Record<string, string>;
  /** Of all the reply's pages. */
  pathnames: string[];
}

/** How a page shows its component. */
export interface Mounting {
  container: string;
  /** The module of the file to show. */
  main: string;
  /** `itself` is a script that mounts its own component. `project` is React with what `stand-ins/react.ts` adds. */
  mountedBy: "react" | "project" | "vue" | "itself";
  /** The modules that wrap the page, the outermost first. */
  layouts: string[];
  route?: Route;
  /** The module of a `tailwind.config.js`. */
  tailwindConfig?: string;
  /** For each global, its module. React's hooks come with `React`. */
  globals: Record<string, string>;
  /** The names that the reply imports. */
  importedNames: string[];
  /** For each module, the names in the reply that only other versions of it export. */
  otherNames: Record<string, string[] | undefined>;
}
