export const DEFAULT_METRICS = "reward";
export const DEFAULT_HOST = "127.0.0.1";
/** How many candidates the server holds at once, waiting or being scored. */
export const DEFAULT_QUEUE = 1024;
/** The same limit that widget2code-bench's daemon has for a line. */
export const DEFAULT_MAX_BODY_MB = 64;
/** The limit on the total size of all requests in the queue. */
export const MAX_QUEUE_MB = 256;
/** A client that sends nothing for this long in the middle of a request is disconnected, to free its place. */
export const IDLE_TIMEOUT_MS = 60_000;
/** How many rollouts `--run` keeps. */
export const DEFAULT_KEEP = 200;
