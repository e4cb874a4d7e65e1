/** Seconds. A whole interface, after thinking, takes far longer to write than a verdict. */
export const DEFAULT_CALL_TIMEOUT = 300;
