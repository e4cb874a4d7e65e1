"""Runs only the reference's metrics that need no network, which its command line cannot do.

without_networks.py THREADS ROUNDS GT PRED [GT PRED ...] scores each pair once and then, warm, ROUNDS times more.
It prints the seconds that a warm pair took.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

from widget_quality.geometry import compute_aspect_dimensionality_fidelity
from widget_quality.layout import compute_layout
from widget_quality.legibility import contrast_ratio
from widget_quality.perceptual import ssim
from widget_quality.style import compute_style
from widget_quality.utils import load_image, resize_to_match


def score(paths):
    gt, original = map(load_image, paths)
    pred = resize_to_match(gt, original)
    return (
        compute_aspect_dimensionality_fidelity(gt, original),
        compute_layout(gt, pred),
        compute_style(gt, pred),
        contrast_ratio(gt) - contrast_ratio(pred),
        ssim(gt, pred, channel_axis=2, data_range=1.0),
    )


threads, rounds = map(int, sys.argv[1:3])
pairs = list(zip(sys.argv[3::2], sys.argv[4::2]))
with ThreadPoolExecutor(threads) as pool:
    list(pool.map(score, pairs))
    start = time.perf_counter()
    done = len(list(pool.map(score, pairs * rounds)))
    print((time.perf_counter() - start) / max(done, 1))
