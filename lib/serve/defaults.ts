export const DEFAULT_METRICS = "reward";
export const DEFAULT_HOST = "127.0.0.1";

/** In candidates. */
export const DEFAULT_QUEUE = 1024;

/** As the daemon's lines. */
export const DEFAULT_MAX_BODY_MB = 64;

/** What all the requests that are held may weigh together. */
export const QUEUE_MB = 256;

/** A client that falls silent for this long in the middle of a request gives up its place in the queue. */
export const SILENCE_MS = 60_000;
