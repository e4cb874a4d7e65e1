import { ValidationError } from "../../base/errors.ts";
import type { Books } from "./books.ts";
import { JOB_ID } from "./manifest.ts";

/** The user's word on a job that can't be found. */
export interface Settlement {
  /** The provider's id for the job whose creation was in doubt. */
  adopt?: string;
  /** The id or label of a job to give up on. What it has not brought is bought again. */
  abandon?: string;
}

export async function settleByHand(books: Books, { adopt, abandon }: Settlement): Promise<void> {
  if (abandon !== undefined) {
    const job = books.openJobs.find(({ id, label }) => abandon === id || abandon === label);
    if (!job) throw new ValidationError(`--abandon: ${books.path} has no open job ${abandon}. --status lists its jobs`);
    job.state = "abandoned";
    job.fault = undefined;
  }
  if (adopt !== undefined) {
    const job = books.openJobs.find(({ state }) => state === "creating");
    if (!job) throw new ValidationError(`--adopt: no job of ${books.path} is in doubt`);
    if (!JOB_ID.test(adopt) || books.manifest.jobs.some(({ id }) => id === adopt)) {
      throw new ValidationError(`--adopt: ${adopt} is not the id of a job that the manifest lacks`);
    }
    Object.assign(job, { id: adopt, state: "running", fault: undefined });
  }
  if (adopt !== undefined || abandon !== undefined) await books.save();
}
