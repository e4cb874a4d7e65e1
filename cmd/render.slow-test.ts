import { Buffer } from "node:buffer";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { shipped } from "../lib/render/libraries.ts";
import { parseLines, scratch, TESTDATA, uieval } from "../testing/cli.ts";
import { put } from "../testing/parity-folder.ts";
import { all, BLUE, centres, check, picture, RED, rendered, WHITE, widget } from "../testing/render.ts";

const BOX = "style={{ width: 200, height: 120, background: '#2563eb' }}";

// A new hash makes every stored render stale, so change it only on purpose, and say so in CHANGELOG.md.
test("the shipped scripts, libraries and fonts have the hash that stored renders were made with", () => {
  expect(shipped().hash).toBe("72efc4a2e501");
});

test("recorded replies render with the expected sizes, colours and errors, in input order", async () => {
  const [cwd, file] = [scratch(), join(TESTDATA, "render/replies.jsonl")];
  const { code, stdout, stderr } = await uieval(["render", file, "--out", "out", "--timeout", 4], { cwd });
  const [cases, lines] = [parseLines(readFileSync(file, "utf8")), parseLines(stdout)];
  expect([code, lines.length]).toEqual([1, cases.length]);
  for (const [i, { id, error_code, width, height, centre, warns = false }] of cases.entries()) {
    if (error_code) expect(lines[i]).toEqual({ id, error: expect.any(String), error_code });
    else {
      expect(lines[i]).toEqual({ id, image: `out/${id}.png`, width, height, warnings: warns ? expect.any(Array) : [] });
      expect([id, lines[i].warnings.length > 0, (await picture(join(cwd, lines[i].image))).centre]).toEqual([
        id,
        warns,
        centre,
      ]);
    }
  }
  expect(stderr).toContain("Rendered 11 of 16 items (1 no_code, 1 syntax, 1 runtime, 1 empty, 1 timeout)");
});

test("a component is found in each of its forms", async () => {
  const results = await rendered({
    named: `export const Card = () => <div ${BOX} />;`,
    bare: `function Widget() { const [a] = useState(1); return <div ${BOX} />; }\nfunction Helper() { return null; }`,
    class: `export default class extends React.Component { render() { return <div ${BOX} />; } }`,
    memo: `import React, { memo } from "react";\nexport default memo(() => <div ${BOX} />);`,
    mounted:
      `import { createRoot } from "react-dom/client";\nconst A = () => <div ${BOX} />;\ncreateRoot(document.getElementById("app")!).render(<A />);`,
    expression: `<div ${BOX} />`,
    fragment:
      `export default () => <><style>{".a { width: 200px; height: 120px; background: #2563eb }"}</style><p className="a" /></>`,
    bareCss:
      `export default () => <div className="a"><style>.a { width: 200px; height: 120px; background: #2563eb }</style></div>`,
    types:
      `import type { X } from "nowhere";\nenum S { W = 200 }\nconst id = <T,>(x: T) => x;\nexport default () => <div ${BOX} data-w={id(S.W)} />`,
    tailwind: `export default () => <div className="w-[200px] h-[7.5rem] bg-blue-600" />`,
    withCss:
      '```jsx\nimport "./a.css";\nexport default () => <div className="a" />;\n```\n```css\n.a { width: 200px; height: 120px; background: #2563eb }\n```',
    twoFiles:
      `\`\`\`jsx\nexport default function Card() { return <div ${BOX} />; }\n\`\`\`\n\`\`\`jsx\nimport Card from "./Card";\nexport default () => <Card />;\n\`\`\``,
  });
  expect(centres(results)).toEqual(all(results, BLUE));
  expect(new Set(Object.values(results).map(({ width, height, warnings }) => `${width}x${height}${warnings}`))).toEqual(
    new Set(["200x120"]),
  );
});

test("each failure says what is wrong, and each misleading image has a warning", async () => {
  expect(
    await rendered({
      line: "Here:\n\n```jsx\nexport default () => {\n  return <a b=></a>;\n}\n```",
      package: 'import { Box } from "@mui/material";\nexport default () => <Box>a</Box>;',
      icon: 'import { Unicorn9 } from "lucide-react";\nexport default () => <Unicorn9 />;',
      child: "export default () => <p>{{ a: 1 }}</p>;",
      blank: "<div id=a></div><script>draw()</script>",
      flat: '<div class="widget"></div>',
      tall: '<div style="height:40000px">a</div>',
      long: `<p>${"a".repeat(9e6)}</p>`,
      late: `${widget()}<script>draw()</script>`,
      spills: widget("word ".repeat(200)),
      cut: `${widget()}<div cla`,
      old: `<script src="https://cdn.jsdelivr.net/npm/chart.js@2.9.4"></script>${widget()}`,
    }),
  ).toMatchObject({
    line: { error_code: "syntax", error: expect.stringContaining("line 5") },
    package: { error_code: "unsupported", error: expect.stringContaining("@mui/material") },
    icon: { error_code: "runtime", error: expect.stringContaining("lucide-react has no Unicorn9") },
    child: { error_code: "runtime", error: expect.stringContaining("an object was given as a child") },
    blank: { error_code: "runtime", error: "ReferenceError: draw is not defined" },
    flat: { error_code: "empty" },
    tall: { error_code: "too_large", error: expect.stringContaining("32768") },
    long: { error_code: "too_large", error: expect.stringContaining("8 MB") },
    late: { centre: BLUE, warnings: ["script error: ReferenceError: draw is not defined"] },
    spills: { warnings: ["content is cut off at the widget's edge"] },
    cut: { warnings: ["the code ends in the middle of a tag"] },
    old: { warnings: ["chart.js 2 was answered with version 4"] },
  });
});

test("well-known libraries are served from the shipped copies for every common CDN", async () => {
  const script = (url, more = "") => `<script src="${url}" ${more}></script>`;
  const link = (url) => `<link rel="stylesheet" href="${url}" integrity="sha384-AAAA" crossorigin>`;
  const font = (name, markup) =>
    check(
      `onload = () => document.fonts.ready.then(() => [...document.fonts].some((f) => f.status === "loaded" && f.family.includes("${name}")) && pass())`,
      markup,
    );
  const sized = 'style="width:200px;height:120px"';
  const results = await rendered({
    config: `${
      script("https://cdn.tailwindcss.com?plugins=forms")
    }<script>tailwind.config = { theme: { extend: { colors: { brand: "#2563eb" } } } }</script><div class="widget bg-brand" ${sized}></div>`,
    configGone: `${script("https://cdn.tailwindcss.com")}<div class="widget bg-blue-600 bg-brand" ${sized}></div>`,
    plugin: `${
      script("https://cdn.tailwindcss.com/3.4.1")
    }<script>tailwind.config = { plugins: [(t) => t.addUtilities({ ".mine": { background: "#2563eb" } })] }</script><div class="widget mine" ${sized}></div>`,
    apply: `${
      script("//cdn.tailwindcss.com")
    }<style type="text/tailwindcss">@layer components { .widget { @apply bg-blue-600 } }</style><div class="widget" ${sized}></div>`,
    inTime: check(
      "if (a.offsetWidth === 64) pass()",
      `${script("https://cdn.tailwindcss.com")}<div id="a" class="w-16"></div>`,
    ),
    four: `${
      script("https://cdn.jsdelivr.net/npm/@tailwindcss/browser@4")
    }<style type="text/tailwindcss">@theme { --color-brand: #2563eb }</style><div class="widget bg-brand" ${sized}></div>`,
    two: `${
      link("https://unpkg.com/tailwindcss@^2/dist/tailwind.min.css")
    }<div class="widget bg-blue-600" ${sized}></div>`,
    babel: `${script("https://unpkg.com/react@18/umd/react.development.js")}${
      script("https://cdnjs.cloudflare.com/ajax/libs/react-dom/18.2.0/umd/react-dom.production.min.js")
    }${script("https://unpkg.com/@babel/standalone/babel.min.js")}
      <div id="r"></div><script type="text/babel">ReactDOM.createRoot(r).render(<div className="widget" ${BOX} />)</script>`,
    modules:
      `<div id="r"></div><script type="module">import React, { useState } from "https://esm.sh/react@18"; import { createRoot } from "https://esm.sh/react-dom@18/client";
      createRoot(r).render(React.createElement(() => React.createElement("div", { className: "widget", style: useState({ height: 120, background: "#2563eb" })[0] })))</script>`,
    bootstrap: check(
      'if (getComputedStyle(a).display === "flex" && bootstrap.Modal) pass()',
      `${link("https://cdn.jsdelivr.net/npm/bootstrap@5.3.0/dist/css/bootstrap.min.css")}${
        script(
          "https://cdn.jsdelivr.net/npm/bootstrap@5.3.0/dist/js/bootstrap.bundle.min.js",
          'integrity="sha384-AAAA"',
        )
      }<i id="a" class="d-flex"></i>`,
    ),
    awesome6: font(
      "Font Awesome 6",
      `${
        link("https://cdnjs.cloudflare.com/ajax/libs/font-awesome/6.4.0/css/all.min.css")
      }<i class="fa-solid fa-house"></i>`,
    ),
    awesome5: font(
      "Font Awesome 5",
      `${link("https://use.fontawesome.com/releases/v5.15.4/css/all.css")}<i class="fas fa-home"></i>`,
    ),
    awesome4: font(
      "FontAwesome",
      `${link("http://maxcdn.bootstrapcdn.com/font-awesome/4.7.0/css/font-awesome.min.css")}<i class="fa fa-home"></i>`,
    ),
    material: font(
      "Material Icons",
      `${link("https://fonts.googleapis.com/icon?family=Material+Icons")}<i class="material-icons">home</i>`,
    ),
    symbols: font(
      "Symbols Rounded",
      `${
        link("https://fonts.googleapis.com/css2?family=Material+Symbols+Rounded:opsz@24")
      }<i class="material-symbols-rounded">home</i>`,
    ),
    google: font(
      "Lobster",
      '<style>@import url("https://fonts.googleapis.com/css2?family=Lobster&display=swap");</style><p style="font-family:Lobster">a</p>',
    ),
    lucide: check(
      'lucide.createIcons(); if (document.querySelector("svg path")) pass()',
      `${script("https://unpkg.com/lucide@latest")}<i data-lucide="github"></i>`,
    ),
    chart: `${script("https://cdn.jsdelivr.net/npm/chart.js")}${
      widget('<canvas id="c"></canvas>', "")
    }<script>new Chart(c, { type: "bar", data: { labels: [""], datasets: [{ data: [1], backgroundColor: "#2563eb" }] }, options: { maintainAspectRatio: false, plugins: { legend: false } } })</script>`,
    echarts: `${script("https://cdn.bootcdn.net/ajax/libs/echarts/5.4.3/echarts.min.js")}${
      widget("", "")
    }<script>echarts.init(document.querySelector("div")).setOption({ grid: { top: 0, bottom: 0 }, xAxis: { data: [""] }, yAxis: {}, series: [{ type: "bar", data: [1], color: "#2563eb" }] })</script>`,
    responsive:
      `import { ResponsiveContainer, PieChart, Pie } from "recharts";\nexport default () => <div className="w-48 h-32"><ResponsiveContainer><PieChart><Pie cx="70%" cy="10%" outerRadius={150} data={[{ v: 1 }]} dataKey="v" fill="#2563eb" /></PieChart></ResponsiveContainer></div>`,
    icons:
      `import { FaSquare } from "react-icons/fa";\nimport { Square } from "lucide-react";\nexport default () => <div className="flex w-fit text-blue-600"><Square /><FaSquare size={90} /></div>`,
  });
  expect(centres(results)).toEqual(all(results, BLUE));
  expect(Object.values(results).flatMap(({ id, warnings }) => warnings.map((text) => `${id}: ${text}`))).toEqual([]);
});

test("finite animations are captured at their end, and endless ones at their start", async () => {
  const results = await rendered({
    transition: check("requestAnimationFrame(pass)", "<style>div { transition: 60s 60s }</style>"),
    endless: `<style>div { animation: a 1s infinite } @keyframes a { from, to { background: red } }</style>${widget()}`,
    frames: check("const go = (t) => t < 4000 ? requestAnimationFrame(go) : pass(); go(0)"),
    counter: check(
      "let n = 0; const id = setInterval(() => { document.title = ++n; if (n === 100) clearInterval(id), pass() }, 16)",
    ),
    loading: check("setTimeout(pass, 2000)"),
    clock: `${widget()}<script>setInterval(() => document.querySelector("div").remove(), 1000)</script>`,
    spinning: `${widget()}<script>(function go() { requestAnimationFrame(go); setTimeout(() => {}) })()</script>`,
    waiting: check("for (const end = Date.now() + 500; Date.now() < end;); pass()"),
    smil: widget(
      '<svg width="200" height="120"><rect width="0" height="120" fill="#2563eb"><animate attributeName="width" to="200" dur="30s" fill="freeze"/></rect></svg>',
      "",
    ),
    revealed: check(
      "new IntersectionObserver(([e]) => e.isIntersecting && pass()).observe(a)",
      '<p id="a" style="position:absolute;top:3000px">a</p>',
    ),
  });
  expect(centres(results)).toEqual(all(results, BLUE));
});

test("the clock, random numbers, locale and fonts do not depend on the machine", async () => {
  const code = `${
    widget("", "font-size:9px")
  }<script>setTimeout(() => document.querySelector("div").textContent = [new Date(), Date(), performance.now(), Math.random(),
    crypto.randomUUID(), crypto.getRandomValues(new Uint8Array(2)), new Intl.DateTimeFormat(undefined, { timeStyle: "full" }).format(), 1e6.toLocaleString(), "Ωж字한ع😀"].join(" "), 40)</script>`;
  const zone = check(
    'if (new Date().toString().includes("2025 10:09:00 GMT+0000") && 1e3.toLocaleString() === "1,000" && navigator.language === "en-US") pass()',
  );
  const cwd = scratch();
  put(join(cwd, "none.conf"), "<fontconfig/>");
  const first = await rendered({ a: code, b: code });
  const elsewhere = await rendered({ zone, a: code }, [], {
    env: { TZ: "Asia/Tokyo", LANG: "de_DE.UTF-8", LANGUAGE: "de", FONTCONFIG_FILE: join(cwd, "none.conf") },
  });
  expect([first.b.bytes, elsewhere.a.bytes]).toEqual([first.a.bytes, first.a.bytes]);
  expect(elsewhere.zone.centre).toEqual(BLUE);
});

test("the fonts cover six scripts, and emoji are in colour", async () => {
  const pairs = ["ab", "Ωλ", "жя", "字龍", "あア", "한글", "عش", "😀🎉"];
  const results = await rendered(
    Object.fromEntries([...pairs.join("")].map((char) => [char, widget(char, "font-size:80px")])),
  );
  // Two characters that a font lacks are the same box.
  for (const [a, b] of pairs) expect([a, results[a].bytes === results[b].bytes]).toEqual([a, false]);
  expect(results["😀"].pixels().some((red, i, data) => i % 4 === 0 && red > 240 && data[i + 2] < 80)).toBe(true);
});

test("each preset has its viewport, page and capture", async () => {
  const jsx = (body) => `export default function Widget() { return ${body}; }`;
  const round = "style={{ width: '10vw', height: 120, borderRadius: 40, background: '#2563eb' }}";
  const ours = await rendered({
    plain: jsx(`<h1 className="container"><style>{".container { width: 50px; padding: 5px }"}</style>a</h1>`),
    page: "<body style='margin:0'><div style='height:1500px'></div>",
  });
  expect(ours).toMatchObject({ plain: { width: 60 }, page: { width: 1280, height: 1500, centre: WHITE } });

  const black = await rendered({
    round: jsx(`<div ${round} className="hidden" />`),
    held: jsx(
      `<div style={{ width: 9, height: 9, animation: "a 9s infinite" }}><style>{"@keyframes a { to { background: red } }"}</style></div>`,
    ),
    chart: jsx(
      `<div style={{ width: 200 }}><ReactECharts style={{ height: 120 }} option={{ series: [{ type: "pie", data: [1], color: "#2563eb", radius: 900, center: [0, 0] }] }} /></div>`,
    ),
    icons: `import { Sun } from "lucide-react";\n${jsx("<Sun />")}`,
    bare: "function Widget() { return <p>a</p>; }",
    html: widget(),
  }, ["--preset", "widget2code"]);
  expect(black).toMatchObject({
    round: { width: 192 },
    held: { centre: RED },
    chart: { centre: BLUE },
    icons: { error_code: "runtime" },
    bare: { error_code: "runtime" },
    html: { error_code: "syntax" },
  });
  expect(black.round.at(0, 0)).toEqual([0, 0, 0, 255]);

  const clear = await rendered({
    round: jsx(`<div className="widget" ${round} />`),
    html: `<body style="background:red">${widget("", "border-radius:40px;background:#2563eb")}`,
    preflight: jsx(`<div className="widget w-20 h-20" style={{ padding: 5 }} />`),
    none: "<p>a</p>",
  }, ["--preset", "widget2code-baselines"]);
  expect(clear).toMatchObject({
    round: { width: 40 },
    html: { centre: BLUE },
    preflight: { width: 80 },
    none: { error_code: "empty" },
  });
  expect([clear.round.at(0, 0)[3], clear.html.at(0, 0)[3]]).toEqual([0, 0]);

  expect(
    await rendered({
      page: `<script src="https://cdn.tailwindcss.com"></script><body class="bg-black">${widget()}`,
      failed: "<script>for (;;);</script>",
    }, ["--preset", "design2code", "--timeout", 2]),
  ).toMatchObject({
    page: { width: 1280, height: 720, centre: [0, 0, 0], warnings: [] },
    failed: { width: 1280, height: 960, centre: WHITE, error_code: "timeout" },
  });
});

test("flags override the preset", async () => {
  const flags = ["--viewport", "300x200", "--scale", 2, "--selector", "#a, #b", "--background", "red"];
  expect(await rendered({ a: `${widget()}<p id="a" style="height:50vh;width:50vw"></p>`, b: widget() }, flags))
    .toMatchObject({ a: { width: 300, height: 200, centre: RED }, b: { error_code: "empty" } });
  const padded = 'export default () => <div className="widget w-20 h-20" style={{ padding: 5 }} />';
  expect((await rendered({ padded }, ["--preset", "widget2code-baselines", "--preflight"])).padded.width).toBe(80);
});

test("files and folders are read, ids stay inside the folder, and only uieval's images are overwritten", async () => {
  const cwd = scratch();
  put(join(cwd, "in/2.html"), Buffer.from(`\ufeff${widget()}`, "utf16le"));
  put(join(cwd, "in/10.md"), `\`\`\`\n${widget()}\n\`\`\``);
  put(
    join(cwd, "more.jsonl"),
    [{ id: "../x", code: widget() }, { id: 2, response: widget() }, { id: "c" }].map(JSON.stringify).join("\n"),
  );
  const { code, stdout } = await uieval(["render", "in", "more.jsonl", "--out", "out"], { cwd });
  expect([code, ...parseLines(stdout).map(({ image, error }) => image ?? error)])
    .toEqual([
      1,
      "out/2.png",
      "out/10.png",
      expect.stringMatching(/^out\/_[^/]+$/),
      "out/2-2.png",
      expect.stringContaining("line 3: code: missing"),
    ]);
  expect((await picture(join(cwd, "out/2.png"))).centre).toEqual(BLUE);

  put(join(cwd, "in/10.md"), "No.");
  await uieval(["render", "in/10.md", "--out", "out"], { cwd });
  expect(existsSync(join(cwd, "out/10.png"))).toBe(false);
  put(join(cwd, "in/2.png"), "the data set's own");
  expect(await uieval(["render", "in", "--out", "in"], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("would replace 2.png"),
  });
});

test.each([
  [["b.html"], "cannot render b.html: no such file"],
  [["a.html", "--viewport", "wide"], "such as 1280x720"],
  [["a.html", "--viewport", "99999x1"], "at most 32768"],
  [["a.html", "--background", "blurple"], "expected a CSS colour"],
  [["a.html", "--selector", "##"], "not a CSS selector"],
  [["a.html", "--assets", "none"], "no such folder"],
  [["a.html", "--browser", "/bin/false"], "cannot start the browser"],
])("%j is bad usage", async (args, message) => {
  const cwd = scratch();
  put(join(cwd, "a.html"), widget());
  expect(await uieval(["render", ...args, "--out", "out"], { cwd })).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("without a browser the error gives a command that needs no root, and the browser that it installs is found", async () => {
  const cwd = scratch();
  const env = { PATH: "", UIEVAL_CACHE: join(cwd, "cache") };
  const args = ["render", "-", "--out", "out"];
  expect(await uieval(args, { cwd, env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`chrome-headless-shell@stable --path '${cwd}/cache/browser'`),
  });
  const path = join(
    cwd,
    "cache/browser/chrome-headless-shell/linux-150.0.1.2/chrome-headless-shell-linux64/chrome-headless-shell",
  );
  put(path, "#!/bin/sh\n");
  chmodSync(path, 0o755);
  expect((await uieval(args, { cwd, env })).stderr).toContain(`cannot start the browser ${path}`);
});

test("capturing a tall page or stopping an animation leaves no artefacts in the image", async () => {
  const page = (style, script = "") =>
    `<body style="height:1500px;background:linear-gradient(#eef,#fee)">
    <style>@keyframes float { 50% { transform: translateY(-10px) } }</style>
    <p style="margin:40.5px;padding:16px;box-shadow:0 20px 25px #0002,0 8px 10px #0002;${style}">Card</p>
    <script src="a.js"></script><script src="b.js"></script><script>${script}</script>`;
  const floating = page("animation:float 3s 5s infinite");
  const watching = page("", "onresize = () => document.body.style.background = 'red'");
  const { still, ...others } = await rendered({ still: page(""), floating, again: floating, watching });
  expect(Object.keys(others).filter((id) => others[id].bytes !== still.bytes)).toEqual([]);
});
