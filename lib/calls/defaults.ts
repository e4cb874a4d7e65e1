export const REASONING_EFFORTS = ["none", "low", "medium", "high", "xhigh", "max"] as const;
export const IMAGE_DETAILS = ["auto", "low", "high", "original"] as const;

export const DEFAULT_OUTPUT_DIR = ".uieval";
export const DEFAULT_POLL_INTERVAL_SECONDS = 10;
export const DEFAULT_POLL_TIMEOUT_SECONDS = 86_400;
