// What the renderer and the scripts in its pages say to each other.
import type { Preset } from "../settings.ts";

/** Where the renderer's own files are, under the page's origin. */
export const OWN = "/.uieval/";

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
  isFullPage: boolean;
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

export interface CompiledComponent {
  /** The body of a CommonJS module. */
  script: string;
  imports: string[];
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
