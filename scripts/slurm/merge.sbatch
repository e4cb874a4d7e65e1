#!/usr/bin/env bash
# Writes the tables and the report once every shard is done, or names the shards and samples that are not.
# Its arguments go to `uieval bench --skip_eval`:
#
#   sbatch --dependency=afterany:ARRAY_JOB_ID merge.sbatch --pred_dir predictions
#
#SBATCH --job-name=uieval-merge
#SBATCH --cpus-per-task=1
#SBATCH --mem=2G
#SBATCH --time=00:30:00
#SBATCH --requeue
#SBATCH --output=uieval-merge-%j.log
#SBATCH --open-mode=append

exec "${UIEVAL:-uieval}" bench --skip_eval "$@"
