import type { Reporter } from "../../base/reporter.ts";
import type { Books } from "./books.ts";
import type { Remote } from "./remote.ts";

/** What every step of a batch works with. */
export interface Session {
  books: Books;
  remote: Remote;
  pollMs: number;
  signal?: AbortSignal;
  reporter: Reporter;
}
