import type { Diagnostics } from "../diagnostics.ts";
import { member, quote } from "../json.ts";
import { type DataPath, resolvePath } from "./data-model.ts";
import type { Component } from "./read-component.ts";
import type { Surface } from "./surface.ts";

const ARRANGES_ONLY: unknown[] = ["Row", "Column", "List"];

/** Warns of a surface that is sure to draw nothing: it has only layout, empty text, and templates over no data. */
export function warnIfBlank(surface: Surface, scopes: Map<Component, DataPath>, diagnostics: Diagnostics): void {
  const { id, data, components, protocol } = surface;
  const shows = ({ json }: Component, scope: DataPath): boolean => {
    if (ARRANGES_ONLY.includes(json.component)) return false;
    if (scope.length > 0 && data.getEach(scope).length === 0) return false;
    if (json.component !== "Text") return true;
    const path = member(json.text, protocol.keys.path);
    const values = typeof path === "string" ? data.getEach(resolvePath(path, scope)) : [json.text];
    return values.some((value) => typeof value === "string" ? value.trim() !== "" : (value ?? null) !== null);
  };
  const root = components.get("root");
  // A shared child may be shown by another parent than the one whose scope is known.
  if (!root || diagnostics.warnings.some(({ code }) => code === "shared_child")) return;
  for (const [component, scope] of scopes) if (shows(component, scope)) return;
  const message = `surface ${
    quote(id)
  } renders blank: it has only layout, and text or lists that are empty or lack data`;
  diagnostics.warn(root.place, "blank_surface", message);
}
