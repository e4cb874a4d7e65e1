import type { Item } from "../../stats/kind.ts";
import { definePassAtK } from "../../stats/pass-at-k.ts";
import { type Ending, passed } from "../record.ts";

export const { passAtEachK, defaultK, passAtK, passAtKMeasure, passAtKValue } = definePassAtK<Item & Ending>(passed);
