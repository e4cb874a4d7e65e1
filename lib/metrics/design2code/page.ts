// A page as the reference sees it and as a person does, and the choice between the two.
import { sha256 } from "../../base/sha256.ts";
import type { ErrorCode } from "../../render/errors.ts";
import type { NoteCode, Profile } from "../metric.ts";
import type { Block } from "./blocks.ts";

export const PAGE_BUGS = [
  "scripted",
  "unseen",
  "blockless",
  "cut",
  "rewritten",
  "mismatched",
  "unloaded",
  "crowded",
] as const satisfies NoteCode[];

export type PageBug = typeof PAGE_BUGS[number];

/** A render of a page, and the text that was found on it. */
export interface View {
  png: Uint8Array;
  blocks: Block[];
}

export interface Failure {
  error: string;
  error_code: ErrorCode;
}

/** One side of a sample. It is the same under both profiles. */
export interface Page {
  /** The page as it is, with the text that shows. */
  seen: View | Failure;
  /** The page as the reference prepares it, with the blocks that recolouring finds. */
  reference: View | Failure;
  /** The reference's bugs that touch it. */
  bugs: PageBug[];
}

export type ViewName = "seen" | "reference";

export function isFailure(view: View | Failure): view is Failure {
  return "error" in view;
}

/** The reference's bugs that touch either side. A missing prediction has no page. */
export function bugsOf(gt?: Page, pred?: Page): PageBug[] {
  const bugs = [...gt?.bugs ?? [], ...pred?.bugs ?? []];
  if (bugs.length > 0 || !gt || !pred) return bugs;
  // The reference wraps some predictions in more tags. Each text then gets another colour, and its edges move.
  const isCopy = hashOf(gt.seen) === hashOf(pred.seen);
  return isCopy && hashOf(gt.reference) !== hashOf(pred.reference) ? ["rewritten"] : [];
}

/** The view that a profile takes of both sides: `corrected` leaves the reference's only if a bug touches either. */
export function viewFor(profile: Profile, gt?: Page, pred?: Page): ViewName {
  return profile === "corrected" && bugsOf(gt, pred).length > 0 ? "seen" : "reference";
}

/** The bugs that touch a sample, if a profile can't score its pages; otherwise none. */
export function notesOnFailure(profile: Profile, gt?: Page, pred?: Page): PageBug[] {
  const view = viewFor(profile, gt, pred);
  return [gt, pred].some((page) => page && isFailure(page[view])) ? bugsOf(gt, pred) : [];
}

/** Stands for all that a page's scores and notes depend on. */
export function pageHash({ seen, reference, bugs }: Page): string {
  return sha256([hashOf(seen), hashOf(reference), ...bugs].join());
}

function hashOf(view: View | Failure): string {
  return isFailure(view) ? view.error_code : sha256(sha256(view.png) + JSON.stringify(view.blocks));
}
