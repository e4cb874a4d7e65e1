"""Reward functions for TRL's GRPO trainer and for verl. A model's text is always scored as code."""

from __future__ import annotations

import asyncio
import copy
import functools
import warnings
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any, Literal, Optional

from uieval.client import DEFAULT_TIMEOUT, Answer, Client, Pair, reward_of
from uieval.errors import ScoreError
from uieval.inputs import Code, InWindow, Truth
from uieval.locks import ForkSafeLock
from uieval.transport import run_sync

Rewards = list[Optional[float]]

_WINDOW_COLUMNS = ("viewport", "scale")

_clients_lock = ForkSafeLock()


@dataclass(frozen=True)
class _TrlSettings:
    column: str
    client: Client | None
    gt_is_code: bool
    on_error: str

    def __post_init__(self) -> None:
        if self.on_error not in ("raise", "none"):
            raise ValueError(f"on_error is 'raise' or 'none', not {self.on_error!r}")


def trl_reward(
    column: str = "image",
    *,
    client: Client | None = None,
    gt_is_code: bool = False,
    on_error: Literal["raise", "none"] = "raise",
) -> Callable[..., Rewards]:
    """Makes a function for `GRPOTrainer(reward_funcs=...)`. It can be pickled.

    Args:
        column: The data set's column of ground truths. Columns named `viewport` and `scale` give each one's window.
        client: Default: a shared client, which connects to `UIEVAL_URL` or starts a server on first use.
        gt_is_code: Whether text in that column is code, rather than a path.
        on_error: What to do if scoring a pair fails twice for a reason that is not the model's fault:
            raise a ScoreError, or warn and return None.
    """
    return _bind(uieval_reward, _TrlSettings(column, client, gt_is_code, on_error))


def trl_reward_async(
    column: str = "image",
    *,
    client: Client | None = None,
    gt_is_code: bool = False,
    on_error: Literal["raise", "none"] = "raise",
) -> Callable[..., Coroutine[Any, Any, Rewards]]:
    """As `trl_reward`, but makes a coroutine function, which TRL runs alongside its other async rewards."""
    return _bind(uieval_reward_async, _TrlSettings(column, client, gt_is_code, on_error))


def _bind(function: Callable[..., Any], settings: _TrlSettings) -> functools.partial[Any]:
    # A partial can be pickled, unlike a closure, and `inspect` sees that it is async, unlike an object's `__call__`.
    # The settings go by position, as any keyword could be a column's name.
    bound = functools.partial(function, settings)
    vars(bound)["__name__"] = function.__name__
    return bound


def uieval_reward(settings: _TrlSettings, /, completions: Sequence[Any], **columns: Any) -> Rewards:
    return run_sync(uieval_reward_async(settings, completions, **columns))


async def uieval_reward_async(settings: _TrlSettings, /, completions: Sequence[Any], **columns: Any) -> Rewards:
    if settings.column not in columns:
        raise ValueError(f"there is no column {settings.column!r} of ground truths, only {', '.join(columns)}")
    rows = [
        {name: columns[name][i] for name in _WINDOW_COLUMNS if name in columns}
        for i in range(len(columns[settings.column]))
    ]
    pairs = _pairs(columns[settings.column], rows, map(_completion_text, completions), settings.gt_is_code)
    answers = await _score_with_retry(settings.client or await asyncio.to_thread(_shared_client, None), pairs)
    return [reward_of(answer) if settings.on_error == "raise" else _reward_or_none(answer) for answer in answers]


def _reward_or_none(answer: Answer) -> float | None:
    try:
        return reward_of(answer)
    except ScoreError as error:
        warnings.warn(f"uieval: {error}", RuntimeWarning, stacklevel=2)
        return None


def _completion_text(completion: Any) -> str:
    """Returns a plain completion, or the text of a conversation's last assistant message."""
    if isinstance(completion, str):
        return completion
    replies = [message for message in completion if message.get("role", "assistant") == "assistant"]
    content = (replies[-1].get("content") if replies else None) or ""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part.get("type") == "text")


def compute_score(
    data_source: object, solution_str: str, ground_truth: Any, extra_info: object = None, **options: Any
) -> float:
    """verl's reward function for one response. It takes the options of `compute_score_batch`."""
    return run_sync(compute_score_async(data_source, solution_str, ground_truth, extra_info, **options))


async def compute_score_async(
    data_source: object, solution_str: str, ground_truth: Any, extra_info: object = None, **options: Any
) -> float:
    """As `compute_score`, for the reward managers that await it."""
    return (await _verl_rewards([solution_str], [ground_truth], [extra_info], **options))[0]


def compute_score_batch(
    data_sources: object,
    solution_strs: Iterable[str],
    ground_truths: Iterable[Any],
    extra_infos: Iterable[object] | None = None,
    **options: Any,
) -> list[float]:
    """verl's reward function for its `batch` manager. Raises ScoreError if scoring a pair fails twice.

    The options come from `reward_kwargs`: `url` and `timeout` as for a `Client`, and `gt_is_code` as for `trl_reward`.
    A row's `extra_info` may give its `viewport` and `scale`.
    """
    return run_sync(_verl_rewards(solution_strs, ground_truths, extra_infos, **options))


async def _verl_rewards(
    texts: Iterable[str],
    truths: Iterable[Any],
    rows: Iterable[object] | None,
    /,
    url: str | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    gt_is_code: bool = False,
    **_other_verl_arguments: object,
) -> list[float]:
    pairs = _pairs(truths, () if rows is None else rows, texts, gt_is_code)
    client = copy.copy(await asyncio.to_thread(_shared_client, url))
    client.timeout = timeout
    return [reward_of(answer) for answer in await _score_with_retry(client, pairs)]


def _pairs(truths: Iterable[Any], rows: Iterable[object], texts: Iterable[str], gt_is_code: bool) -> list[Pair]:
    gts = [_parse_truth(value, row, gt_is_code) for value, row in zip(truths, chain(rows, repeat(None)))]
    preds = [Code(text) for text in texts]
    if len(gts) != len(preds):
        raise ValueError(f"there are {len(preds)} completions, but {len(gts)} ground truths")
    return list(zip(gts, preds))


def _parse_truth(value: Any, row: object, is_code: bool) -> Truth:
    if isinstance(value, (list, tuple)):
        if len(value) != 1:
            raise ValueError(f"a row has {len(value)} images: give the ground truth a column of its own")
        value = value[0]
    window = [row.get(name) for name in _WINDOW_COLUMNS] if isinstance(row, Mapping) else []
    return InWindow(Code(value) if is_code else value, *window)


async def _score_with_retry(client: Client, pairs: list[Pair]) -> list[Answer]:
    """Scores the pairs, and retries once those that got no reward, in case a worker crashed."""
    answers = await client.score_pairs_async(pairs, metrics="reward")
    failed = [i for i, answer in enumerate(answers) if answer.get("reward") is None]
    if failed:
        for i, answer in zip(failed, await client.score_pairs_async([pairs[i] for i in failed], metrics="reward")):
            answers[i] = answer
    return answers


_clients: dict[str | None, Client] = {}


def _shared_client(url: str | None) -> Client:
    with _clients_lock:
        if url not in _clients:
            _clients[url] = Client(url)
        return _clients[url]
