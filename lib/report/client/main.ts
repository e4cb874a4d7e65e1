/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
// The report's script. `scripts/build-report-page.ts` bundles it, and `../page.ts` puts it at the end of the page.
import { setUpFoldedLists, setUpSectionLinks, setUpTabs, setUpThemeButton } from "./controls.ts";
import { setUpDialog } from "./dialog.ts";
import { findAll } from "./dom.ts";
import { loadImagesWhenShown } from "./images.ts";
import { setUpItemTable } from "./item-table.ts";
import { setUpViewer } from "./viewer.ts";
import { setUpZoom } from "./zoom.ts";

setUpThemeButton();
findAll("[role=tablist]").forEach(setUpTabs);
findAll(".items").forEach((box, i) => setUpItemTable(box, `table${i}`));
loadImagesWhenShown();
setUpDialog();
setUpViewer();
setUpZoom();
setUpSectionLinks();
setUpFoldedLists();
