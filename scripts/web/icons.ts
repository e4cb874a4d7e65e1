// Large sets of icons as data, a line an icon, so that a page gets only the icons that it names.
import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { isValidElement, type ReactNode } from "react";
import type { Files } from "./bundle.ts";

export async function iconSets(): Promise<Files> {
  return { ...reactIcons(), "icons/phosphor.txt": await phosphor() };
}

function reactIcons(): Files {
  const sets = readdirSync("node_modules/react-icons").filter((name) => /^[a-z]+\d?$/.test(name) && name !== "lib");
  return Object.fromEntries(sets.map((set) => {
    const icons = readFileSync(`node_modules/react-icons/${set}/index.mjs`, "utf8").matchAll(
      /function (\w+) \(props\) \{\s*return GenIcon\((.*)\)\(props\)/g,
    );
    return [`icons/react-icons/${set}.txt`, [...icons].map(([, name, tree]) => `${name} ${tree}`).join("\n")];
  }));
}

/** For each icon, the shapes of each weight. Its other names each have a line that names it. */
async function phosphor(): Promise<string> {
  const root = resolve("node_modules/@phosphor-icons/react/dist");
  const shapes = (node: ReactNode): unknown[] => {
    if (Array.isArray(node)) return node.flatMap(shapes);
    if (!isValidElement<{ children?: ReactNode }>(node)) return [];
    return typeof node.type === "string" ? [[node.type, node.props]] : shapes(node.props.children);
  };
  const lines: string[] = [];
  for (const [name, icon] of Object.entries<{ displayName?: string }>(await import(`${root}/index.es.js`))) {
    const original = /^(\w+)Icon$/.exec(icon.displayName ?? "")?.[1];
    if (original === undefined) continue;
    if (name !== original) {
      lines.push(`${name} ${original}`);
      continue;
    }
    const weights: Map<string, ReactNode> = (await import(`${root}/defs/${name}.es.js`)).default;
    lines.push(`${name} ${JSON.stringify([...weights].map(([weight, drawing]) => [weight, shapes(drawing)]))}`);
  }
  return lines.join("\n");
}
