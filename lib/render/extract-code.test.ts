import { expect, test } from "bun:test";
import fc from "fast-check";
import { CodeError } from "./errors.ts";
import { extractCode } from "./extract-code.ts";

const page = (body) => `<!DOCTYPE html>\n<html><head></head><body>${body}</body></html>`;
const component = (body) => `export default function Widget() {\n  return <div>${body}</div>;\n}`;
const fence = (label, text) => `\`\`\`${label}\n${text}\n\`\`\`\n`;
const textOf = (reply, holds) => {
  const code = extractCode(reply, holds);
  return (code.text ?? code.main.text).trim();
};

test.each([
  ["the last version", fence("html", page("a")) + "Better:\n" + fence("html", page("b")), page("b")],
  ["the last that is complete", fence("html", page("a")) + "```html\n<!DOCTYPE html>\n<html><body><p>b", page("a")],
  [
    "a component that is complete",
    fence("jsx", component("a")) + "```jsx\nexport default function W() {\n return <div",
    component("a"),
  ],
  ["the page, not an excerpt after it", fence("html", page("<p>a</p>")) + fence("html", "<b>x</b>"), page("<p>a</p>")],
  [
    "the page, not an abridged copy",
    fence("html", page("a".repeat(200))) + fence("html", page("<!-- ... -->")),
    page("a".repeat(200)),
  ],
  [
    "the component, not its use",
    fence("jsx", component("a")) + fence("jsx", "<Widget />") + fence("sh", "npm i"),
    component("a"),
  ],
  [
    "the component, not its shell",
    fence("jsx", component("a")) + fence("html", page('<div id="root"></div>')),
    component("a"),
  ],
  ["any label", fence("python", page("a")), page("a")],
  ["tildes", `~~~\n${page("a")}\n~~~`, page("a")],
  ["a page between sentences", `Sure, here it is: ${page("a")} I hope that <b>helps</b>.`, page("a")],
  ["a component between paragraphs", `Here you go.\n\n${component("a")}\n\nThis renders a \`<div>\`.`, component("a")],
  ["a fragment between paragraphs", 'Here:\n<p class="a">a</p>\n\nThat is all.', '<p class="a">a</p>'],
  ["a page in answer tags", `<answer>\n${page("a")}\n</answer>`, page("a")],
  ["thinking that the template opened", `${fence("html", page("a"))}</think>\n${page("b")}`, page("b")],
  [
    "a page with a fence of its own",
    fence("html", page("<textarea>\n```js\nlet a\n```\n</textarea>")),
    page("<textarea>\n```js\nlet a\n```\n</textarea>"),
  ],
  ["the same, unfenced", page("<pre>\n```html\n<p>x</p>\n```\n</pre>"), page("<pre>\n```html\n<p>x</p>\n```\n</pre>")],
  ["Windows line ends", fence("html", page("a")).replaceAll("\n", "\r\n"), page("a")],
])("takes %s", (_, reply, code) => expect(textOf(reply)).toBe(code));

test.each([
  ['<div class="a" style="color:red">x</div>', "html"],
  ["<svg viewBox='0 0 1 1'></svg>", "html"],
  ['<div id="r"></div><script type="text/babel">render(<a className="b" />)</script>', "html"],
  ['<div className="a">x</div>', "component"],
  ["<div style={{ color: 'red' }} />", "component"],
  ["// A card\nconst App = () => (\n  <p>a</p>\n);", "component"],
  ['"use client";\nexport function Card() { return <p /> }', "component"],
])("%j is %s, whatever its label", (code, language) => {
  for (const label of ["", "html", "jsx"]) expect(extractCode(fence(label, code)).language).toBe(language);
});

test.each([
  "",
  "I can't do that.",
  "I would use a `<div>` here, but x < y and I can't see the image.",
  `<think>${fence("html", page("a"))}`,
  fence("python", "import os\nprint(1)"),
  fence("css", "a { color: red }"),
  fence("json", '{"a": 1}'),
])(
  "%j holds no code",
  (reply) => expect(() => extractCode(reply)).toThrow(expect.objectContaining({ code: "no_code" })),
);

test("each version of a page gets its own CSS and script blocks in place of its links", () => {
  const linked = page('<link rel="stylesheet" href="style.css"><p>b</p><script src="app.js"></script>');
  const version = (html, n) =>
    fence("html", html) + fence("css", `p { order: ${n} }`) + fence("js", `document.title = "$&${n}";`);
  const text = textOf(version(page("a"), 1) + version(linked, 2));
  expect(text).toMatch(
    /<style>\s*p \{ order: 2 \}\s*<\/style><p>b<\/p><script>\s*document.title = "\$&2";\s*<\/script><\/body>/,
  );
  expect(text).not.toMatch(/order: 1|style\.css|app\.js/);
});

test("a block that only quotes the page is not added to the page", () => {
  const html = page("<script>\n  let a = 1;\n</script>");
  expect(textOf(fence("html", html) + fence("js", "let a = 1;"))).toBe(html);
});

test("a file of code is taken whole, and a reply saved under its name is read as a reply", () => {
  const html = `${page("<think>a</think>")}\n<p>after</p>`;
  for (const holds of ["html", undefined]) expect(textOf(html, holds)).toBe(html);
  expect(textOf(`<think>${page("a")}</think>${fence("html", page("b"))}`, "html")).toBe(page("b"));
});

test.each([["<p>a</p><div cla", 1], ["<style>p { color", 1], ["<p>1 < 2", 0]])(
  "%j has %d warnings of being cut off",
  (code, count) => {
    expect(extractCode(code).warnings).toHaveLength(count);
  },
);

test("prose and thinking around a fenced page never change the extracted code", () => {
  const talk = fc.array(
    fc.constantFrom("Sure!", "Here it is:", "\n", "It uses `<div>`.", "1. Layout", "**Note**", "é字"),
  ).map((all) => all.join(" "));
  fc.assert(
    fc.property(talk, talk, fc.boolean(), fc.constantFrom(page("a"), component("a")), (before, after, thinks, code) => {
      const thought = thinks ? `<think>${fence("html", page("draft"))}</think>` : "";
      expect(textOf(`${thought}${before}\n${fence("", code)}${after}`)).toBe(code);
    }),
    { seed: 1 },
  );
});

test("any text gives code or a CodeError", () => {
  const parts = fc.constantFrom(
    "```",
    "\n",
    "html",
    "<",
    ">",
    "<html>",
    "</html>",
    "<script>",
    "export default ",
    "{",
    "}",
    "a:b",
    "<think>",
    "</think>",
    "/*",
    " ",
  );
  fc.assert(
    fc.property(fc.array(parts, { maxLength: 30 }), (all) => {
      try {
        expect(["html", "component"]).toContain(extractCode(all.join("")).language);
      } catch (error) {
        expect(error).toBeInstanceOf(CodeError);
      }
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test.each(["\n", "<body ", "<link ", "```\n"])("a page is found in a reply that goes on repeating %j", (unit) => {
  const page = "<!doctype html><html><body><p>Hi</p></body></html>";
  expect(extractCode(`Here:\n\`\`\`html\n${page}\n\`\`\`\n${unit.repeat(300_000)}`).text.trim()).toBe(page);
});

const box = '<div class="widget">a</div>';
const json = (value) => JSON.stringify(value);

test.each([
  ["a wrapper that was cut off", `<answer>\n${component("a")}`, component("a")],
  ["the end of a wrapper that the prompt opened", `${component("a")}\n</answer>`, component("a")],
  ["the end of a fence that the prompt opened", `${box}\n\`\`\`\nThat is all.`, box],
  ["a fragment in a wrapper", `<answer>${box}</answer>`, box],
  ["a wrapper in a fence", fence("xml", `<artifact>\n${component("a")}\n</artifact>`), component("a")],
  ["a fence that its wrapper closes", `<answer>\`\`\`html\n${box}\n</answer>`, box],
  ["an unknown wrapper", `<webpage>\n${page("a")}\n</webpage>`, page("a")],
  ["the answer after a plan", `<plan>Use <div class="a"> for it.</plan>\n<answer>${box}</answer>`, box],
  ["the answer after loose thoughts", `I need\nconst a = 1\nfirst.\n<answer>\n${box}\n</answer>`, box],
  ["CDATA", `<file path="a.html"><![CDATA[${page("a")}]]></file>`, page("a")],
  ["a tool's tags", `<write_to_file>\n<path>a.html</path>\n<content>\n${box}\n</content>\n</write_to_file>`, box],
  ["a token before the closing fence", fence("html", `${box}</s>`), box],
  ["text after a token", `${component("a")}<|endoftext|>Human: more`, component("a")],
  ["a start token", `<s> ${box}</s>`, box],
  ["channels", `<|channel|>analysis<|message|><p>b</p><|end|><|channel|>final<|message|>${box}<|return|>`, box],
  ["a draft whose fence is open", `\`\`\`html\n<div>b\n</think>\n${fence("html", box)}`, box],
  ["a fence that was left open", `\`\`\`jsx\n${component("a")}\n${fence("bash", "npm i")}`, component("a")],
  ["a block on one line", `\`\`\`html ${box}\`\`\``, box],
  ["an indented block", `1. Save:\n   \`\`\`html\n   <pre>\n   a\n   </pre>\n   \`\`\``, "<pre>\na\n</pre>"],
  ["the second of two bare pages", `${page("a")}\n${page("b")}`, page("b")],
  ["the second of two bare components", `${component("a")}\n\nOr better:\n\n${component("b")}`, component("b")],
  ["a component before Chinese talk", `${component("a")}\n这是一个组件。`, component("a")],
  ["a fragment after talk about tags", `I'll use <div> and <span> tags.\n\n${box}`, box],
  ["a page after its explanation", `<explanation>A card.</explanation>\n${page("a")}`, page("a")],
  ["a block after a file that is no code", `<file path="README.md">Hi</file>\n${fence("html", box)}`, box],
  ["a JSON string", json(page('<p class="a">\n</p>')), page('<p class="a">\n</p>')],
  ["arguments as text", json({ arguments: json({ code: fence("jsx", component("a")) }) }), component("a")],
  ["fenced JSON", fence("json", json({ reasoning: "<p>b</p>", html: box })), box],
  ["the fragment, not its data", fence("html", box) + fence("json", json({ body: page("b") })), box],
])("reads %s", (_, reply, code) => expect(textOf(reply)).toBe(code));

test.each([
  json({ html: page('\n<p class="a">a</p>\n') }).slice(0, -12),
  `write_file(path="a.html", content=${json(page('\n<p class="a">a</p>'))})`,
  fence("python", `html = ${json(page('\n<p class="a">a</p>'))}`),
  json(page('\n<p class="a">a</p>')).slice(1, -1),
])("%j gives no picture of escapes", (reply) => {
  expect(() => extractCode(reply)).toThrow(expect.objectContaining({ code: "no_code" }));
});

/** Code that holds what would be a marker outside it. */
const TRICKY = [
  page("<answer>42</answer>\n<think>\nhm\n</think>\n<s>old</s>"),
  page("<pre>\n<|im_start|>user\nHi<|im_end|>\n```js\nlet a\n```\n</pre>"),
  page('<script>\nconst end = "</html>";\nconst reply = `\n</answer>\n`;\n</script>'),
  page(`<div>${page("a")}\n${page("b")}</div>`),
  "<p>Now 5, was</p>\n<s>9</s>",
  "<div>\n<answer>\n<b>42</b>\n</answer>\n</div>",
  '<svg width="20" height="10"><text>a</text></svg>',
  component("<s>9</s>\n<answer>\n42\n</answer>\n"),
  `const stops = ["<|im_end|>", "</s>", "</think>"];\n${component("a")}`,
  `const chat = \`\n<think>\nHm.\n</think>\nHi<|im_end|>\n\`;\n${component("a")}`,
  `/**\n * Use:\n * \`\`\`jsx\n * <Widget />\n * \`\`\`\n */\n${component("a")}`,
  `// Ends at <|im_end|>\n${component("a")}`,
  "<script setup>\nconst a = 1;\n</script>\n\n<template>\n  <p>{{ a }}</p>\n</template>",
];

const CUT_OFF = [
  `<!DOCTYPE html>\n<html><body><div>${page("a")}\n${page("b")}\n<p>\nSome text`,
  `<html><body><script>\nicon.innerHTML = '<path d="M7 5"></path><path d="M1 1">';\nconst a = "<html>`,
  "<h1>Title</h1>\nOne line<br>\nAnother line",
];

test.each([...TRICKY, ...CUT_OFF])("%j stays whole, from a file or a row", (code) => {
  for (const holds of [undefined, "html", "component"].slice(0, code.startsWith("<") ? 2 : 3)) {
    expect(textOf(code, holds)).toContain(code);
  }
});

test("the same code gives the same Code under any wrappers, prose, fences and tokens", () => {
  const oneOf = (...values) => fc.constantFrom(...values);
  const talk = oneOf("", "Sure!\n\n", "Here it is, in one `<div>`:\n\n", "## Result\n\n", "好的。\n\n");
  const surroundings = fc.record({
    thinking: oneOf("", "<think>Hm.</think>", `<think>${fence("html", page("draft"))}</think>\n`, "Hm.\n</think>\n\n"),
    before: talk,
    wrapper: oneOf("", "answer", 'artifact type="text/html"', "final_answer", 'boltAction type="file"'),
    run: oneOf("", "```", "````", "~~~"),
    info: oneOf("", "html", "tsx", "jsx showLineNumbers", "js {1,3}"),
    isCut: fc.boolean(),
    after: talk,
    token: oneOf("", "<|im_end|>", "</s>", "<|eot_id|>", "<end_of_turn>\n<eos>", "<｜end▁of▁sentence｜>"),
    lineEnd: oneOf("\n", "\r\n"),
  });
  const comparable = (code) =>
    code.main ? { ...code, main: { ...code.main, line: 0 } } : { ...code, text: code.text.replaceAll("\r", "").trim() };
  fc.assert(
    fc.property(oneOf(page("a"), box, component("a"), ...TRICKY), surroundings, (code, around) => {
      const { thinking, before, wrapper, run, info, isCut, after, token, lineEnd } = around;
      const opening = `${thinking}${before}${wrapper && `<${wrapper}>\n`}${run && `${run}${info}\n`}`;
      const closing = `${run && `\n${run}`}${wrapper && `\n</${wrapper.split(" ")[0]}>`}\n\n${after}`;
      const reply = `${opening}${code}${isCut ? "" : closing}${token}`.replaceAll("\n", lineEnd);
      expect(comparable(extractCode(reply))).toEqual(comparable(extractCode(code)));
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test.each([
  fence("tsx{path=src/App.tsx}", component("a")),
  fence('jsx title="src/App.tsx"', component("a")),
  fence("tsx:src/App.tsx", component("a")),
  fence("src/App.tsx", component("a")),
  fence("tsx", `## src/App.tsx\n${component("a")}`),
  fence("tsx", `// File: ./src/App.tsx\n${component("a")}`),
  `### 1. The page (src/App.tsx)\nIt needs styles.css and Next.js:\n${fence("tsx", component("a"))}`,
  `**src/App.tsx**\n\n${component("a")}`,
  `<boltAction type="file" filePath="src/App.tsx">${component("a")}</boltAction>`,
  json({ files: { "src/App.tsx": component("a") } }),
])("%j names its file", (reply) => expect(extractCode(reply).main.path).toBe("src/App.tsx"));

test("a component's line number is its line in the reply", () => {
  expect(extractCode(`<think>\na\n</think>\nHere:\n${fence("jsx", `## A.jsx\n${component("a")}`)}`).main.line).toBe(7);
});

const files = (named) => Object.entries(named).map(([path, text]) => `### ${path}\n${fence("", text)}`).join("\n");
const part = (name, ...imports) =>
  `${imports.map((from) => `import X from "${from}";\n`).join("")}export default function ${name}() { return <p />; }`;
const mounts = (...imports) =>
  `${imports.map((from) => `import X from "${from}";\n`).join("")}createRoot(root).render(<X />);`;

test.each([
  [{ "Shop.jsx": part("Shop", "./ui/price-tag"), "ui/price-tag.jsx": part("Tag") }, "Shop.jsx"],
  [{ "Shop.jsx": part("Shop", "@/ui"), "ui/index.js": 'export * from "./A";', "ui/A.jsx": part("A") }, "Shop.jsx"],
  [{ "app/page.tsx": part("Home"), "app/shop/page.tsx": part("Shop"), "app/layout.tsx": part("L") }, "app/page.tsx"],
  [{ "A.jsx": part("A"), "A.test.jsx": part("T", "./A"), "vite.config.js": "export default {};" }, "A.jsx"],
  [{ "main.jsx": mounts("./App"), "App.jsx": part("App") }, "main.jsx"],
  [{ "App.js": part("App"), "index.js": mounts("./App", "./reportWebVitals") }, "App.js"],
  [{ "index.html": page("a"), "about.html": page("b") }, undefined],
])("the entry of %j is %s", (named, entry) => {
  const code = extractCode(files(named));
  expect(code.main?.path ?? code.text).toBe(entry ?? page("a"));
});

test("a project has the last whole version of each file, and its data", () => {
  const code = extractCode(
    files({
      "App.jsx": part("App", "./A"),
      "A.jsx": part("Old"),
      "a.css": "p { order: 1 }",
      "d.json": '{"a": "<p>"}',
    }) +
      files({ "A.jsx": part("New"), "a.css": "p { order: 2 }", "lib/n.ts": "export const n = 1;" }) +
      "### App.jsx\n```jsx\nexport default function App() {\n  return <div",
  );
  expect(code).toMatchObject({ main: { text: part("App", "./A") }, css: "p { order: 2 }" });
  expect(code.others.map(({ path, text }) => [path, text]))
    .toEqual([["d.json", '{"a": "<p>"}'], ["A.jsx", part("New")], ["lib/n.ts", "export const n = 1;"]]);
});

test("data in a wrapper is a file, whatever it starts with", () => {
  const reply = `<file path="d.json">[1, 2]</file><file path="A.jsx">${part("A", "./d.json")}</file>`;
  expect(extractCode(reply).others).toEqual([{ path: "d.json", text: "[1, 2]", line: 1 }]);
});

test("one block is several files only if one imports another", () => {
  const joined = (app) => `// App.jsx\n${app}\n\n// A.jsx\nexport const A = () => <p />;`;
  expect(extractCode(joined(part("App", "./A"))).others).toMatchObject([{ path: "A.jsx", line: 5 }]);
  expect(textOf(joined(part("App")))).toBe(joined(part("App")));
});

test("a Vue file without a name gets one", () => {
  expect(extractCode(fence("html", "<template><p /></template>")).main.path).toBe("App.vue");
});

test("a page gets its named files where it links them, and no others", () => {
  const body = '<link rel="stylesheet" href="css/b.css"><link rel="stylesheet" href="./a.css?v=1" media="print">' +
    '<script defer src="late.js"></script><script src="/js/a.js"></script><p>a</p>';
  const text = textOf(files({
    "index.html": page(body),
    "a.css": "a { order: 1 }",
    "css/b.css": "b { order: 2 }",
    "admin.css": "p { order: 3 }",
    "js/a.js": "let a;",
    "late.js": "let late;",
    "server.js": "const app = express();",
  }));
  expect(text.replaceAll("\n", "")).toBe(
    page(
      '<style>b { order: 2 }</style><style media="print">a { order: 1 }</style>' +
        "<script>let a;</script><p>a</p><script>let late;</script>",
    ).replaceAll("\n", ""),
  );
});
