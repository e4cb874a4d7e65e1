#!/usr/bin/env bash
# Serves a model with vLLM, and generates one shard with it, in each task of an array. The first argument is the model,
# and the others go to `uieval generate`. Put vLLM's own options in VLLM_ARGS:
#
#   VLLM_ARGS='--max-model-len 32768' sbatch --array=0-3 generate.sbatch ./my-finetune --gt_dir data --run mine
#
#SBATCH --job-name=uieval-generate
#SBATCH --array=0
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --mem=48G
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --signal=B:USR1@60
#SBATCH --output=uieval-generate-%A_%a.log
#SBATCH --open-mode=append
set -u
model=${1:?the first argument is the model to serve}
shift

# Other jobs may share the node, so the port is a free one and the server gets a key of its own.
port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
UIEVAL_SERVER_KEY=$(python3 -c 'import secrets; print(secrets.token_hex(16))')
export UIEVAL_SERVER_KEY
# shellcheck disable=SC2086
VLLM_API_KEY=$UIEVAL_SERVER_KEY "${VLLM:-vllm}" serve "$model" --host 127.0.0.1 --port "$port" ${VLLM_ARGS:-} &
server=$!
trap 'kill "$server" 2>/dev/null' EXIT

# A minute before the time limit: save, and queue again to resume. Slurm itself requeues a task that it preempts.
requeue() {
  [ -n "${generate:-}" ] && kill -USR1 "$generate" && wait "$generate"
  ((${SLURM_RESTART_COUNT:-0} < 20)) && scontrol requeue "${SLURM_ARRAY_JOB_ID}_${SLURM_ARRAY_TASK_ID}"
  exit 138
}
trap requeue USR1

until curl --silent --fail --noproxy '*' --output /dev/null "http://127.0.0.1:$port/health"; do
  kill -0 "$server" 2>/dev/null || { echo "error: vLLM exited before it was ready" >&2; exit 1; }
  sleep 1
done

# The replies are in the store, so stdout is not needed. Shards divide --concurrency, but here each has its own server.
"${UIEVAL:-uieval}" generate --model "$model@http://127.0.0.1:$port/v1" --shard auto \
  --concurrency $((SLURM_ARRAY_TASK_COUNT < 32 ? 32 * SLURM_ARRAY_TASK_COUNT : 1024)) "$@" > /dev/null &
generate=$!
wait "$generate"
