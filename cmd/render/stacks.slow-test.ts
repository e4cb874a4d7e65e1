import { once } from "node:events";
import { readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "bun:test";
import sharp from "sharp";
import { shipped } from "../../lib/render/libraries.ts";
import { Renderer } from "../../lib/render/renderer.ts";
import { parseLines, scratch, TESTDATA, uieval } from "../../testing/cli.ts";
import { put } from "../../testing/parity-folder.ts";
import { all, BLUE, centres, check, rendered, widget } from "../../testing/render.ts";

const GREY = [204, 204, 204];
const SIZE = "w-[200px] h-[120px]";
const TILE = `<div className="${SIZE} bg-[#2563eb]" />`;

let auto;
beforeAll(async () => auto = await Renderer.open({ workers: 1 }));
afterAll(() => auto.close());

/** A reply of several files, of which the first is the entry. An empty path leaves a file unnamed. */
function project(files, css = "") {
  const [main, ...others] = files.map(([path, text]) => ({ text, line: 1, path: path || undefined }));
  return { language: "component", main, others, css, warnings: [] };
}

async function drawn(codes, renderer = auto) {
  const results = {};
  for (const [id, code] of Object.entries(codes)) {
    const result = results[id] = await renderer.render({ code });
    if (!result.png) continue;
    const centre = { left: result.width >> 1, top: result.height >> 1, width: 1, height: 1 };
    result.centre = [...await sharp(result.png).extract(centre).removeAlpha().raw().toBuffer()];
    result.png = result.png.toBase64();
  }
  return results;
}

/** Each is a blue 200x120 tile, with nothing to warn of. */
function expectTiles(results) {
  const seen = ({ error, centre, width, height, warnings, unsupported = [] }) =>
    error ?? [centre, width, height, warnings, unsupported];
  const summary = Object.fromEntries(Object.entries(results).map(([id, result]) => [id, seen(result)]));
  expect(summary).toEqual(all(results, [BLUE, 200, 120, [], []]));
}

const script = (url) => `<script src="${url}"></script>`;

test("the executable draws each common stack", async () => {
  const cases = parseLines(readFileSync(join(TESTDATA, "render/stacks.jsonl"), "utf8"));
  const results = await rendered(Object.fromEntries(cases.map(({ id, code }) => [id, code])));
  for (const { id, width, height, centre, within = 0 } of cases) {
    expect(results[id]).toMatchObject({ id, width, height, warnings: [] });
    const distance = Math.max(...centre.map((value, i) => Math.abs(value - results[id].centre[i])));
    expect(distance, id).toBeLessThanOrEqual(within);
  }
});

test("every library of the list loads", async () => {
  const names = Object.keys(shipped().modules).filter((name) => !name.startsWith("uieval/") && name !== "vue");
  const imports = names.map((name) =>
    `import "${name.replace(/^shadcn\/(?=ui)/, "@/components/").replace("shadcn/", "@/")}";`
  );
  expect(names.length).toBeGreaterThan(150);
  expectTiles(await drawn({ all: `${imports.join("\n")}\nexport default () => ${TILE};` }));
});

test("a reply's files import each other, by path and then by name", async () => {
  const tile = `export default function Tile() { return ${TILE}; }`;
  const red = 'export default function Tile() { return <p className="bg-red-600">no</p>; }';
  const shows = (from) => `import Tile from "${from}"; export default () => <Tile />;`;
  expectTiles(
    await drawn({
      relative: project([["src/a/App.tsx", shows("./Tile")], ["src/a/Tile.tsx", tile], ["src/b/Tile.tsx", red]]),
      index: project([["src/App.tsx", shows("~/parts/tile")], ["src/parts/tile/index.tsx", tile]]),
      kebab: project([["App.tsx", shows("src/components/blue-tile.jsx")], ["components/BlueTile.tsx", tile]]),
      unnamed: project([["", shows("./components/tile")], ["", tile]]),
      overOurs: project([["app/page.tsx", shows("@/components/ui/button")], ["components/ui/button.tsx", tile]]),
      data: project([
        [
          "App.tsx",
          `import size from "./size.json"; import { colour } from "@/data"; import logo from "./logo.svg";
        import styles from "./App.module.css"; import "./index.css";
        export default () => <div title={logo} className={styles.tile} style={{ width: size.Width, background: colour }} />;`,
        ],
        ["size.json", '{ "Width": 200 }'],
        ["", 'export const colour = <string> (import.meta.env.VITE_COLOUR ?? process.env.COLOUR ?? "#2563eb");'],
      ], ".tile { height: 120px }"),
      mounted: project([
        [
          "main.tsx",
          `import { createRoot } from "react-dom/client"; import Tile from "./Tile";
        createRoot(document.getElementById("app")!).render(<Tile />);`,
        ],
        ["Tile.tsx", tile],
      ]),
      config: project([
        ["App.jsx", `export default () => <div className="${SIZE} bg-primary" />;`],
        [
          "tailwind.config.js",
          `const colors = require("tailwindcss/colors");
        module.exports = { theme: { extend: { colors: { primary: colors.blue[600] } } }, plugins: [require("tailwindcss-animate")] };`,
        ],
      ]),
    }),
  );
});

test("Next.js pages get their layouts, server components, fonts and themes", async () => {
  const button =
    `import { Button } from "@/components/ui/button"; export default () => <Button className="${SIZE} flex" />;`;
  const page = [
    "app/shop/page.tsx",
    `export const metadata = { title: "Shop" };
    export default async function Page({ params }) { await params; return <div className="h-full bg-[var(--ink)]" />; }`,
  ];
  const layout = [
    "app/layout.tsx",
    `import { Analytics } from "@vercel/analytics/next"; import type { Metadata } from "next";
    export default ({ children }) => <html><head /><body className="[--ink:#2563eb]">{children}<Analytics /></body></html>;`,
  ];
  const inner = [
    "app/shop/layout.tsx",
    `export default ({ children }) => <main className="${SIZE}">{children}</main>;`,
  ];
  const elsewhere = ["app/blog/layout.tsx", "export default () => <p>Blog</p>;"];
  expectTiles(
    await drawn({
      layouts: project([page, inner, layout, elsewhere]),
      redirect: project([
        ["app/page.tsx", 'import { redirect } from "next/navigation"; export default () => redirect("/shop/1");'],
        [
          "app/(store)/shop/[id]/page.tsx",
          `import { usePathname } from "next/navigation";
          export default ({ params }) => usePathname() === "/shop/" + params.id && ${TILE};`,
        ],
      ]),
      layoutAsEntry: project([layout, page, inner]),
      dynamic: project([
        [
          "pages/index.tsx",
          `import dynamic from "next/dynamic"; import { useRouter } from "next/router";
        const Tile = dynamic(() => import("../Tile"), { ssr: false });
        export default () => useRouter().pathname === "/" && <Tile />;`,
        ],
        ["Tile.tsx", `export default () => ${TILE};`],
      ]),
      styledJsx:
        `export default () => <div className="a"><style jsx>{\`:global(.a:empty) { width: 200px; height: 120px; background: #2563eb }\`}</style></div>;`,
      react19: `import { createContext, use } from "react"; const Ink = createContext("red");
      const Tile = () => <div className="${SIZE}" style={{ background: use(Ink) }} />;
      export default () => <Ink value="#2563eb"><Tile /></Ink>;`,
      wholeColour: project([["App.tsx", button]], "@tailwind base; :root { --primary: #2563eb }"),
      threeNumbers: project(
        [["App.tsx", button]],
        "@tailwind base; @layer base { :root { --primary: 221.2 83.2% 53.3% } }",
      ),
      version4: project(
        [["App.tsx", button]],
        '@import "tailwindcss"; @import "tw-animate-css"; @theme { --color-primary: #2563eb }',
      ),
      ownClass: project(
        [["App.tsx", 'export default () => <div className="bg-primary" />;']],
        ".bg-primary { width: 200px; height: 120px; background: #2563eb }",
      ),
      droppedIcon:
        `import { SiAmazonaws } from "react-icons/si"; export default () => <div className="${SIZE} bg-[#2563eb]"><SiAmazonaws /></div>;`,
    }),
  );
});

test("Vue's single-file components have their parts, types and scoped styles", async () => {
  const child = `<script>export default { props: ["colour"] };</script>
    <template><div><p :style="{ background: colour }" /></div></template><style scoped>p { height: 120px; margin: 0 }</style>`;
  const app =
    `<script setup lang="ts">import { ref } from "vue"; import Swatch from "./Swatch.vue"; const colour = ref<string>("#2563eb");</script>
    <template><div class="w-[200px]"><Swatch :colour="colour" /><p /></div></template>`;
  const main = 'import { createApp } from "vue"; import App from "./App.vue"; createApp(App).mount("#app");';
  const { broken, throws, ...tiles } = await drawn({
    parts: project([["App.vue", app], ["Swatch.vue", child]]),
    mounted: project([["main.js", main], ["App.vue", app], ["Swatch.vue", child]]),
    broken: project([["App.vue", "<template>\n<div></template>"]]),
    throws: project([["App.vue", "<script setup>draw()</script><template><p>a</p></template>"]]),
  });
  expectTiles(tiles);
  expect(broken).toMatchObject({ error_code: "syntax", error: "line 2: Element is missing end tag." });
  expect(throws).toMatchObject({ error_code: "runtime", error: "ReferenceError: draw is not defined" });
});

test("motion's finite animations are captured at their end and endless ones at their start, reproducibly", async () => {
  const moving = (props, above = "") =>
    `import { motion } from "motion/react"; export default () => <div className="w-[200px]">${above}
      <motion.div className="h-[120px] bg-[#2563eb]" ${props} /></div>;`;
  const codes = {
    late: moving('initial={{ scale: 0 }} animate={{ scale: 1 }} transition={{ delay: 600, type: "spring" }}'),
    endless: moving("animate={{ x: [0, 900], opacity: [1, 0] }} transition={{ repeat: Infinity, duration: 7 }}"),
    inView: moving(
      "initial={{ opacity: 0 }} whileInView={{ opacity: 1 }} viewport={{ amount: 0.5 }}",
      '<div className="h-[900px]" />',
    )
      .replace("h-[120px]", "h-[1000px]"),
    wrapped: `import { motion } from "framer-motion"; import Link from "next/link"; const Moving = motion(Link);
      export default () => <Moving href="/" className="block ${SIZE} bg-[#2563eb]" initial={{ opacity: 0 }} animate={{ opacity: 1 }} />;`,
    card: readFileSync(join(TESTDATA, "render/pricing.tsx"), "utf8"),
  };
  const first = await drawn(codes);
  expect(centres(first)).toMatchObject({ late: BLUE, endless: BLUE, inView: BLUE, wrapped: BLUE });
  expect(first.card).toMatchObject({ width: 320, height: 200 });
  expect(await drawn(Object.fromEntries(Object.entries(codes).reverse()))).toEqual(first);
});

test("pages get three.js, Vue 2 and modules in each of the ways that CDNs offer them", async () => {
  const module = (code) => `${check("")}<script type="module">${code}</script>`;
  expectTiles(
    await drawn({
      r128: check(
        'if (THREE.REVISION === "128" && THREE.OrbitControls) pass()',
        script("https://cdnjs.cloudflare.com/ajax/libs/three.js/r128/three.min.js") +
          script("https://cdn.jsdelivr.net/npm/three@0.128.0/examples/js/controls/OrbitControls.js"),
      ),
      converted: module(`import * as THREE from "https://esm.sh/three@0.160.0";
      import { OrbitControls } from "https://esm.sh/three@0.160.0/examples/jsm/controls/OrbitControls";
      if (OrbitControls.prototype instanceof THREE.EventDispatcher) pass()`),
      vue2: check('if (Vue.version.startsWith("2.")) pass()', script("https://cdn.jsdelivr.net/npm/vue@2/dist/vue.js")),
      vueModule: module(
        'import { ref } from "https://unpkg.com/vue@3/dist/vue.esm-browser.js"; if (ref(1).value) pass()',
      ),
      google: check(
        "if ($.fn.jquery) pass()",
        script("https://ajax.googleapis.com/ajax/libs/jquery/3.6.0/jquery.min.js"),
      ),
      d3: check("if (d3.scaleLinear) pass()", script("https://d3js.org/d3.v7.min.js")),
    }),
  );
});

test("a missing library is unsupported, and a model's mistake is a runtime failure", async () => {
  const uses = (name, from) => `import { ${name} } from "${from}"; export default () => <${name} />;`;
  const gsap = "https://cdnjs.cloudflare.com/ajax/libs/gsap/3.12.2/gsap.min.js";
  const lacking = (text) => ({ error_code: "unsupported", error: expect.stringContaining(text) });
  const ownFault = (text) => ({ error_code: "runtime", error: expect.stringContaining(text), unsupported: [] });
  const warns = (text) => ({ centre: BLUE, warnings: [expect.stringContaining(text)], unsupported: [] });
  expect(
    await drawn({
      package: uses("Box", "@mui/material/Box"),
      unused: `import { Box } from "@mui/material"; export default () => ${TILE};`,
      hostileName: uses("Box", "a;reboot"),
      dynamic:
        'import { lazy } from "react"; const Map = lazy(() => import("react-leaflet")); export default () => <Map />;',
      otherVersion: uses("Switch", "react-router-dom"),
      throws: `${script(gsap)}<script>gsap.to()</script>`,
      ownWords: `${script(gsap)}<script>throw new Error("gsap is not available")</script>`,
      blank: `${script(gsap)}<div id="app"></div>`,
      module: '<script type="module">import "https://esm.sh/@headlessui/vue@1"</script>',
      oldApi: `${script("https://unpkg.com/d3@3/d3.min.js")}<script>d3.scale.linear()</script>`,
      shows: script(gsap) + script("https://code.jquery.com/ui/1.13.2/jquery-ui.js") + widget(),
      sheet: `import "swiper/css"; export default () => ${TILE};`,
      file: uses("Header", "./Header"),
      component: uses("Rating", "@/components/ui/rating"),
      name: uses("CardBody", "@/components/ui/card"),
      icon: uses("SearchIcon", "@heroicons/react/24/solid"),
      iconSet: uses("XyHome", "react-icons/xy"),
      echarts4: script("https://cdn.jsdelivr.net/npm/echarts@4.9.0/dist/echarts.min.js") + widget(),
      react17: script("https://unpkg.com/react@17/umd/react.development.js") + widget(),
      recharts2: `<script type="module">import "https://esm.sh/recharts@2"</script>${widget()}`,
      bengali: widget("আজকের আবহাওয়া"),
      escaped: widget("&#x0ba4;"),
      hidden: widget("<p hidden>আজকের</p>"),
    }),
  ).toMatchObject({
    package: lacking("npm install @mui/material, then --packages DIR"),
    unused: { centre: BLUE, unsupported: [] },
    hostileName: { error_code: "unsupported", error: expect.not.stringContaining("npm install") },
    dynamic: lacking("npm install react-leaflet"),
    otherVersion: { error_code: "unsupported", error: expect.stringMatching(/react-router-dom with Switch.*DIR$/) },
    ownWords: lacking("Without it: Error: gsap is not available"),
    throws: { ...lacking("npm install gsap"), unsupported: [gsap] },
    blank: lacking(gsap),
    module: lacking("npm install @headlessui/vue"),
    oldApi: lacking("npm install d3@3"),
    shows: { centre: BLUE, unsupported: [gsap, "https://code.jquery.com/ui/1.13.2/jquery-ui.js"] },
    sheet: { centre: BLUE, unsupported: ["https://unpkg.com/swiper/css"] },
    file: ownFault("./Header, which the reply does not contain"),
    component: ownFault("@/components/ui/rating"),
    name: ownFault("has no CardBody"),
    icon: ownFault("has no SearchIcon"),
    iconSet: ownFault("react-icons/xy"),
    echarts4: warns("echarts 4 was answered with version 5"),
    react17: warns("react 17 was answered with version 18"),
    recharts2: warns("recharts 2 was answered with version 3"),
    bengali: warns("--fonts system"),
    escaped: warns("Tamil"),
    hidden: { warnings: [] },
  });
});

test("an image of known size is a flat box, which is not artwork", async () => {
  const image = (src, more = "") =>
    `<div class="widget" style="width:fit-content"><img src="${src}" alt="${
      "Words ".repeat(30)
    }" style="display:block" ${more}></div>`;
  const photo = "https://example.com/team.png";
  const sized = {
    picsum: image("https://picsum.photos/seed/7/200/120"),
    unsplash: image("https://images.unsplash.com/photo-1?w=200&h=120&fit=crop"),
    coloured: image("https://via.placeholder.com/200x120/ff0000/000000?text=Hi"),
    local: image("/placeholder.svg?width=200&height=120"),
    attributes: image(photo, 'width="200" height="120"'),
    proportions: `<style>img { width: 200px; height: auto }</style>${image(photo, 'width="500" height="300"')}`,
    css: `<style>img { width: 200px; height: 120px }</style>${image(photo)}`,
    background: widget("", "background:url(https://placehold.co/50)"),
  };
  const { unsized, ...boxes } = await drawn({ ...sized, unsized: image(photo) });
  expect(boxes.picsum).toMatchObject({ width: 200, height: 120, centre: GREY, warnings: [] });
  expect(Object.keys(boxes).filter((id) => boxes[id].png !== boxes.picsum.png)).toEqual([]);
  expect(boxes.css.warnings).toEqual([`blocked a request for ${photo}`]);
  expect(unsized.warnings).toContain(`an image did not load: ${photo}`);
  for (const code of [sized.local, sized.css, sized.background]) {
    expect((await auto.render({ code, findsArtwork: true })).artwork.regions).toEqual([]);
  }
  const mosaic = widget('<img src="https://placehold.co/2" style="float:left">'.repeat(400), "");
  expect((await auto.render({ code: mosaic, findsArtwork: true })).artwork.regions).toMatchObject([{
    kind: "picture",
  }]);
});

test("a published preset allows only the packages and images that its script would load", async () => {
  const image = (src) => `<img class="widget" src="${src}" style="width:200px;height:120px">`;
  expect(
    await rendered({
      motion: 'import { motion } from "framer-motion"; export default () => <p className="widget">a</p>;',
      shadcn: 'import { Card } from "@/components/ui/card"; export default () => <Card className="widget">a</Card>;',
      service: image("https://placehold.co/200x120"),
      local: image("/api/placeholder/200/120"),
    }, ["--preset", "widget2code-baselines"]),
  ).toMatchObject({
    motion: { error_code: "runtime" },
    shadcn: { error_code: "runtime" },
    service: { centre: GREY, warnings: [] },
    local: { warnings: expect.arrayContaining([expect.stringContaining("did not load")]) },
  });
});

/** A folder whose `node_modules` has packages, each given as its manifest and its files. */
function installed(packages) {
  const dir = scratch();
  for (const [folder, [manifest, files]] of Object.entries(packages)) {
    const name = folder.split("node_modules/").at(-1);
    const everything = { "package.json": JSON.stringify({ name, version: "1.2.3", ...manifest }), ...files };
    for (const [path, text] of Object.entries(everything)) put(join(dir, "node_modules", folder, path), text);
  }
  return dir;
}

test("--packages serves imports and CDN URLs, runs only in the browser, and reads only its folder", async () => {
  const heard = [];
  const server = createServer((socket) => heard.push(socket.destroy())).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const dir = installed({
    "@acme/tiles": [{ exports: { ".": { node: "./server.js", import: "./tiles.mjs" }, "./parts/*": "./lib/*.js" } }, {
      "tiles.mjs":
        `import { createElement, useState } from "react"; import size from "./size.json"; import { ink } from "./lib/ink.js";
        export * from "./lib/ink.js";
        export const Tile = () => createElement("div", { style: { ...size, background: useState(ink)[0] } });`,
      "size.json": '{ "width": 200, "height": 120 }',
      "lib/ink.js": 'export { default as ink } from "ink";',
    }],
    "@acme/tiles/node_modules/ink": [{ version: "2.0.0", browser: { fs: false } }, {
      "index.js": 'require("fs"); module.exports = process.env.NODE_ENV === "production" && "#2563eb";',
    }],
    "ink": [{ unpkg: "dist/ink.js" }, { "index.js": 'module.exports = "red";', "dist/ink.js": "self.INK = true;" }],
    "react": [{}, { "index.js": 'throw new Error("a second React");' }],
    "clsx": [{}, { "index.js": `module.exports = () => "${SIZE} bg-[#2563eb]";` }],
    "caller": [{}, {
      "index.js": `globalThis.ranPackage = true; fetch("http://127.0.0.1:${server.address().port}/").catch(() => {});`,
    }],
    "climber": [{}, { "index.js": 'module.exports = require("../../secret.js");' }],
    "linker": [{}, {}],
  });
  put(join(dir, "secret.js"), "self.INK = true;");
  symlinkSync(join(dir, "secret.js"), join(dir, "node_modules/linker/index.js"));
  const renderer = await Renderer.open({ workers: 1, packages: dir });
  onTestFinished(() => renderer.close());
  expect(renderer.settings.packages).toStartWith(
    "@acme/tiles@1.2.3 caller@1.2.3 climber@1.2.3 clsx@1.2.3 ink@1.2.3 ink@2.0.0 ",
  );
  expect(auto.settings).not.toHaveProperty("packages");

  const imports = (from) => `import "${from}"; export default () => ${TILE};`;
  const component = 'import { Tile } from "@acme/tiles"; export default () => <Tile />;';
  const tiles = await drawn({
    component,
    subpath:
      `import { ink } from "@acme/tiles/parts/ink"; export default () => <p className="${SIZE}" style={{ background: ink }} />;`,
    overOurs: 'import clsx from "clsx"; export default () => <div className={clsx()} />;',
    script: check("if (INK) pass()", script("https://unpkg.com/ink@1")),
    cdnjs: check("if (INK) pass()", script("https://cdnjs.cloudflare.com/ajax/libs/ink/1.0.0/ink.min.js")),
    module: `${
      check("")
    }<script type="module">import { ink } from "https://esm.sh/@acme/tiles"; if (ink === "#2563eb") pass()</script>`,
    again: component,
  }, renderer);
  expectTiles(tiles);
  expect(tiles.again.png).toBe(tiles.component.png);

  const { caller, ...escapes } = await drawn({
    caller: imports("caller"),
    climber: imports("climber"),
    dots: imports("ink/../../secret.js"),
    link: imports("linker"),
    linkByAddress: `${script("https://unpkg.com/linker/index.js")}<script>INK && document.write("read")</script>`,
    dotsInAddress: `${
      script("https://unpkg.com/ink/..%2f..%2fsecret.js")
    }<script>INK && document.write("read")</script>`,
  }, renderer);
  expect(caller).toMatchObject({ centre: BLUE, warnings: [expect.stringContaining("blocked")] });
  expect([heard, globalThis.ranPackage]).toEqual([[], undefined]);
  expect(escapes).toMatchObject(all(escapes, { error_code: "unsupported" }));
  expectTiles(await rendered({ component }, ["--packages", join(dir, "node_modules")]));
});

test("--packages refuses a folder that is absent, has no packages or has a damaged one", async () => {
  const cwd = scratch();
  put(join(cwd, "damaged/node_modules/a/package.json"), "{");
  put(join(cwd, "empty/page.html"), widget());
  for (const [dir, why] of [["absent", "no such folder"], ["empty", "npm install NAME"], ["damaged", "as JSON"]]) {
    const refusal = await uieval(["render", "empty/page.html", "--out", "out", "--packages", dir], { cwd });
    expect(refusal).toMatchObject({ code: 2, stderr: expect.stringContaining(why) });
  }
});

test("code that would render wrongly without a missing feature is unsupported, and the feature is named", async () => {
  const vue = (template, rest = "") => `\`\`\`vue\n<template>${template}</template>${rest}\n\`\`\``;
  const card = '<div class="card">Hi</div>';
  const results = await rendered({
    "@/components/ui/button": vue(
      "<Button>Go</Button>",
      '<script setup>import { Button } from "@/components/ui/button"</script>',
    ),
    "<v-btn>": vue("<div><v-btn>Go</v-btn></div>"),
    "vue@2": vue(card, '<script>import Vue from "vue"; export default Vue.extend({})</script>'),
    "Sass": vue(card, '<style lang="scss">\n$red: #c00;\n.card { color: $red }</style>'),
    "a web worker": '<body><script>new Worker(URL.createObjectURL(new Blob([""])))</script>',
    nested: vue(
      `<main>${card}<router-link to="/">Home</router-link></main>`,
      '<style lang="scss">main { width: 90px; .card { height: 50px } }</style>',
    ),
  });
  const { nested, ...lacking } = results;
  for (const [name, result] of Object.entries(lacking)) {
    expect(result).toMatchObject({ error_code: "unsupported", error: expect.stringContaining(name) });
    expect(result.error).not.toMatch(/npm install (a|the)\b/);
  }
  expect(nested.width).toBe(90);
});
