#!/usr/bin/env bash
# Installs widget2code-bench-exp from PyPI into the folder $1, with the weights of the folder $2 where it looks for them.
set -euo pipefail
env=$1 weights=$2
[ -f "$env/ready" ] && exit 0

python3 -m venv "$env"
# OpenCV and Pillow are held at the releases whose rounding the recorded values have.
"$env/bin/pip" install --quiet widget2code-bench-exp==0.2.8 'pillow==12.*' \
  'opencv-python==4.13.*' 'opencv-python-headless==4.13.*'

mkdir -p "$env/easyocr/model" "$env/torch/hub/checkpoints"
cp "$weights"/*.pth "$env/easyocr/model"
"$env/bin/python" "$(dirname "$0")/vgg_checkpoint.py" "$weights/model.safetensors" \
  "$env/torch/hub/checkpoints/vgg16-397923af.pth"
"$env/bin/python" "$(dirname "$0")/resave_lpips.py"
touch "$env/ready"
