/** The hidden subcommand by which the executable becomes a worker. */
export const WORKER_COMMAND = "bench-worker";
