// Design2Code's metrics draw their own pages, so a run with those and others renders each sample twice.
import type { Images } from "../sources/read-side.ts";

/**
 * One sample from its two renders. Where the prediction fails in only one of them, the metrics of the other are still
 * computed, so that neither kind of metric changes the other.
 */
export function joinRenders(pictures: Images, pages: Images): Images {
  if (pictures.gt.error || pictures.pred?.error === "failed") return pictures;
  if (pages.gt.error || pages.pred?.error === "failed") return { ...pages, rendering: pictures.rendering };
  const { gt_files, pages: hashes } = pages.rendering ?? {};
  const joined = { ...pictures, pages: pages.pages, rendering: { ...pictures.rendering, gt_files, pages: hashes } };
  const [picture, page] = [pictures.pred, pages.pred];
  if (!picture || !page || !picture.error === !page.error) return { ...joined, notes: pages.notes };

  const [shown, failed] = picture.error ? [page, picture] : [picture, page];
  const which = picture.error ? "the metrics other than Design2Code's" : "Design2Code's metrics";
  const warning = `${which} count at their worst: ${failed.error && failed.reason}`;
  const { error_code, unsupported } = failed.render!;
  const render = { ...shown.render!, error_code, unsupported, warnings: [...shown.render!.warnings, warning] };
  return { ...joined, pred: { ...shown, render }, failedFor: picture.error ? "pictures" : "pages" };
}
