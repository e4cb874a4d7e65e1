"""Saves the lpips package's coefficients again as a zip: PyTorch 2.16 refuses the older format that they ship in."""

from pathlib import Path

import lpips
import torch

path = Path(lpips.__file__).parent / "weights/v0.1/vgg.pth"
torch.save(torch.load(path, map_location="cpu", weights_only=False), path)
