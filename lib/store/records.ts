import { z } from "zod";
import { benchRecord } from "./bench-record.ts";
import { a2uiRecord } from "./a2ui-record.ts";
import { judgeRecord } from "./judge-record.ts";
import { runRecord } from "./run-record.ts";

export const storeRecord = z.discriminatedUnion("kind", [runRecord, benchRecord, judgeRecord, a2uiRecord]);

export type StoreRecord = z.infer<typeof storeRecord>;
export type RecordKind = StoreRecord["kind"];
export type RecordOf<Kind extends RecordKind> = Extract<StoreRecord, { kind: Kind }>;
