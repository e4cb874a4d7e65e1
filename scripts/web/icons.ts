// Stores large icon sets as data, one icon per line, so that a page gets only the icons that it names.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { isValidElement, type ReactNode } from "react";
import type { Files } from "./bundle.ts";

export async function iconSets(): Promise<Files> {
  return { ...reactIcons(), "icons/phosphor.txt": await phosphor() };
}

/** Returns a file for each set, and another for the icons that were removed after version 4. */
function reactIcons(): Files {
  const iconsIn = (path: string) => {
    const source = existsSync(path) ? readFileSync(path, "utf8") : "";
    const icons = source.matchAll(/function (\w+) \(props\) \{\s*return GenIcon\((.*)\)\(props\)/g);
    return new Map([...icons].map(([, name, tree]) => [name, `${name} ${tree}`]));
  };
  const files: Files = {};
  const sets = readdirSync("node_modules/react-icons").filter((name) => /^[a-z]+\d?$/.test(name) && name !== "lib");
  for (const set of sets) {
    const current = iconsIn(`node_modules/react-icons/${set}/index.mjs`);
    const older = iconsIn(`node_modules/react-icons-4/${set}/index.esm.js`);
    const removed = [...older].filter(([name]) => !current.has(name));
    files[`icons/react-icons/${set}.txt`] = [...current.values()].join("\n");
    if (removed.length > 0) files[`icons/removed/react-icons/${set}.txt`] = removed.map(([, line]) => line).join("\n");
  }
  return files;
}

/** Returns a line for each Phosphor icon with the shapes of each weight. An alias has the icon's name instead. */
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
