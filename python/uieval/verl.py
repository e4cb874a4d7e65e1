"""The module to name in verl's `custom_reward_function.path`, as `pkg://uieval.verl` or by this file's path.

The functions are defined in `uieval.rewards`, because a module that is loaded by path can't be imported by name. That
way they can be pickled, and they share one server.
"""

from uieval.rewards import compute_score, compute_score_async, compute_score_batch

__all__ = ["compute_score", "compute_score_async", "compute_score_batch"]
