#!/usr/bin/env bash
# Scores one shard of a benchmark in each task of an array, on one GPU. Its arguments go to `uieval bench`:
#
#   sbatch --array=0-3 bench-gpu.sbatch --gt_dir gt --pred_dir predictions --weights weights
#
#SBATCH --job-name=uieval-bench
#SBATCH --array=0-1
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --time=01:00:00
#SBATCH --requeue
#SBATCH --signal=B:USR1@60
#SBATCH --output=uieval-%A_%a.log
#SBATCH --open-mode=append
set -u

# A minute before the time limit: save, and queue again to resume. Slurm itself requeues a task that it preempts.
requeue() {
  kill -USR1 "$!" && wait "$!"
  ((${SLURM_RESTART_COUNT:-0} < 20)) && scontrol requeue "${SLURM_ARRAY_JOB_ID}_${SLURM_ARRAY_TASK_ID}"
  exit 138
}
trap requeue USR1

# The workers decode, measure and draw, and keep the GPU fed. Slurm shows each task its own GPU as device 0.
"${UIEVAL:-uieval}" bench --shard auto --offline --cuda "$@" &
wait "$!"
