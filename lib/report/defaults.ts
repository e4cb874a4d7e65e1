export const DEFAULT_BAD_PER_METRIC = 20;

/** In Base64, and with the rest of the page, this many MB of images make a file of about 20 MB, which opens quickly. */
export const DEFAULT_EMBED_MB = 12;
/** A larger report would not fit in one JavaScript string. */
export const MAX_EMBED_MB = 300;

/** Every report contains this tag, so that `bench` never deletes a `report.html` that something else wrote. */
export const REPORT_MARK = '<meta name="generator" content="uieval">';
