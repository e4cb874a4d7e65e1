from __future__ import annotations

import asyncio
import os
from collections.abc import Awaitable, Iterable, Sequence
from typing import Any, TypeVar

from uieval.errors import ScoreError, ServerError, Timeout
from uieval.inputs import Field, InWindow, Prediction, Truth, prediction_field, truth_field, window_fields
from uieval.process import ServerProcess
from uieval.transport import Endpoint, run_sync

T = TypeVar("T")
Answer = dict[str, Any]
Pair = tuple[Truth, Prediction]

DEFAULT_TIMEOUT = 600.0
_MAX_GROUP_SIZE = 64
_MAX_CONCURRENT_REQUESTS = 32


class Client:
    """Scores predictions on a `uieval serve`. Threads, tasks and forks can share a client, and it can be pickled.

    Given `url` or `UIEVAL_URL`, the client connects to that server, using `token` or `UIEVAL_TOKEN`. Otherwise, or if
    `executable` or `args` is given, it starts a private server that runs until `close` or the end of this process. A
    copied or pickled client connects to the same server, and contains its token.

    Args:
        url: `http://HOST:PORT`, `unix://PATH`, or a socket's path.
        metrics: Metric names, as for `--metrics`. Default: the server's, usually `reward`.
        timeout: The time limit for each call in seconds, including waits for a busy server. None means no limit.
        executable: Default: `UIEVAL_EXECUTABLE`, or `uieval` on the PATH.
        args: More flags for `uieval serve`.
    """

    def __init__(
        self,
        url: str | os.PathLike[str] | None = None,
        *,
        token: str | None = None,
        metrics: str | None = None,
        timeout: float | None = DEFAULT_TIMEOUT,
        executable: str | os.PathLike[str] | None = None,
        args: Sequence[str | os.PathLike[str]] = (),
    ) -> None:
        if isinstance(args, str):
            raise TypeError("args must be a list of strings, such as ['--workers', '8']")
        starts_server = executable is not None or len(args) > 0
        if url is not None and starts_server:
            raise ValueError("url cannot be used with executable or args, which start a new server")
        if url is None and not starts_server:
            url = os.environ.get("UIEVAL_URL") or None
        self.timeout = timeout
        self._server: ServerProcess | None = None
        self._metrics: str | None = None
        if url is not None:
            self._endpoint = Endpoint(os.fspath(url), token or os.environ.get("UIEVAL_TOKEN"))
            self._metrics = metrics
        elif token is not None:
            raise ValueError("token needs a url")
        else:
            flags = [*(["--metrics", metrics] if metrics is not None else []), *map(str, args)]
            self._server = ServerProcess(executable, flags, timeout)
            self._endpoint = Endpoint(self._server.url, self._server.token)

    @property
    def url(self) -> str:
        return self._endpoint.url

    @property
    def pid(self) -> int | None:
        """The server's process id, if this client started the server."""
        return self._server.pid if self._server else None

    def score(self, gt: Truth, pred: Prediction, *, metrics: str | None = None) -> Answer:
        """Returns the server's answer for a pair, which has `error` if scoring failed. See also `reward_of`."""
        return run_sync(self.score_async(gt, pred, metrics=metrics))

    def score_group(self, gt: Truth, preds: Iterable[Prediction], *, metrics: str | None = None) -> list[Answer]:
        """Returns the answers for many predictions of one ground truth, in order."""
        return run_sync(self.score_group_async(gt, preds, metrics=metrics))

    def score_pairs(self, pairs: Iterable[Pair], *, metrics: str | None = None) -> list[Answer]:
        """Returns the answers for `(gt, pred)` pairs, in order. Pairs with equal ground truths are sent together."""
        return run_sync(self.score_pairs_async(pairs, metrics=metrics))

    def reward(self, gt: Truth, pred: Prediction) -> float:
        """Returns the reward, from 0 to 1. Code that fails to render gets 0; other failures raise a UievalError."""
        return run_sync(self.reward_async(gt, pred))

    def health(self) -> dict[str, Any]:
        """Returns the server's version, metrics and load."""
        return run_sync(self._with_timeout(self._endpoint.request("/health")))

    async def score_async(self, gt: Truth, pred: Prediction, *, metrics: str | None = None) -> Answer:
        return (await self.score_pairs_async([(gt, pred)], metrics=metrics))[0]

    async def score_group_async(
        self, gt: Truth, preds: Iterable[Prediction], *, metrics: str | None = None
    ) -> list[Answer]:
        return await self.score_pairs_async([(gt, pred) for pred in preds], metrics=metrics)

    async def score_pairs_async(self, pairs: Iterable[Pair], *, metrics: str | None = None) -> list[Answer]:
        return await self._with_timeout(self._score(list(pairs), self._metrics if metrics is None else metrics))

    async def reward_async(self, gt: Truth, pred: Prediction) -> float:
        return reward_of(await self.score_async(gt, pred, metrics="reward"))

    def close(self) -> None:
        """Stops the server, if this client started it in this process."""
        if self._server:
            self._server.stop()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_server": None}

    async def _with_timeout(self, work: Awaitable[T]) -> T:
        try:
            return await asyncio.wait_for(work, self.timeout)
        except asyncio.TimeoutError:
            raise Timeout(f"uieval at {self.url} gave no answer within {self.timeout} s: it may be busy") from None

    async def _score(self, pairs: list[Pair], metrics: str | None) -> list[Answer]:
        groups = await asyncio.to_thread(_group_by_truth, pairs)
        slots = asyncio.Semaphore(_MAX_CONCURRENT_REQUESTS)
        answers: dict[str, Answer] = {}

        async def send(truth: tuple[Field, ...], candidates: list[dict[str, str]]) -> None:
            try:
                async with slots:
                    body = {**dict(truth), "candidates": candidates, "metrics": metrics}
                    results = (await self._endpoint.request("/score", body)).get("results", [])
            except ServerError as error:
                if error.status != 413 or len(candidates) == 1:
                    raise
                half = len(candidates) // 2
                await send(truth, candidates[:half])
                await send(truth, candidates[half:])
                return
            if [result.get("id") for result in results] != [candidate["id"] for candidate in candidates]:
                raise ServerError(f"the answers from {self.url} do not match the candidates that were sent")
            answers.update((result["id"], result) for result in results)

        tasks = [
            asyncio.ensure_future(send(truth, candidates[start : start + _MAX_GROUP_SIZE]))
            for truth, candidates in groups.items()
            for start in range(0, len(candidates), _MAX_GROUP_SIZE)
        ]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        return [answers[str(index)] for index in range(len(pairs))]


def _group_by_truth(pairs: list[Pair]) -> dict[tuple[Field, ...], list[dict[str, str]]]:
    """Groups the candidates by ground truth and window. A candidate's id is its index in `pairs`."""
    truths: dict[int, Field] = {}
    groups: dict[tuple[Field, ...], list[dict[str, str]]] = {}
    for index, (gt, pred) in enumerate(pairs):
        image, window = (gt.truth, window_fields(gt)) if isinstance(gt, InWindow) else (gt, ())
        if id(image) not in truths:
            truths[id(image)] = truth_field(image)
        name, value = prediction_field(pred)
        groups.setdefault((truths[id(image)], *window), []).append({"id": str(index), name: value})
    return groups


def reward_of(answer: Answer) -> float:
    """Returns an answer's reward. Raises ScoreError if there is none, so that an error is never mistaken for 0."""
    if answer.get("reward") is None:
        reason = answer.get("error") or answer.get("refused") or "it was not among the metrics"
        raise ScoreError(f"there is no reward: {reason}")
    return float(answer["reward"])
