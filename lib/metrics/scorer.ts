import type { Networks } from "../nets/networks.ts";
import type { MetricName, Profile, Scores } from "./table.ts";

/** An image file's bytes, and the name that messages call it by. */
export interface ImageFile {
  name: string;
  bytes: Uint8Array;
}

/** Four corners, the text and its confidence, as `ocr.json` holds them. */
export type Word = [corners: [x: number, y: number][], text: string, confidence: number];

/** Keeps JSON values between runs. It belongs to one profile and one set of weights. */
export interface ValueCache {
  remember<T>(key: string, compute: () => Promise<T>): Promise<T>;
}

export interface ScoreOptions {
  metrics: readonly MetricName[];
  profile: Profile;
  /** Called only for metrics that need a network. */
  networks: Networks;
  /** For the ground truth's side. */
  cache?: ValueCache;
}

export interface Scored {
  /** Rounded as `evaluation.json` holds them; null if not asked for, or refused. */
  scores: Scores;
  /** Why each refused metric was. */
  refused: Partial<Record<MetricName, string>>;
  /** The faults of the reference that touched this pair. */
  notes: string[];
  ocr: { gt: Word[]; pred: Word[] } | null;
}
