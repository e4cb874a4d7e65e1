/// <reference types="bun" />
// Bundles the HTML report's script and style sheet. They are saved as JSON, which every runtime and bundler can import.
import { writeJson } from "../lib/base/files.ts";

async function bundle(entry: string): Promise<string> {
  const { outputs } = await Bun.build({ entrypoints: [entry], target: "browser", format: "iife", minify: true });
  return await outputs[0].text();
}

await writeJson("lib/report/page.generated.json", {
  // The script is inlined in the page, so nothing in it may look like the start of a comment or the end of its element.
  script: (await bundle("lib/report/client/main.ts")).replace(/<(?=!--|\/script)/gi, "\\x3C"),
  styles: await bundle("lib/report/client/main.css"),
});
