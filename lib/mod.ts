export { AuthenticationError, UievalError, ValidationError } from "./base/errors.ts";
export type { LogLevel, Progress, Reporter } from "./base/reporter.ts";
export { VERSION } from "./base/version.ts";
