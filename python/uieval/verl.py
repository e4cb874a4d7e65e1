"""The module to name in verl's `custom_reward_function.path`, as `pkg://uieval.verl` or by this file's path.

A module that is loaded by its path can't be found again, so the functions are defined elsewhere: they then survive
pickling, and share one server.
"""

from uieval.rewards import compute_score, compute_score_async, compute_score_batch

__all__ = ["compute_score", "compute_score_async", "compute_score_batch"]
