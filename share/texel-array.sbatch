#!/bin/sh
# Runs one texel batch as a Slurm job array, a shard to each task. Give it the command as you
# would give it to texel:
#
#   sbatch --array=0-15 texel-array.sbatch resize -s 512x512 photos/ -o thumbs/
#
# A task that is requeued, or an array that is submitted again, does only what is left.
# Set TEXEL if the program is not on the PATH.
#
#SBATCH --job-name=texel
#SBATCH --array=0-3
#SBATCH --cpus-per-task=4
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=texel-%A_%a.log
set -eu

command=${1:?give a texel command, such as: resize -s 50% in/ -o out/}
shift

first=${SLURM_ARRAY_TASK_MIN:?submit this script with sbatch}
shards=$((SLURM_ARRAY_TASK_MAX - first + 1))
if [ "$shards" -ne "$SLURM_ARRAY_TASK_COUNT" ]; then
    echo "texel-array: --array must be one range with no gaps, or some files would be left out" >&2
    exit 2
fi

exec "${TEXEL:-texel}" "$command" --resume --shard "$((SLURM_ARRAY_TASK_ID - first))/$shards" \
    -j "$SLURM_CPUS_PER_TASK" "$@"
