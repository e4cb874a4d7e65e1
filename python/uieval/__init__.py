"""A client of `uieval serve`, with reward functions for TRL and verl."""

from uieval.client import Answer, Client, reward_of
from uieval.errors import ScoreError, ServerError, Timeout, UievalError, Unreachable
from uieval.inputs import Code, InWindow
from uieval.rewards import compute_score, compute_score_async, compute_score_batch, trl_reward, trl_reward_async

__version__ = "0.4.0"

__all__ = [
    "Answer",
    "Client",
    "Code",
    "InWindow",
    "ScoreError",
    "ServerError",
    "Timeout",
    "UievalError",
    "Unreachable",
    "compute_score",
    "compute_score_async",
    "compute_score_batch",
    "reward_of",
    "trl_reward",
    "trl_reward_async",
]
