import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { expect, test } from "bun:test";
import { ROOT, scratch, WEIGHTS } from "./cli.ts";
import { codeBlocks, commandsOf } from "./markdown.ts";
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
  const broken = [...PAGES, "CHANGELOG.md", "CONTRIBUTING.md", "examples/README.md"].flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return !existsSync(join(ROOT, target)) || anchor && !anchors(target).includes(anchor);
    }).map(([link]) => `${page}: ${link}`)
  );
  expect(broken).toEqual([]);
});

/** Whether a text is as a page shows it. "…" stands for what varies, and the browser's version may move a render's scores a little. */
function isAsShown(printed, shown, { isRendered }) {
  const decimals = /\d+\.\d+/g;
  const pattern = RegExp.escape(isRendered ? shown.replace(decimals, "…") : shown).replaceAll("…", "(.*?)");
  const found = new RegExp(`^${pattern}$`).exec(printed)?.slice(1);
  return found !== undefined &&
    (!isRendered || shown.match(decimals).every((value, i) => Math.abs(value - found[i]) < 0.03));
}

test.each(PAGES)("%s opens with a command, and shows what its commands print", async (page) => {
  expect(read(page).replace(/```sh\nmake [^`]*```/, "").match(/^```(\w+)/m)?.[1]).toBe("console");
  const cwd = scratch();
  for (const name of ["docs", "examples", "lib", "python", "scripts", "testdata"]) {
    symlinkSync(join(ROOT, name), join(cwd, name));
  }
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(ROOT, join(cwd, "node_modules/uieval"));
  symlinkSync(join(ROOT, "node_modules/.bin"), join(cwd, "node_modules/.bin"));
  const PATH = `${join(ROOT, "dist")}:${process.env.PATH}`;
  const env = {
    PATH,
    HOME: cwd,
    UIEVAL_CACHE: join(ROOT, ".cache/test"),
    UIEVAL_WEIGHTS: WEIGHTS,
    UIEVAL_OFFLINE: "1",
  };
  const steps = codeBlocks(page, "console").flatMap(commandsOf);
  const script = steps.map(({ command }) => `${command}printf '\\0'\n`).join("");
  const printed = (await run(["sh", "-c", `exec 2>&1\n${script}`], cwd, env)).split("\0");
  steps.forEach(({ command, output }, i) => {
    const isRendered = command.includes("--metrics reward");
    if (!isAsShown(printed[i], output, { isRendered })) {
      expect(`$ ${command}${printed[i]}`).toBe(`$ ${command}${output}`);
    }
  });
});

test("the page on agreement runs, and gives the figures that it shows", async () => {
  const [cwd, page] = [scratch(), "docs/agreement.md"];
  for (const name of ["docs", "examples", "node_modules", "scripts", "testdata"]) {
    symlinkSync(join(ROOT, name), join(cwd, name));
  }
  const env = { PATH: `${join(ROOT, "dist")}:${process.env.PATH}`, HOME: cwd, UIEVAL_OFFLINE: "1" };
  const output = await run(["sh", "-ec", codeBlocks(page, "sh").join("\n")], cwd, env);
  const tables = codeBlocks(page, "text").filter((block) => !block.startsWith("uieval"));
  expect(tables.map((table) => output.includes(table))).toEqual([true, true]);
});
