/** The width is in pixels, and the timeout in seconds for one surface. */
export const RENDER_DEFAULTS = { width: 640, timeout: 30 };

/** The time limit for one call, in seconds. Writing a whole interface takes far longer than a judge's verdict. */
export const DEFAULT_CALL_TIMEOUT = 300;
