export const EXAMPLE_NAMES = ["html", "react", "widget"] as const;

/** A page takes minutes to write. */
export const DEFAULT_TIMEOUT_SECONDS = 600;
export const MAX_REPEAT = 1000;
export const MAX_REVISE = 20;
