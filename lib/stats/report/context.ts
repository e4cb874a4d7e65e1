import type { Details } from "./details.ts";
import type { Pictures } from "./pictures.ts";

/** What the sections of one report share. */
export interface Context {
  pictures: Pictures;
  details: Details;
  badPerMetric: number;
  catastrophicMin: number;
  positiveLabel?: string;
  groundTruths?: ReadonlyMap<string, string>;
}
