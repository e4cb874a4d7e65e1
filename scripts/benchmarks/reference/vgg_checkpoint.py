"""Writes torchvision's VGG16 checkpoint from the convolutions in a safetensors file: vgg_checkpoint.py FROM TO.

LPIPS loads the classifier but never runs it, so that keeps its initial weights, which are just as large.
"""

import json
import sys

import torch
import torchvision

source, target = sys.argv[1:]
with open(source, "rb") as file:
    header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    data = bytearray(file.read())

state = torchvision.models.vgg16().state_dict()
for name in state:
    if name.startswith("features."):
        start, end = header[name]["data_offsets"]
        state[name] = torch.frombuffer(data[start:end], dtype=torch.float32).reshape(header[name]["shape"])
torch.save(state, target)
