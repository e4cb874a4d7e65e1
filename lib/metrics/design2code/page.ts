// Each page has two views: as Design2Code's reference code sees it, and as a person does. A profile picks one.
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

/** One side of a sample in both views. It does not depend on the profile. */
export interface Page {
  /** The unmodified page, with its visible text. */
  seen: View | Failure;
  /** The page as the reference prepares it, with the blocks that recolouring finds. */
  reference: View | Failure;
  /** The reference's bugs that affect this page. */
  bugs: PageBug[];
}

export type ViewName = "seen" | "reference";

export function isFailure(view: View | Failure): view is Failure {
  return "error" in view;
}

/** Returns the reference's bugs that affect either side. A missing prediction has no page. */
export function findPageBugs(gt?: Page, pred?: Page): PageBug[] {
  const bugs = [...gt?.bugs ?? [], ...pred?.bugs ?? []];
  if (bugs.length > 0 || !gt || !pred) return bugs;
  // The reference wraps some predictions in extra tags. Each text then gets another colour, and its box shifts.
  const isCopy = hashView(gt.seen) === hashView(pred.seen);
  return isCopy && hashView(gt.reference) !== hashView(pred.reference) ? ["rewritten"] : [];
}

/** Chooses the view for both sides. `corrected` uses the reference's view unless a bug affects either side. */
export function viewFor(profile: Profile, gt?: Page, pred?: Page): ViewName {
  return profile === "corrected" && findPageBugs(gt, pred).length > 0 ? "seen" : "reference";
}

/** Returns the sample's bugs if the profile's view of either page failed, and otherwise none. */
export function notesOnFailure(profile: Profile, gt?: Page, pred?: Page): PageBug[] {
  const view = viewFor(profile, gt, pred);
  return [gt, pred].some((page) => page && isFailure(page[view])) ? findPageBugs(gt, pred) : [];
}

/** Hashes everything that a page's scores and notes depend on. */
export function pageHash({ seen, reference, bugs }: Page): string {
  return sha256([hashView(seen), hashView(reference), ...bugs].join());
}

function hashView(view: View | Failure): string {
  return isFailure(view) ? view.error_code : sha256(sha256(view.png) + JSON.stringify(view.blocks));
}
