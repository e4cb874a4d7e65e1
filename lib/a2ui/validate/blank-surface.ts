import type { Diagnostics } from "../diagnostics.ts";
import { member, quote } from "../json.ts";
import { type DataPath, resolvePath } from "./data-model.ts";
import type { Component } from "./read-component.ts";
import type { Surface } from "./surface.ts";

const LAYOUT_COMPONENTS: unknown[] = ["Row", "Column", "List"];

/** Warns if a surface is certain to render blank: it has only layout, empty text, and templates over no data. */
export function warnIfBlank(surface: Surface, scopes: Map<Component, DataPath>, diagnostics: Diagnostics): void {
  const { id, data, components, protocol } = surface;
  const isVisible = ({ json }: Component, scope: DataPath): boolean => {
    if (LAYOUT_COMPONENTS.includes(json.component)) return false;
    if (scope.length > 0 && data.getEach(scope).length === 0) return false;
    if (json.component !== "Text") return true;
    const path = member(json.text, protocol.keys.path);
    const values = typeof path === "string" ? data.getEach(resolvePath(path, scope)) : [json.text];
    return values.some((value) => typeof value === "string" ? value.trim() !== "" : (value ?? null) !== null);
  };
  const root = components.get("root");
  // Only one scope is known for a shared child, and it may have data under another parent.
  if (!root || diagnostics.warnings.some(({ code }) => code === "shared_child")) return;
  for (const [component, scope] of scopes) if (isVisible(component, scope)) return;
  const why = "it has only layout, and text or lists that are empty or lack data";
  diagnostics.warn(root.place, "blank_surface", `surface ${quote(id)} renders blank: ${why}`);
}
