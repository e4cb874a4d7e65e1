/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
import { shortcuts, tabLists, themeButton } from "./controls.ts";
import { detailDialog } from "./dialog.ts";
import { parseFilter } from "./filter.ts";
import { itemTable, keepInSight } from "./item-tables.ts";
import { lazyPictures } from "./pictures.ts";
import { pageState } from "./state.ts";
import { largeFigures, viewer } from "./viewer.ts";
import { zooming } from "./zoom.ts";

/** Each is sent to the browser as its own source, so it may use nothing but its arguments from outside its body. */
const PARTS = {
  detailDialog,
  itemTable,
  keepInSight,
  largeFigures,
  lazyPictures,
  pageState,
  parseFilter,
  shortcuts,
  tabLists,
  themeButton,
  viewer,
  zooming,
};

function start(parts: typeof PARTS): void {
  const state = parts.pageState();
  parts.tabLists(state);
  document.querySelectorAll<HTMLElement>(".items").forEach((box, i) => {
    parts.itemTable(box, `table${i}`, state, parts.parseFilter);
    parts.keepInSight(box.querySelector(".scroll")!);
  });
  const [dialog, showLarge] = [document.querySelector("dialog")!, parts.lazyPictures()];
  const largeFigure = parts.largeFigures(showLarge);
  parts.detailDialog(dialog, parts.viewer(largeFigure, showLarge), largeFigure);
  parts.zooming(dialog);
  parts.shortcuts();
  parts.themeButton();
}

export const SCRIPT = `(${start})({\n${
  Object.entries(PARTS).map(([name, part]) => `${name}: ${part}`).join(",\n")
}\n});`;
