/** An error that the user can fix. The message gives the cause and the fix, so no stack trace is needed. */
export class UievalError extends Error {
  override name = "UievalError";
}

/** Invalid usage or input, detected before any work started. */
export class ValidationError extends UievalError {
  override name = "ValidationError";
}

/** A provider's API key is missing or was rejected. */
export class AuthenticationError extends UievalError {
  override name = "AuthenticationError";
}

const SYSTEM_ERRORS: Record<string, string> = {
  EACCES: "permission denied",
  EDQUOT: "the disk quota is used up",
  EEXIST: "a file is in the way",
  EISDIR: "it is a folder",
  ENAMETOOLONG: "the name is too long",
  ENOENT: "no such file or folder",
  ENOSPC: "the disk is full",
  ENOTDIR: "part of the path is not a folder",
  EPERM: "permission denied",
  EROFS: "the file system is read-only",
};

/** Returns the `code` of a system error, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** Returns an error's message. Common file system errors become a short phrase, without the path. */
export function reasonOf(error: unknown): string {
  return SYSTEM_ERRORS[errorCode(error) ?? ""] ?? (error instanceof Error ? error.message : String(error));
}
