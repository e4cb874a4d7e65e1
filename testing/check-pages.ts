// Pages for the tests of `check`, each with the findings that it must give and no others.
const LONG = "The quick brown fox jumps over the lazy dog, and then it does so again and again until the sun sets.";
const at = (top, more = "") => `position:absolute;left:20px;top:${top}px;margin:0;${more}`;

/** By id: a page's code, and its findings as `severity rule selector`. Each case has an id, and its own place. */
export const LAYOUTS = {
  defects: [
    `<p id=wide style="width:900px">Wide</p>
    <p id=cut style="height:12px;overflow:hidden">${LONG}</p>
    <p id=dots style="width:90px;white-space:nowrap;overflow:hidden;text-overflow:ellipsis">${LONG}</p>
    <p id=left style="position:relative;left:-60px">Pushed off the left edge</p>
    <p id=under style="${at(300)}">First heading</p><p style="${at(302)}">Second title</p>
    <p id=covered style="${at(400)}">Hidden by a box</p>
    <div style="${at(390, "width:200px;height:50px;background:#fff;pointer-events:none")}"></div>
    <img id=missing src="missing.png" alt="Logo" style="${at(500)}">`,
    [
      "error overflow #wide",
      "error clipped #cut",
      "warning clipped #dots",
      "error clipped #left",
      "error overlap #under",
      "error overlap #covered",
      "error broken-image #missing",
    ],
  ],
  deliberate: [
    `<div style="overflow-x:auto" tabindex=0><table style="width:900px"><tr><td>${LONG}</table></div>
    <span style="position:absolute;width:1px;height:1px;overflow:hidden;clip:rect(0,0,0,0)">For screen readers</span>
    <span style="position:absolute;left:-9999px">Off the page</span>
    <div style="max-height:0;overflow:hidden">A closed panel</div><details><summary>More</summary>${LONG}</details>
    <div class=carousel style="width:200px;overflow:hidden;white-space:nowrap"><span>${LONG}</span></div>
    <div style="position:relative;width:200px">Notifications<b style="position:absolute;left:60px;background:#000;color:#fff">3</b></div>
    <div style="position:relative"><img src="https://example.com/a.jpg" width=200 height=80 alt="">
      <p style="${at(10)}">A caption</p></div>
    <img src="https://example.com/logo.png" alt="Logo">
    <p style="${at(300)}">Behind the dialog</p><dialog open style="${at(290)}">An open dialog</dialog>
    <p style="${
      at(640)
    }">Under a fixed bar</p><div style="position:fixed;inset:auto 0 0;height:40px;background:#eee">Bar</div>
    <script>fetch("https://example.com/data").then((reply) => reply.json())</script>`,
    [],
  ],
  // This page tries to blind every rule from its own scripts.
  tampering: [
    `<p id=wide style="width:900px">Wide</p><div id=host></div>
    <form><input type=hidden name=parentElement><input type=hidden name=id>A form</form><script>
    host.attachShadow({ mode: "closed" }).innerHTML = "<button id=mute style='width:40px;height:40px'></button>";
    window.axe = { run: async () => ({ violations: [] }) };
    window.inspector = { inspect: () => ({ findings: [], hasContent: true }) };
    window.loadInspector = () => {};
    window.__check = { errors: () => "" };
    Object.defineProperty(Element.prototype, "scrollWidth", { get: () => 0 });
    Object.defineProperty(ErrorEvent.prototype, "message", { get: () => "Failed to fetch" });
    Set.prototype.add = function () { return this; };
    addEventListener("error", (event) => event.stopImmediatePropagation(), true);
    onerror = () => true;
    missing();</script>`,
    ["error overflow #wide", "error axe:button-name #host >>> #mute", "error script-error null"],
  ],
  document: [
    "<!doctype html><html><body><h1 id=pale style='color:#bbb'>Pale</h1></body></html>",
    ["error axe:color-contrast #pale", "error axe:document-title html", "error axe:html-has-lang html"],
  ],
};

export const FORM = `import { useEffect, useState } from "react";
export default function App() {
  const [items, setItems] = useState([]);
  const [text, setText] = useState("");
  const [size, setSize] = useState("s");
  const [ticks, setTicks] = useState(0);
  useEffect(() => void setInterval(() => setTicks((n) => n + 1), 1000), []);
  const add = (event) => {
    event.preventDefault();
    if (event.nativeEvent.isTrusted && confirm("Sure?")) setItems([...items, text + " " + size]);
  };
  return <form onSubmit={add}>
    <style>{"#tip { display: none } h1:hover + #tip { display: block } button, input, select { height: 30px }"}</style>
    <h1>List</h1><p id="tip">A tip</p>
    <input aria-label="Item" value={text} onChange={(event) => setText(event.target.value)} />
    <select aria-label="Size" onChange={(event) => setSize(event.target.value)}><option value="s">Small</option><option value="l">Large</option></select>
    <button>Add</button><ul>{items.map((item) => <li>{item}</li>)}</ul><output>[{ticks}]</output>
  </form>;
}`;

/** Turns rows of action, target and value into steps. */
export const steps = (...rows) => rows.map(([action, target, value]) => ({ action, target, value }));

export const FORM_STEPS = steps(
  ["expect_hidden", "#tip"],
  ["hover", "h1"],
  ["expect_visible", "text=a tip"],
  ["fill", "role=textbox[name=Item]", "Tea"],
  ["click", 'role=button[name="Add"]'],
  ["checkpoint", null, "one"],
  ["fill", "input", "Café"],
  ["fill", "select", "Large"],
  ["press", "input", "Enter"],
  ["expect_count", "li", 2],
  ["expect_text", "ul", "Tea s Café l"],
  ["wait", null, 60_999],
  ["expect_text", "output", "[60]"],
  ["wait", null, 1],
  ["expect_text", "output", "[61]"],
  ["checkpoint", null, "two"],
);
