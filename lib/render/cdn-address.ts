// Reads which file of which package a CDN's address names.

export interface CdnAddress {
  /** The package's name on npm, in lower case. */
  name: string;
  /** As far as the address gives it, such as `18` or `0.160.0`; empty for the latest. */
  version: string;
  /** Within the package, as `/dist/vue.js`; empty for its main file. */
  path: string;
  /** The address up to `path`. */
  base: string;
  /** Whether the CDN makes an ES module of whatever the package holds. */
  isConverted: boolean;
}

const HOSTS = new RegExp(
  "(^|\\.)(jsdelivr\\.net|unpkg\\.com|cdnjs\\.cloudflare\\.com|esm\\.sh|esm\\.run|skypack\\.dev|jspm\\.(io|dev)|bootstrapcdn\\.com|" +
    "fontawesome\\.com|bootcdn\\.net|bootcss\\.com|staticfile\\.(org|net)|baomitu\\.com|bytecdntp\\.com|npmmirror\\.com|elemecdn\\.com|" +
    "zstatic\\.net|loli\\.net|getbootstrap\\.com|aspnetcdn\\.com|chartjs\\.org|echarts\\.apache\\.org|ajax\\.googleapis\\.com)$",
);
const CONVERTING_HOSTS = /^(esm\.(sh|run)|cdn\.skypack\.dev|(ga\.)?jspm\.(io|dev))$/;

/** Libraries' own hosts, each with its paths as a CDN would spell them. */
const OWN_HOSTS: Record<string, [RegExp, string] | undefined> = {
  "code.jquery.com": [/^\/jquery(?:-([\d.]*\d)|-latest)?(?:\.slim)?(?:\.min)?\.js$/, "/jquery@$1"],
  "cdn.babeljs.io": [/^.*\/babel(\.min)?\.js$/, "/@babel/standalone"],
  "d3js.org": [/^\/d3\.v(\d+)(\.min)?\.js$/, "/d3@$1"],
  "threejs.org": [/^(?=\/(build|examples)\/)/, "/three"],
};

/** What CDNs put before a package's name. */
const PREFIX = /^\/(npm[/:]|ajax\/(libs\/)?|cdn\/expire-[^/]+\/|gh\/[^/]+\/|\w+\/js\/vendors\/|(v\d+|stable)\/)?\*?/;
/** A package, as `name@1.2/file` or `name/1.2/file`. */
const PACKAGE = /^((?:@[\w.-]+\/)?[\w.-]+)(?:@([^/]*)|\/([vr]?\d[^/]*)(?=\/))?(\/.*)?$/;

/** The packages that some CDNs list under another name. */
const NPM_NAMES = new Map([
  ["three.js", "three"],
  ["threejs", "three"],
  ["lodash.js", "lodash"],
  ["moment.js", "moment"],
  ["chartjs", "chart.js"],
  ["alpine", "alpinejs"],
  ["twitter-bootstrap", "bootstrap"],
  ["babel-standalone", "@babel/standalone"],
  ["tailwindcss-browser", "@tailwindcss/browser"],
]);

/** Undefined if the URL is not a CDN's, or names no package. */
export function parseCdnAddress(url: URL): CdnAddress | undefined {
  const own = Object.hasOwn(OWN_HOSTS, url.hostname) ? OWN_HOSTS[url.hostname] : undefined;
  if (own ? !own[0].test(url.pathname) : !HOSTS.test(url.hostname)) return;
  const whole = own
    ? url.pathname.replace(...own)
    : url.hostname.endsWith("fontawesome.com")
    ? url.pathname.replace(/^\/releases/, "/font-awesome")
    : url.pathname.replaceAll("%40", "@");
  const [, listed, afterAt, afterSlash, rest = ""] = PACKAGE.exec(whole.replace(PREFIX, "")) ?? [];
  if (!listed) return;
  const name = NPM_NAMES.get(listed.toLowerCase()) ?? listed.toLowerCase();
  const version = (afterAt ?? afterSlash ?? "").replace(/^r(?=\d)/, "0.").replace(/%5E/i, "");
  const path = rest.replace(/\/\+esm$|^\/$/, "");
  return {
    name,
    version: /\d+(\.\d+)*/.exec(version)?.[0] ?? "",
    path: url.hostname.endsWith("npmmirror.com") ? path.replace(/^\/files/, "") : path,
    base: url.origin + url.pathname.slice(0, url.pathname.length - rest.length),
    isConverted: CONVERTING_HOSTS.test(url.hostname) && !path.endsWith(".css") || rest.endsWith("/+esm") ||
      url.searchParams.has("module"),
  };
}

/** The package that an import such as `@mui/material/Box` is of. */
export function packageOf(specifier: string): string {
  return specifier.split("/").slice(0, specifier.startsWith("@") ? 2 : 1).join("/");
}

/** The part of a version within which a package stays compatible: `18` of 18.3.1, and `0.160` of 0.160.1. */
export function seriesOf(version: string): string {
  return /^0\.\d+|^\d*/.exec(version)![0];
}

export interface VersionNote {
  warning: string;
  standsFor: string;
}

/** Undefined unless the address asks for another series than the `version` that answers it. */
export function versionNote({ name, version: given }: CdnAddress, version: string): VersionNote | undefined {
  const [asked, ours] = [seriesOf(given), seriesOf(version)];
  // Lucide does little but add icons between its many series.
  if (["", "0", ours].includes(asked) || name.startsWith("lucide") && asked.startsWith("0")) return;
  return { warning: `${name} ${asked} was answered with version ${ours}`, standsFor: `${name}@${asked}` };
}
