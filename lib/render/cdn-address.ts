// Parses a CDN URL into a package, a version and a file.

export interface CdnAddress {
  /** The package's name on npm, in lower case. */
  name: string;
  /** The version as the URL spells it, such as `18` or `0.160.0`. Empty means the latest. */
  version: string;
  /** The path within the package, such as `/dist/vue.js`. Empty means its main file. */
  path: string;
  /** The part of the URL before `path`. */
  base: string;
  /** Whether the CDN converts the package to an ES module, as esm.sh does. */
  isConverted: boolean;
}

const HOSTS = new RegExp(
  "(^|\\.)(jsdelivr\\.net|unpkg\\.com|cdnjs\\.cloudflare\\.com|esm\\.sh|esm\\.run|skypack\\.dev|jspm\\.(io|dev)|bootstrapcdn\\.com|" +
    "fontawesome\\.com|bootcdn\\.net|bootcss\\.com|staticfile\\.(org|net)|baomitu\\.com|bytecdntp\\.com|npmmirror\\.com|elemecdn\\.com|" +
    "zstatic\\.net|loli\\.net|getbootstrap\\.com|aspnetcdn\\.com|chartjs\\.org|echarts\\.apache\\.org|ajax\\.googleapis\\.com)$",
);
const CONVERTING_HOSTS = /^(esm\.(sh|run)|cdn\.skypack\.dev|(ga\.)?jspm\.(io|dev))$/;

/** Hosts that serve a single library, each with a replacement that rewrites its paths to a CDN's form. */
const LIBRARY_HOSTS: Record<string, [RegExp, string] | undefined> = {
  "code.jquery.com": [/^\/jquery(?:-([\d.]*\d)|-latest)?(?:\.slim)?(?:\.min)?\.js$/, "/jquery@$1"],
  "cdn.babeljs.io": [/^.*\/babel(\.min)?\.js$/, "/@babel/standalone"],
  "d3js.org": [/^\/d3\.v(\d+)(\.min)?\.js$/, "/d3@$1"],
  "threejs.org": [/^(?=\/(build|examples)\/)/, "/three"],
};

/** What CDNs put before a package's name. */
const PREFIX = /^\/(npm[/:]|ajax\/(libs\/)?|cdn\/expire-[^/]+\/|gh\/[^/]+\/|\w+\/js\/vendors\/|(v\d+|stable)\/)?\*?/;
/** Matches `name@1.2/file` and `name/1.2/file`. */
const PACKAGE = /^((?:@[\w.-]+\/)?[\w.-]+)(?:@([^/]*)|\/([vr]?\d[^/]*)(?=\/))?(\/.*)?$/;

/** The npm names of packages that some CDNs list under another name. */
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

/** Returns undefined if the URL is not on a known CDN or names no package. */
export function parseCdnAddress(url: URL): CdnAddress | undefined {
  const rewrite = Object.hasOwn(LIBRARY_HOSTS, url.hostname) ? LIBRARY_HOSTS[url.hostname] : undefined;
  if (rewrite ? !rewrite[0].test(url.pathname) : !HOSTS.test(url.hostname)) return;
  let cdnPath = url.pathname.replaceAll("%40", "@");
  if (rewrite) cdnPath = url.pathname.replace(...rewrite);
  else if (url.hostname.endsWith("fontawesome.com")) cdnPath = url.pathname.replace(/^\/releases/, "/font-awesome");
  const [, nameInUrl, afterAt, afterSlash, rest = ""] = PACKAGE.exec(cdnPath.replace(PREFIX, "")) ?? [];
  if (!nameInUrl) return;
  const name = NPM_NAMES.get(nameInUrl.toLowerCase()) ?? nameInUrl.toLowerCase();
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

/** Returns the package name of an import: `@mui/material` for `@mui/material/Box`. */
export function packageOf(specifier: string): string {
  return specifier.split("/").slice(0, specifier.startsWith("@") ? 2 : 1).join("/");
}

/** Returns the part of a version that determines compatibility: `18` for 18.3.1, and `0.160` for 0.160.1. */
export function seriesOf(version: string): string {
  return /^0\.\d+|^\d*/.exec(version)![0];
}

export interface VersionNote {
  warning: string;
  /** The package and series that the page requested, such as `echarts@4`. */
  requested: string;
}

/** Returns a warning if the URL requests a different series from the `version` that is served for it. */
export function versionNote(address: CdnAddress, version: string): VersionNote | undefined {
  const { name } = address;
  const requested = seriesOf(address.version);
  const served = seriesOf(version);
  // Lucide's many 0.x series differ in little but added icons.
  if (["", "0", served].includes(requested) || name.startsWith("lucide") && requested.startsWith("0")) return;
  return { warning: `${name} ${requested} was answered with version ${served}`, requested: `${name}@${requested}` };
}
