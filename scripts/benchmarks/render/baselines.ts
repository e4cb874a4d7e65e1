/// <reference types="bun" />
// The two ways in which the published scripts render, run in the same browser as uieval for comparison.
import { resolve } from "node:path";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { type Browser, launch } from "puppeteer-core";
import { requireBrowser } from "../../../lib/render/find-browser.ts";
import { shippedFile } from "../../../lib/render/libraries.ts";
import { forEachConcurrently } from "../../../lib/run/stop.ts";

/** The fixed wait of widget2code-baselines, the shortest among the scripts that wait. */
const SLEEP_MS = 60;

/** Imitates Tailwind's Play CDN, which is not on npm, by loading and running the compiler in each page. */
const PLAY_CDN = `${shippedFile("compiler.js")}
  window.styled = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve)).then(async () => {
    const classes = [...document.querySelectorAll("[class]")].flatMap((element) => [...element.classList]);
    document.head.appendChild(document.createElement("style")).append(await compiler.tailwind({ classes, css: "", config: {}, plugins: [] }));
  });`;

function start(): Promise<Browser> {
  const args = ["--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND"];
  return launch({
    executablePath: requireBrowser(undefined, process.env),
    pipe: true,
    args,
    defaultViewport: { width: 1200, height: 1000 },
  });
}

/** Bundles a component, as the published script does with esbuild. */
async function bundled(code: string): Promise<string> {
  const [entry, widget] = [resolve("entry.jsx"), resolve("widget.jsx")];
  const mount =
    `import { createRoot } from "react-dom/client"; import Widget from "${widget}"; createRoot(root).render(<Widget />);`;
  const { outputs } = await Bun.build({
    entrypoints: [entry],
    files: { [entry]: mount, [widget]: code },
    format: "iife",
    define: { "process.env.NODE_ENV": '"production"' },
    jsx: { development: false },
  });
  return outputs[0].text();
}

async function shoot(browser: Browser, code: string, sleepMs: number): Promise<void> {
  const isHtml = code.startsWith("<");
  const page = await browser.newPage();
  await page.setContent(
    isHtml
      ? code.replace(/<script src[^>]*>/, () => `<script>${PLAY_CDN.replace(/<(?=!--|\/script)/g, "\\x3C")}`)
      : '<div id="root"></div>',
  );
  if (!isHtml) await page.addScriptTag({ content: await bundled(code) });
  await page.evaluate("window.styled");
  const widget = await page.waitForSelector(".widget");
  await sleep(sleepMs);
  await widget!.screenshot();
  await page.close();
}

/** Renders as Design2Code does: a new browser for each item, and no wait. */
export function browserForEach(codes: string[], limit: number): Promise<void> {
  return forEachConcurrently(codes, async (code) => {
    const browser = await start();
    await shoot(browser, code, 0).finally(() => browser.close());
  }, { limit });
}

/** Renders as widget2code-baselines does. Each worker has a browser, since tabs would queue for screenshots. */
export async function pageForEach(codes: string[], limit: number): Promise<void> {
  const queue = codes.values();
  await Promise.all(Array.from({ length: limit }, async () => {
    const browser = await start();
    for (const code of queue) await shoot(browser, code, SLEEP_MS);
    await browser.close();
  }));
}
