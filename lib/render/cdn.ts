// Serves requests for well-known libraries and fonts from the copies that ship with uieval.
import type { Buffer } from "node:buffer";
import { type CdnAddress, packageOf, parseCdnAddress, seriesOf, type VersionNote, versionNote } from "./cdn-address.ts";
import * as libraries from "./libraries.ts";
import { facesOf, FONTS, nearestFont } from "./shipped-fonts.ts";

/** The response to one of a page's requests. */
export interface Resource extends Partial<VersionNote> {
  /** The file extension, which determines the media type. */
  type: string;
  body: string | Buffer;
}

const GOOGLE_FONTS = /^fonts\.(googleapis\.(com|cn)|loli\.net|bunny\.net)$/;
const FONT_FILES = "https://fonts.gstatic.com/uieval/";

/** Returns the shipped file for a URL, or undefined if there is none. */
export function cdnResource(url: URL): Resource | undefined {
  if (url.href.startsWith(FONT_FILES)) return fontFile(url.href.slice(FONT_FILES.length));
  if (GOOGLE_FONTS.test(url.hostname)) {
    const families = url.searchParams.getAll("family").flatMap((list) => list.split("|"));
    return { type: "css", body: families.map(googleFont).join("\n") };
  }
  if (url.hostname === "cdn.tailwindcss.com") {
    return file(url.pathname.startsWith("/4") ? "cdn/tailwind-4/index.global.js" : "tailwind.js");
  }
  if (url.hostname === "kit.fontawesome.com") return file("cdn/font-awesome-6/all.min.js");
  const address = parseCdnAddress(url);
  if (!address) return;
  const copy = nearestCopy(address);
  const isImport = address.isConverted || /\.mjs$|[.-](esm|module)([.-][\w.-]+)?\.js$/.test(address.path);
  const withVersionNote = (resource?: Resource) => resource && { ...resource, ...versionNote(address, copy!.version) };
  if (copy?.archive) return withVersionNote(fromArchive(address, copy.archive));
  if (isImport) return esModule(address);
  return fromSpecialRules(address) ?? (copy && withVersionNote(fromLibraryList(address, copy)));
}

/** Picks the shipped version for a URL. three.js removed its non-module examples in 0.148. */
function nearestCopy({ name, version, path }: CdnAddress): libraries.ShippedVersion | undefined {
  const copies = libraries.shippedVersions(name);
  if (name === "three") return copies[Number(version.split(".")[1]) < 148 || path.startsWith("/examples/js/") ? 1 : 0];
  return copies.find((copy) => seriesOf(copy.version) === seriesOf(version)) ?? copies[0];
}

/** Serves a file from a package whose original files ship in an archive. */
function fromArchive({ name, path, base, isConverted }: CdnAddress, archive: string): Resource | undefined {
  const files = libraries.shippedJson<Record<string, string>>(archive);
  const mainModule = `${base}/build/${name}.module.js`;
  // Redirect to a single URL, so that the page gets only one instance of the main module.
  if (isConverted && path === "") return { type: "js", body: `export * from "${mainModule}";` };
  const plain = (path || `/${name}.js`).slice(1).replace(/^addons/, "examples/jsm").replace(/(\.min)?(\.js)?$/, "");
  const candidates = [`${plain}.js`, `${plain}.min.js`, `build/${plain}.js`, `build/${plain}.min.js`];
  const match = candidates.find((file) => Object.hasOwn(files, file));
  if (match === undefined) return;
  const body = isConverted ? files[match].replaceAll(`from '${name}'`, `from "${mainModule}"`) : files[match];
  return { type: "js", body };
}

/** Serves the main script or style sheet of a library in `library-list.ts`. Its plugins and themes do not ship. */
function fromLibraryList(
  { name, path }: CdnAddress,
  { script, style, global }: libraries.ShippedVersion,
): Resource | undefined {
  const stem = (file: string) => file.slice(file.lastIndexOf("/") + 1).split(".")[0];
  const mainFile = path.endsWith(".css") || !script && !global ? style : script;
  if (mainFile && (path === "" || stem(path) === stem(mainFile) && /\.(js|css)$/.test(path))) return file(mainFile);
  if (!global || path.endsWith(".css") || /\/(theme|extension|map)\//.test(path)) return;
  return { type: "js", body: `${libraries.moduleScripts([name])}self.${global} = __uieval.load("${name}");` };
}

function file(path: string, note?: VersionNote): Resource | undefined {
  const body = libraries.shippedFile(path);
  return body && { type: path.slice(path.lastIndexOf(".") + 1), body, ...note };
}

/** Serves the libraries whose URLs need special rules. */
function fromSpecialRules(address: CdnAddress): Resource | undefined {
  const { name, version, path } = address;
  const major = parseInt(version);
  const leaf = path.slice(path.lastIndexOf("/") + 1);
  const isCss = leaf.endsWith(".css");
  const isFont = /\.(woff2?|ttf|eot)$/.test(leaf);
  const differs = (served: number) => versionNote(address, String(served));
  if (name === "@tailwindcss/browser") return file("cdn/tailwind-4/index.global.js");
  if (name === "tailwindcss") {
    const isVersion2Sheet = /^tailwind(\.min)?\.css$/.test(leaf) && !(major > 2);
    return isVersion2Sheet ? file("cdn/tailwind-2/tailwind.min.css", differs(2)) : undefined;
  }
  if (name === "@babel/standalone") return file("cdn/babel/babel.min.js");
  if (name === "chart.js") {
    return isCss ? { type: "css", body: "" } : file("cdn/chart/chart.umd.min.js", major === 3 ? undefined : differs(4));
  }
  if (name === "lucide") return file("cdn/lucide/lucide.min.js");
  if (name === "bootstrap-icons") return file(`cdn/bootstrap-icons/${isFont ? leaf : "bootstrap-icons.min.css"}`);
  if (name === "bootstrap") {
    const served = major <= 4 ? 4 : 5;
    if (isCss) return file(`cdn/bootstrap-${served}/bootstrap.min.css`, differs(served));
    return isFont ? undefined : file("cdn/bootstrap-5/bootstrap.bundle.min.js");
  }
  if (/^(@fortawesome\/fontawesome-free|font-?awesome)$/.test(name)) {
    const isVersion4 = major <= 4 || !major && name === "font-awesome";
    const folder = isVersion4 ? "cdn/font-awesome-4" : `cdn/font-awesome-${major === 5 ? 5 : 6}`;
    if (isFont) return file(`${folder}/${leaf}`);
    if (!isCss) return file("cdn/font-awesome-6/all.min.js");
    if (leaf.includes("shims")) return file("cdn/font-awesome-6/v4-shims.min.css");
    return file(`${folder}/${isVersion4 ? "font-awesome" : "all"}.min.css`);
  }
  if (/^material-((design-)?icons|symbols)$/.test(name) && !isFont) {
    const families = MATERIAL.filter((family) => family.includes("Symbols") === name.includes("symbols"));
    return { type: "css", body: families.map(googleFont).join("\n") };
  }
}

function esModule(address: CdnAddress): Resource | undefined {
  const subpath = address.path.replace(/\/(dist\/.*|index\.m?js|[\w.-]+\.(esm|module)(\.min)?\.js)$/, "");
  const name = libraries.moduleOf(address.name + subpath);
  if (!name || /^(uieval|shadcn|next)$/.test(packageOf(name))) return;
  const [copy] = libraries.shippedVersions(packageOf(name));
  const note = copy && versionNote(address, copy.version);
  const body = libraries.asEsModule(libraries.moduleScripts([name]), name, libraries.exportsOf(name));
  return { type: "js", body, ...note };
}

const MATERIAL = [
  ...["", " Outlined", " Round", " Sharp", " Two Tone"].map((style) => `Material Icons${style}`),
  ...["Outlined", "Rounded", "Sharp"].map((style) => `Material Symbols ${style}`),
];

/** Returns the CSS for a family as a Google Fonts URL spells it, such as `Open Sans:wght@400;700`. */
function googleFont(request: string): string {
  const family = request.split(":")[0].replace(/[^\w -]/g, "").trim();
  const face = (file: string, more = "") =>
    `@font-face { font-family: "${family}"; src: url(${FONT_FILES}${file}); ${more} }`;
  if (MATERIAL.includes(family)) {
    const name = family.toLowerCase().replaceAll(" ", "-");
    return `${face(`${name}${family.includes("Symbols") ? "-latin-400-normal" : ""}.woff2`)}
      .${name} { font: normal 24px/1 "${family}"; display: inline-block; letter-spacing: normal; text-transform: none;
        white-space: nowrap; overflow-wrap: normal; direction: ltr; font-feature-settings: "liga" }`;
  }
  return facesOf(nearestFont(family)).map(({ weight, isItalic, file }) =>
    face(file, `font-weight: ${weight}; font-style: ${isItalic ? "italic" : "normal"}`)
  ).join("\n");
}

function fontFile(name: string): Resource | undefined {
  const isShipped = FONTS.flatMap(facesOf).some(({ file }) => file === name);
  return isShipped ? { type: "ttf", body: libraries.shippedFont(name) } : file(`cdn/material/${name}`);
}
