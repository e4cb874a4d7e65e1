/** The width is in pixels, and the timeout in seconds for one surface. */
export const RENDER_DEFAULTS = { width: 640, timeout: 30 };
