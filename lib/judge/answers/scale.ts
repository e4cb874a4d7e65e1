import type { ValueType } from "../../stats/values.ts";
import { wordsOf } from "./names.ts";

const MAXIMUM =
  /^(?:(?:score|rating|scale) )?(?:max(?:imum)?(?: possible)?(?: (?:score|rating|points|value))?|out ?of)$/;
const SCALE = /^(?:(?:score|rating) )?scale$|^(?:score|rating) range$/;
const TOP = /^[\s*_"[]*(\d+ ?(?:-|–|to|\.\.|,) ?)?(\d+(?:\.\d+)?)(?![\d.]*[a-z%°])/;

/** Whether a JSON member or a labelled line, such as `"max_score": 10` or `Scale: 1-10`, puts a score on another scale. */
export function statesOtherScale(name: string, given: unknown, type: ValueType): boolean {
  if (type.kind !== "number" || !/max|out|scale|range/i.test(name)) return false;
  const words = wordsOf(name).join(" ");
  const isMaximum = MAXIMUM.test(words);
  if (!isMaximum && !SCALE.test(words)) return false;
  const { max } = (given ?? {}) as { max?: unknown };
  const stated = max ?? given;
  const [, bottom, top] = TOP.exec(typeof stated === "string" ? stated : JSON.stringify(stated)) ?? [];
  if (top === undefined) return false;
  // `Scale: 3` may be the score of a criterion with that name.
  return isMaximum || bottom !== undefined || max !== undefined ? Number(top) !== type.max : Number(top) > type.max;
}
