import { reasonOf, ValidationError } from "../../base/errors.ts";
import { ImageError } from "../../image/decode.ts";
import type { MetricName } from "../../metrics/metrics.ts";
import { scoreCandidates, type Scored, scoreFills, type ScoreOptions, type SideFile } from "../../metrics/scorer.ts";

/** One pair to score. Tasks and results are plain data, so that they can be sent between processes. */
export interface Task {
  gt: SideFile;
  /** Null scores the ground truth against a black and a white image. */
  pred: SideFile | null;
  metrics: readonly MetricName[];
  pictures: boolean;
}

/** A pair's scores, without the intermediates that only its pictures need. */
export type PairScores = Omit<Scored, "details">;

export type TaskResult =
  | { status: "scored"; scored: PairScores; pictures?: Map<MetricName, Uint8Array> }
  | { status: "filled"; black: PairScores; white: PairScores }
  | { status: "bad_image"; side: "ground truth" | "prediction"; kind: ImageError["kind"]; reason: string }
  | { status: "failed"; reason: string };

/** Rejects only for errors that would affect every task, such as weights that can't be loaded. */
export type ScoreTask = (task: Task) => Promise<TaskResult>;

type RunOptions = Omit<ScoreOptions, "metrics">;

/** Scores tasks in this process. If there are several, each must have a prediction, and only those may differ. */
export async function runTasks(tasks: Task[], options: RunOptions): Promise<TaskResult[]> {
  const [{ gt, metrics, pictures }] = tasks;
  try {
    if (!tasks[0].pred) return [{ status: "filled", ...await scoreFills(gt, { ...options, metrics }) }];
    const results: TaskResult[] = [];
    const predictions = tasks.map(({ pred }) => pred!);
    for (const scored of await scoreCandidates(gt, predictions, { ...options, metrics, details: pictures })) {
      const { details: _, ...scores } = scored;
      const drawn = pictures ? await (await import("../../metrics/picture/draw.ts")).drawPictures(scored) : undefined;
      results.push({ status: "scored", scored: scores, pictures: drawn });
    }
    return results;
  } catch (error) {
    if (error instanceof ValidationError) throw error;
    if (!(error instanceof ImageError)) return tasks.map(() => ({ status: "failed", reason: reasonOf(error) }));
    if (tasks.length > 1) {
      // Score the tasks one by one, to find which has the bad image.
      const results: TaskResult[] = [];
      for (const task of tasks) results.push(...await runTasks([task], options));
      return results;
    }
    const side = error.file === gt.name ? "ground truth" : "prediction";
    return [{ status: "bad_image", side, kind: error.kind, reason: error.message }];
  }
}
