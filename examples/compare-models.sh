#!/bin/sh
# Scores two folders of predictions against the same ground truths, and compares them.
set -eu

for model in pred pred2; do
  # These three metrics need no network weights. Leave out --metrics for all twelve.
  uieval bench --gt_dir testdata/speed/gt --pred_dir "testdata/speed/$model" --eval_dir "results/$model" \
    --metrics ssim,palette,geo --minimal > /dev/null
done

uieval stats compare pred2 pred
uieval stats compare pred2 pred --format latex --out results/table.tex
uieval stats report pred2 pred --out results/report.html
