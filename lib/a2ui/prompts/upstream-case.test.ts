import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { create, fenced, remove } from "../../../testing/a2ui.ts";
import { scratch } from "../../../testing/cli.ts";
import { validateReply } from "../validate/validate-reply.ts";
import { requiredProtocol } from "../versions/protocols.ts";
import { loadPrompts } from "./load-prompts.ts";
import { createTask, undeclaredSurfaceHint } from "./task.ts";
import { refuseOtherCatalogs } from "./upstream-case.ts";

const BASIC = "specification/{version}/catalogs/basic/catalog.json";

function load(name, content) {
  const path = join(scratch(), name);
  writeFileSync(path, content);
  return loadPrompts(path, requiredProtocol("0.9"));
}

test("an upstream case is read from YAML as from JSON, and its description is its default target", async () => {
  const yaml = `# Two cases.
- name: tea
  dataset: drinks
  description: A menu with two teas.
  catalog: "${BASIC}"
  promptText: |
    Show the teas.
  role_description: You run a tea shop.
  allowed_surface_ids: [menu]
- {name: ours, prompt: Hello., description: Only a note.}
`;
  const prompts = await load("cases.yaml", yaml);
  expect(prompts).toEqual([{
    name: "tea",
    prompt: "Show the teas.",
    surfaces: [],
    expect: {},
    system_prompt: 'You run a tea shop.\n\nUse no other surface ids than these: "menu".',
    target: "A menu with two teas.",
    catalog: BASIC,
  }, { name: "ours", prompt: "Hello.", surfaces: [], expect: {} }]);
  expect(await load("cases.json", JSON.stringify(Bun.YAML.parse(yaml), null, 2))).toEqual(prompts);
});

test.each([
  ["U2FsdGVkX1abc\n", "is encrypted"],
  ["name: a\nprompt: b\n", "must hold a list"],
  ["- name: a\n  prompt: [\n", "is not valid YAML"],
  ["- name: a\n  prompt: b\n- name: c\n", "item 2: prompt: missing"],
])("YAML that holds no prompts says why: %#", async (content, message) => {
  await expect(load("cases.yml", content)).rejects.toThrow(message);
});

test("a case is run only against its own catalog", () => {
  const check = (protocol, hasCustom, ...catalogs) => () =>
    refuseOtherCatalogs(catalogs.map((catalog, i) => ({ name: `p${i}`, catalog })), requiredProtocol(protocol), {
      hasCustom,
    });
  expect(check("0.9.1", false, BASIC, "specification/v0_9/json/basic_catalog.json", undefined)).not.toThrow();
  expect(check("1.0", false, BASIC, "catalogs/basic/v1/catalog.json")).not.toThrow();
  expect(check("0.9", false, "catalogs/v1_0/basic/catalog.json")).toThrow("pass --protocol 1.0");
  expect(check("0.9", false, "shop/basic/catalog.json")).toThrow("pass that file as --catalog");
  expect(check("0.9", true, "shop/catalog.json")).not.toThrow();
  expect(check("0.9", true, "shop/catalog.json", BASIC)).toThrow("different catalogs");
});

test("a prompt that mentions an uncreated surface gets a hint about its surfaces key", () => {
  const hintFor = (prompt, ...messages) => {
    const task = createTask({ name: "close", prompt, surfaces: [], expect: {} }, {});
    return undeclaredSurfaceHint(task, validateReply(fenced(...messages), task.validation));
  };
  expect(hintFor("Remove main.", remove())).toEndWith('give it "surfaces": ["main"]');
  expect(hintFor("Remove it.", remove())).toBeUndefined();
  expect(hintFor("Remove main.", create(), remove(), remove())).toBeUndefined();
});
