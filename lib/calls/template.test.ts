import { expect, test } from "bun:test";
import fc from "fast-check";
import { fillTemplate, templateNames, withImages } from "./template.ts";

const fill = (template, values, hasImage = true) => fillTemplate(template, [{ id: "a", values, hasImage }])[0];

test.each([
  ["Build {{task}}.", { task: "a form" }, "Build a form."],
  ["{{ Task Description }}", { task_description: "x" }, "x"],
  ["{{info.level}} {{count}}", { info: { level: 2 }, count: 0 }, "2 0"],
  ["{{checklist}}", { checklist: ["one", "two"] }, "one\ntwo"],
  ["{{checklist}}", { checklist: [{ title: "one", points: 2n }] }, '[{"title":"one","points":2}]'],
  ['<p style={{color: "red"}} /> {{a}}', { a: 1 }, '<p style={{color: "red"}} /> 1'],
  [
    "style={{width}} style={{ ...rest }} style={{…}} width={{width}}",
    { width: 9 },
    "style={{width}} style={{ ...rest }} style={{…}} width=9",
  ],
  ["<p>\\{{ message }}</p>", {}, "<p>{{ message }}</p>"],
])("%j with %o is %j", (template, values, text) => {
  expect(fill(template, values).text).toBe(text);
});

test("a value is inserted as it is, whatever it holds", () => {
  const value = fc.array(fc.oneof(fc.string(), fc.constantFrom("{{b}}", "{{image}}", "$&", "\\{{a}}"))).map((parts) =>
    parts.join("")
  );
  fc.assert(
    fc.property(value, value, (a, b) => {
      expect(fill("<{{a}}>{{image}}<{{b}}>", { a, b })).toEqual({ text: `<${a}><${b}>`, imagesAt: a.length + 2 });
    }),
    { seed: 1 },
  );
});

test.each([
  ["{{taks}}", { task: "x" }, true, /\{\{taks\}\}, but the fields are task\. Did you mean task\?/],
  ["{{constructor}}", {}, true, /the fields are none/],
  ["{{task}}", { Task: "x", TASK: "y" }, true, /could be the field Task or TASK/],
  ["{{task}}", { task: " " }, false, /every field that the prompt uses is empty/],
  ["{{task}} {{image}}", { task: "x" }, false, /has no image/],
  ["{{image}} {{image}}", {}, true, /more than once/],
  ["{{file}}", { file: { bytes: new Uint8Array(3) } }, true, /can't be sent as text/],
])("%j with %o is refused", (template, values, hasImage, message) => {
  expect(() => fill(template, values, hasImage)).toThrow(message);
});

test("a row that lacks a field is named", () => {
  const rows = [{ task: "x" }, {}].map((values, id) => ({ id: `row${id}`, values, hasImage: true }));
  expect(() => fillTemplate("{{task}}", rows)).toThrow(/row1/);
});

test("the image comes last unless it is placed, and no text part is blank", () => {
  expect(templateNames("{{a}} {{image}} {{a}} \\{{b}}")).toEqual(["a"]);
  expect(["x", "{{image}}\nx", "x{{image}}y"].map((template) => withImages(fill(template, {}), [1])))
    .toEqual([["x", 1], [1, "\nx"], ["x", 1, "y"]]);
});
