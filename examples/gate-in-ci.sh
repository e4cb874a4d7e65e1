#!/bin/sh
# Exits 3 if any screenshot is too far from its approved version, and writes the result for the CI server to show.
set -eu

uieval bench --gt_dir testdata/speed/gt --pred_dir testdata/speed/pred --eval_dir results/pull-request \
  --metrics ssim --minimal --fail-if 'min(ssim) < 0.5' --junit results/junit.xml
