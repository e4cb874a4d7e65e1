"""Reward functions for TRL's GRPO trainer and for verl. A model's text is always scored as code."""

from __future__ import annotations

import asyncio
import copy
import functools
import math
import warnings
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from statistics import fmean
from typing import Any, Literal, NamedTuple, Optional

from uieval.client import DEFAULT_TIMEOUT, Answer, Client, Pair, Urls, parse_urls, reward_of
from uieval.errors import ScoreError
from uieval.inputs import Code, InWindow
from uieval.locks import ForkSafeLock
from uieval.transport import run_sync

Rewards = list[Optional[float]]
OnError = Literal["raise", "none"]

_clients: dict[tuple[str, ...], Client] = {}
_clients_lock = ForkSafeLock()


class _Row(NamedTuple):
    """One rollout, with its values as the trainer passed them."""

    completion: Any
    truth: Any
    viewport: Any
    scale: Any


@dataclass(frozen=True)
class _TrlSettings:
    column: str
    client: Client | None
    gt_is_code: bool
    on_error: str
    viewport_column: str | None
    scale_column: str | None

    def __post_init__(self) -> None:
        _check_on_error(self.on_error)


def trl_reward(
    column: str = "image",
    *,
    client: Client | None = None,
    gt_is_code: bool = False,
    on_error: OnError = "raise",
    viewport_column: str | None = "viewport",
    scale_column: str | None = "scale",
) -> Callable[..., Rewards]:
    """Makes a function for `GRPOTrainer(reward_funcs=...)`, which can be pickled.

    The function also logs the reward's parts and the share of each `error_code`, as `uieval/COLUMN/NAME`.

    Args:
        column: The data set's column of ground truths.
        client: Default: a shared client, which connects to `UIEVAL_URL` or starts a server on first use.
        gt_is_code: Whether text in that column is code, rather than a path.
        on_error: What to do with a row that can't be scored for a reason that is not the model's fault: raise an
            error, or warn and return None.
        viewport_column: The column of each row's viewport, or None. A column with the default name may be absent.
        scale_column: Likewise, the column of each row's device pixels per CSS pixel.
    """
    return _bind(uieval_reward, _TrlSettings(column, client, gt_is_code, on_error, viewport_column, scale_column))


def trl_reward_async(
    column: str = "image",
    *,
    client: Client | None = None,
    gt_is_code: bool = False,
    on_error: OnError = "raise",
    viewport_column: str | None = "viewport",
    scale_column: str | None = "scale",
) -> Callable[..., Coroutine[Any, Any, Rewards]]:
    """Like `trl_reward`, but makes a coroutine function, which TRL runs alongside its other async rewards."""
    return _bind(uieval_reward_async, _TrlSettings(column, client, gt_is_code, on_error, viewport_column, scale_column))


def _bind(function: Callable[..., Any], settings: _TrlSettings) -> functools.partial[Any]:
    # A partial can be pickled, unlike a closure, and `inspect` sees that it is async, unlike an object's `__call__`.
    # The settings are passed by position, because any keyword could be a column's name.
    bound = functools.partial(function, settings)
    vars(bound)["__name__"] = function.__name__
    return bound


def uieval_reward(settings: _TrlSettings, /, completions: Sequence[Any], **columns: Any) -> Rewards:
    return run_sync(uieval_reward_async(settings, completions, **columns))


async def uieval_reward_async(settings: _TrlSettings, /, completions: Sequence[Any], **columns: Any) -> Rewards:
    def read_column(name: str | None, optional_name: str | None = None) -> Any:
        if name is not None and name in columns:
            return columns[name]
        if name is None or name == optional_name:
            return repeat(None)
        raise ValueError(f"there is no column {name!r}, only {', '.join(columns)}")

    truths = read_column(settings.column)
    _check_lengths(completions, truths)
    viewports = read_column(settings.viewport_column, "viewport")
    scales = read_column(settings.scale_column, "scale")
    rows = list(map(_Row, completions, truths, viewports, scales))
    step = getattr(columns.get("trainer_state"), "global_step", None)
    meta = {"step": step} if isinstance(step, int) else None

    client = settings.client or await asyncio.to_thread(_shared_client, None)
    answers = await _score_rows(client, rows, settings.gt_is_code, settings.on_error, meta)
    rewards = [_checked_reward(answer, settings.on_error) for answer in answers]

    # Older versions of TRL pass neither function. The column's name keeps two reward functions' logs apart.
    prefix = f"uieval/{settings.column}"
    if callable(log_metric := columns.get("log_metric")) and answers:
        part_names, error_codes = await client._reward_names()
        rendered = [answer for answer in answers if _has_reward(answer) and "error_code" not in answer]
        # Every rank logs every name at every step, so that ranks can be averaged. TRL ignores NaN.
        for name in part_names:
            values = [answer["reward_parts"][name] for answer in rendered]
            log_metric(f"{prefix}/{name}", fmean(values) if values else math.nan)
        flags = [_error_flags(answer, error_codes) for answer in answers]
        for name in flags[0]:
            log_metric(f"{prefix}/{name}", fmean(row[name] for row in flags))
    if callable(log_extra := columns.get("log_extra")):
        for name in ("error_code", "error"):
            log_extra(f"{prefix}/{name}", [answer.get(name, "") for answer in answers])
    return rewards


def compute_score(
    data_source: object, solution_str: str, ground_truth: Any, extra_info: object = None, **options: Any
) -> dict[str, float]:
    """verl's reward function for one response. See `compute_score_batch` for its options and its result."""
    return run_sync(compute_score_async(data_source, solution_str, ground_truth, extra_info, **options))


async def compute_score_async(
    data_source: object, solution_str: str, ground_truth: Any, extra_info: object = None, **options: Any
) -> dict[str, float]:
    """Like `compute_score`, for the reward managers that await it."""
    return (await _verl_scores([solution_str], [ground_truth], [extra_info], **options))[0]


def compute_score_batch(
    data_sources: object,
    solution_strs: Iterable[str],
    ground_truths: Iterable[Any],
    extra_infos: Iterable[object] | None = None,
    **options: Any,
) -> list[dict[str, float]]:
    """verl's reward function for its `batch` manager.

    Each result has the same keys: the reward as `score` and `acc`, the reward's parts, `error_CODE` for each
    `error_code`, and `unscored`.

    The options come from `reward_kwargs`: `url` and `timeout` as for a `Client`, and `gt_is_code`, `on_error`,
    `viewport_column` and `scale_column` as for `trl_reward`. The two columns are keys of each row's `extra_info`. verl
    needs a number for every row, so under `on_error="none"` a bad row gets a warning, `score` 0 and `unscored` 1.
    """
    return run_sync(_verl_scores(solution_strs, ground_truths, extra_infos, **options))


async def _verl_scores(
    texts: Iterable[str],
    truths: Iterable[Any],
    extra_infos: Iterable[object] | None,
    /,
    url: Urls | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    gt_is_code: bool = False,
    on_error: str = "raise",
    viewport_column: str | None = "viewport",
    scale_column: str | None = "scale",
    **_other_verl_arguments: object,
) -> list[dict[str, float]]:
    _check_on_error(on_error)
    texts, truths = list(texts), list(truths)
    _check_lengths(texts, truths)
    rows = []
    for text, truth, extra_info in zip(texts, truths, chain(() if extra_infos is None else extra_infos, repeat(None))):
        fields = extra_info if isinstance(extra_info, Mapping) else {}
        rows.append(_Row(text, truth, fields.get(viewport_column), fields.get(scale_column)))
    client = copy.copy(await asyncio.to_thread(_shared_client, url))
    client.timeout = timeout
    answers = await _score_rows(client, rows, gt_is_code, on_error)
    part_names, error_codes = await client._reward_names()

    results = []
    for answer in answers:
        reward = _checked_reward(answer, on_error)
        score = 0.0 if reward is None else reward
        parts = {name: 0.0 if reward is None else float(answer["reward_parts"][name]) for name in part_names}
        # verl takes `acc` as its main validation metric, and DAPO's configurations filter groups by it.
        results.append({"score": score, "acc": score, **parts, **_error_flags(answer, error_codes)})
    return results


def _check_on_error(on_error: str) -> None:
    if on_error not in ("raise", "none"):
        raise ValueError(f"on_error must be 'raise' or 'none', not {on_error!r}")


def _check_lengths(completions: Sequence[Any], truths: Sequence[Any]) -> None:
    if len(completions) != len(truths):
        raise ValueError(f"there are {len(completions)} completions, but {len(truths)} ground truths")


def _shared_client(url: Urls | None) -> Client:
    urls = () if url is None else parse_urls(url)
    with _clients_lock:
        if urls not in _clients:
            _clients[urls] = Client(urls or None)
        return _clients[urls]


async def _score_rows(
    client: Client, rows: list[_Row], gt_is_code: bool, on_error: str, meta: Mapping[str, Any] | None = None
) -> list[Answer]:
    """Returns an answer for each row. Under `on_error="none"`, a bad row gets an answer with only an `error`."""
    is_lenient = on_error == "none"
    answers: dict[int, Answer] = {}
    pairs: dict[int, Pair] = {}
    for index, row in enumerate(rows):
        try:
            pairs[index] = _to_pair(row, gt_is_code)
        except Exception as error:
            if not is_lenient:
                raise
            answers[index] = {"error": f"{type(error).__name__}: {error}"}
    # Pairs that get no reward are tried a second time, in case a worker crashed.
    for _ in range(2):
        answers.update(zip(pairs, await client._score(list(pairs.values()), "reward", meta, is_lenient)))
        pairs = {index: pair for index, pair in pairs.items() if not _has_reward(answers[index])}
    return [answers[index] for index in range(len(rows))]


def _to_pair(row: _Row, gt_is_code: bool) -> Pair:
    truth = row.truth
    if isinstance(truth, (list, tuple)):
        if len(truth) != 1:
            raise ValueError(f"a row has {len(truth)} images: put the ground truth in a separate column")
        truth = truth[0]
    gt = InWindow(Code(truth) if gt_is_code else truth, row.viewport, row.scale)
    return gt, Code(_completion_text(row.completion))


def _completion_text(completion: Any) -> str:
    """Returns a plain completion, or the text of a conversation's last assistant message."""
    if isinstance(completion, str):
        return completion
    replies = [message for message in completion if message.get("role", "assistant") == "assistant"]
    content = (replies[-1].get("content") if replies else None) or ""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part.get("type") == "text")


def _has_reward(answer: Answer) -> bool:
    return answer.get("reward") is not None


def _checked_reward(answer: Answer, on_error: str) -> float | None:
    """Returns an answer's reward, and raises or warns about any failure that is not the model's fault."""
    if answer.get("error_code") == "unsupported":
        libraries = "code needs a library that the renderer lacks, and gets a reward of 0"
        warnings.warn(f"uieval: {libraries}: {answer.get('error')}", RuntimeWarning, stacklevel=2)
    try:
        return reward_of(answer)
    except ScoreError as error:
        if on_error == "raise":
            raise
        warnings.warn(f"uieval: {error}", RuntimeWarning, stacklevel=2)
        return None


def _error_flags(answer: Answer, error_codes: Sequence[str]) -> dict[str, float]:
    """Returns 1 or 0 for each `error_code`, and for `unscored`, so that a mean over answers is a share."""
    flags = {f"error_{code}": float(answer.get("error_code") == code) for code in error_codes}
    return {**flags, "unscored": float(not _has_reward(answer))}
