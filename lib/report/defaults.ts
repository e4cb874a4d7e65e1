export const DEFAULT_BAD_PER_METRIC = 20;

/** In Base64 and with the page around them, this many MB of pictures make a file of about 20 MB, which is quick to open. */
export const DEFAULT_EMBED_MB = 12;
/** More would not fit in one string. */
export const MAX_EMBED_MB = 300;

/** What tells a report of ours from another file of that name. */
export const REPORT_MARK = '<meta name="generator" content="uieval">';
