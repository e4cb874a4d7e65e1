// Answers requests for well-known libraries and fonts from the copies that we ship.
import type { Buffer } from "node:buffer";
import { type CdnAddress, packageOf, parseCdnAddress, seriesOf, type VersionNote, versionNote } from "./cdn-address.ts";
import {
  asEsModule,
  exportsOf,
  moduleOf,
  moduleScripts,
  shippedFile,
  shippedFont,
  shippedJson,
  type ShippedVersion,
  shippedVersions,
} from "./libraries.ts";
import { facesOf, FONTS, nearestFont } from "./shipped-fonts.ts";

export interface Answer {
  /** The extension that gives its type. */
  type: string;
  body: string | Buffer;
  warning?: string;
  /** The package that was asked for, as `echarts@4`, if this is another version of it. */
  standsFor?: string;
}

const GOOGLE_FONTS = /^fonts\.(googleapis\.(com|cn)|loli\.net|bunny\.net)$/;
const FONT_FILES = "https://fonts.gstatic.com/uieval/";

/** What a page gets for a URL; undefined if it is nothing that we ship. */
export function cdnAnswer(url: URL): Answer | undefined {
  if (url.href.startsWith(FONT_FILES)) return fontFile(url.href.slice(FONT_FILES.length));
  if (GOOGLE_FONTS.test(url.hostname)) {
    return {
      type: "css",
      body: url.searchParams.getAll("family").flatMap((list) => list.split("|")).map(googleFont).join("\n"),
    };
  }
  if (url.hostname === "cdn.tailwindcss.com") {
    return file(url.pathname.startsWith("/4") ? "cdn/tailwind-4/index.global.js" : "tailwind.js");
  }
  if (url.hostname === "kit.fontawesome.com") return file("cdn/font-awesome-6/all.min.js");
  const address = parseCdnAddress(url);
  if (!address) return;
  const copy = nearestCopy(address);
  const isImport = address.isConverted || /\.mjs$|[.-](esm|module)([.-][\w.-]+)?\.js$/.test(address.path);
  const checked = (answer?: Answer) => answer && { ...answer, ...versionNote(address, copy!.version) };
  if (copy?.archive) return checked(archived(address, copy.archive));
  return isImport ? esModule(address) : classic(address) ?? (copy && checked(listed(address, copy)));
}

/** Of the versions that ship, the one for an address. three.js dropped its plain scripts' examples in 0.148. */
function nearestCopy({ name, version, path }: CdnAddress): ShippedVersion | undefined {
  const copies = shippedVersions(name);
  if (name === "three") return copies[Number(version.split(".")[1]) < 148 || path.startsWith("/examples/js/") ? 1 : 0];
  return copies.find((copy) => seriesOf(copy.version) === seriesOf(version)) ?? copies[0];
}

/** A file of a package whose own files ship. */
function archived({ name, path, base, isConverted }: CdnAddress, archive: string): Answer | undefined {
  const files = shippedJson<Record<string, string>>(archive);
  const mainModule = `${base}/build/${name}.module.js`;
  // One address for the main module keeps a page to one instance of it.
  if (isConverted && path === "") return { type: "js", body: `export * from "${mainModule}";` };
  const plain = (path || `/${name}.js`).slice(1).replace(/^addons/, "examples/jsm").replace(/(\.min)?(\.js)?$/, "");
  const found = [`${plain}.js`, `${plain}.min.js`, `build/${plain}.js`, `build/${plain}.min.js`].find((file) =>
    Object.hasOwn(files, file)
  );
  if (found === undefined) return;
  return {
    type: "js",
    body: isConverted ? files[found].replaceAll(`from '${name}'`, `from "${mainModule}"`) : files[found],
  };
}

/** The script or style sheet of a library of the list. Its plugins and themes are other files, which we lack. */
function listed({ name, path }: CdnAddress, { script, style, global }: ShippedVersion): Answer | undefined {
  const stem = (file: string) => file.slice(file.lastIndexOf("/") + 1).split(".")[0];
  const own = path.endsWith(".css") || !script && !global ? style : script;
  if (own && (path === "" || stem(path) === stem(own) && /\.(js|css)$/.test(path))) return file(own);
  if (!global || path.endsWith(".css") || /\/(theme|extension|map)\//.test(path)) return;
  return { type: "js", body: `${moduleScripts([name])}self.${global} = __uieval.load("${name}");` };
}

function file(path: string, note?: VersionNote): Answer | undefined {
  const body = shippedFile(path);
  return body && { type: path.slice(path.lastIndexOf(".") + 1), body, ...note };
}

/** The libraries whose addresses take rules of their own. */
function classic(address: CdnAddress): Answer | undefined {
  const { name, version, path } = address;
  const major = parseInt(version);
  const leaf = path.slice(path.lastIndexOf("/") + 1);
  const [isCss, isFont] = [leaf.endsWith(".css"), /\.(woff2?|ttf|eot)$/.test(leaf)];
  const differs = (ours: number, ...alike: number[]) =>
    alike.includes(major) ? undefined : versionNote(address, String(ours));
  if (name === "@tailwindcss/browser") return file("cdn/tailwind-4/index.global.js");
  if (name === "tailwindcss") {
    return /^tailwind(\.min)?\.css$/.test(leaf) && !(major > 2)
      ? file("cdn/tailwind-2/tailwind.min.css", differs(2))
      : undefined;
  }
  if (name === "@babel/standalone") return file("cdn/babel/babel.min.js");
  if (name === "chart.js") {
    return isCss ? { type: "css", body: "" } : file("cdn/chart/chart.umd.min.js", differs(4, 3));
  }
  if (name === "lucide") return file("cdn/lucide/lucide.min.js");
  if (name === "bootstrap-icons") return file(`cdn/bootstrap-icons/${isFont ? leaf : "bootstrap-icons.min.css"}`);
  if (name === "bootstrap") {
    const ours = major <= 4 ? 4 : 5;
    return isCss
      ? file(`cdn/bootstrap-${ours}/bootstrap.min.css`, differs(ours))
      : isFont
      ? undefined
      : file("cdn/bootstrap-5/bootstrap.bundle.min.js");
  }
  if (/^(@fortawesome\/fontawesome-free|font-?awesome)$/.test(name)) {
    const ours = major <= 4 || !major && name === "font-awesome" ? 4 : major === 5 ? 5 : 6;
    if (isFont) return file(`cdn/font-awesome-${ours}/${leaf}`);
    if (!isCss) return file("cdn/font-awesome-6/all.min.js");
    return file(
      leaf.includes("shims")
        ? "cdn/font-awesome-6/v4-shims.min.css"
        : `cdn/font-awesome-${ours}/${ours === 4 ? "font-awesome" : "all"}.min.css`,
    );
  }
  if (/^material-((design-)?icons|symbols)$/.test(name)) {
    return isFont ? undefined : {
      type: "css",
      body: MATERIAL.filter((family) => family.includes("Symbols") === name.includes("symbols")).map(googleFont).join(
        "\n",
      ),
    };
  }
}

function esModule(address: CdnAddress): Answer | undefined {
  const name = moduleOf(
    address.name + address.path.replace(/\/(dist\/.*|index\.m?js|[\w.-]+\.(esm|module)(\.min)?\.js)$/, ""),
  );
  if (!name || /^(uieval|shadcn|next)$/.test(packageOf(name))) return;
  const [copy] = shippedVersions(packageOf(name));
  const note = copy && versionNote(address, copy.version);
  return { type: "js", body: asEsModule(moduleScripts([name]), name, exportsOf(name)), ...note };
}

const MATERIAL = [
  ...["", " Outlined", " Round", " Sharp", " Two Tone"].map((style) => `Material Icons${style}`),
  ...["Outlined", "Rounded", "Sharp"].map((style) => `Material Symbols ${style}`),
];

/** The CSS for a family as Google's URLs name it, such as `Open Sans:wght@400;700`. */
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
  return facesOf(nearestFont(family))
    .map(({ weight, isItalic, file }) =>
      face(file, `font-weight: ${weight}; font-style: ${isItalic ? "italic" : "normal"}`)
    ).join("\n");
}

function fontFile(name: string): Answer | undefined {
  const isShipped = FONTS.flatMap(facesOf).some(({ file }) => file === name);
  return isShipped ? { type: "ttf", body: shippedFont(name) } : file(`cdn/material/${name}`);
}
