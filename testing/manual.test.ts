import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { expect, test } from "bun:test";
import { ROOT, scratch, WEIGHTS } from "./cli.ts";
import { fakeProviders } from "./fake.ts";
import { codeBlocks } from "./markdown.ts";
import { run } from "./run.ts";

const DOCS = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md")).map((name) => `docs/${name}`);
const PAGES = ["README.md", ...DOCS];
const read = (page) => readFileSync(join(ROOT, page), "utf8");
const prose = (page) => read(page).replace(/^ *```[^]*?^ *```/gm, "");

const REFERENCE = execFileSync(process.execPath, ["scripts/command-reference.ts"], { cwd: ROOT, encoding: "utf8" });
/** Each command's help, by its words. */
const HELP = new Map(
  [...REFERENCE.matchAll(/^## (.*)\n\n```text\n([^]*?)^```/gm)].map(([, name, help]) => [name, help]),
);

test("docs/cli.md is what --help says; `make docs` rewrites it", () => {
  expect(read("docs/cli.md")).toBe(REFERENCE);
});

test("every command's help has an example of that command", () => {
  expect([...HELP.keys()]).toContain("uieval stats compare");
  const hasExample = ([name, help]) => help.split("\nExamples:\n")[1]?.includes(name);
  expect([...HELP].filter((entry) => !hasExample(entry))).toEqual([]);
});

test("every example in the help and the manual uses flags that its command has", () => {
  const examples = [...PAGES.flatMap((page) => codeBlocks(page, "sh")), ...HELP.values()].join("\n")
    .replaceAll("\\\n", "").replace(/'[^'\n]*'|"[^"\n]*"/g, "").match(/\buieval [a-z][^\n|#&;]*/g);
  expect(examples.length).toBeGreaterThan(30);
  const unknown = examples.flatMap((example) => {
    const help = HELP.get([...HELP.keys()].findLast((name) => `${example} `.startsWith(`${name} `)));
    const known = help.split("\nExamples:\n")[0].match(/--[\w-]+/g);
    return (example.match(/--[\w-]+/g) ?? []).filter((flag) => !known.includes(flag.replaceAll("_", "-")))
      .map((flag) => `${flag} in ${example}`);
  });
  expect(unknown).toEqual([]);
});

test("the README lists every page, and every link leads to a file and a heading", () => {
  expect(DOCS.filter((page) => !read("README.md").includes(`](${page})`))).toEqual([]);
  const anchors = (page) =>
    prose(page).match(/(?<=^#+ ).*/gm).map((title) => title.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"));
  const broken = PAGES.flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return !existsSync(join(ROOT, target)) || anchor && !anchors(target).includes(anchor);
    }).map(([link]) => `${page}: ${link}`)
  );
  expect(broken).toEqual([]);
});

test("the README's examples run", async () => {
  const [cwd, fake] = [scratch(), await fakeProviders()];
  for (const name of ["dist", "testdata"]) symlinkSync(join(ROOT, name), join(cwd, name));
  const env = { ...fake.env, PATH: process.env.PATH, HOME: cwd, UIEVAL_WEIGHTS: WEIGHTS, UIEVAL_OFFLINE: "1" };
  // .ci/run runs the block of make commands.
  const script = codeBlocks("README.md", "sh").filter((block) => !block.startsWith("make ")).join("\n");
  expect(await run(["sh", "-ec", script], cwd, env)).toContain("TextJaccard");
  expect(existsSync(join(cwd, "results/report.html"))).toBe(true);
  expect(fake.calls).not.toBeEmpty();
});

test("the page on agreement runs, and gives the figures that it shows", async () => {
  const [cwd, page] = [scratch(), "docs/agreement.md"];
  for (const name of ["docs", "node_modules", "scripts", "testdata"]) symlinkSync(join(ROOT, name), join(cwd, name));
  const env = { PATH: `${join(ROOT, "dist")}:${process.env.PATH}`, HOME: cwd, UIEVAL_OFFLINE: "1" };
  const output = await run(["sh", "-ec", codeBlocks(page, "sh").join("\n")], cwd, env);
  const tables = codeBlocks(page, "text").filter((block) => !block.startsWith("uieval"));
  expect(tables.map((table) => output.includes(table))).toEqual([true, true]);
});
