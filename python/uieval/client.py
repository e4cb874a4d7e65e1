from __future__ import annotations

import asyncio
import os
from collections.abc import Awaitable, Iterable, Sequence
from typing import Any, TypeVar

from uieval.errors import ScoreError, ServerError, Timeout
from uieval.inputs import Field, InWindow, Prediction, Truth, prediction_field, truth_field, window_fields
from uieval.process import ServerProcess
from uieval.transport import Endpoint, wait_for

T = TypeVar("T")

Answer = dict[str, Any]
Pair = tuple[Truth, Prediction]

DEFAULT_TIMEOUT = 600.0

_GROUP_SIZE = 64
_CONCURRENCY = 32


class Client:
    """Scores predictions on a `uieval serve`. Threads, tasks and forks may share one, and it can be pickled.

    With `url`, or else `UIEVAL_URL`, it joins that server, with `token` or else `UIEVAL_TOKEN`. Otherwise, and always
    if `executable` or `args` is given, it starts one, which lasts until `close` or the end of this process. A copy or
    a pickle of the client joins the same server, and holds its token.

    Args:
        url: `http://HOST:PORT`, `unix://PATH`, or a socket's path.
        metrics: As `--metrics` takes them. Default: the server's, which is `reward` unless it was told otherwise.
        timeout: The seconds that one call may take, waiting for a full server included. None waits for ever.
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
            raise TypeError("args is a list of words, such as ['--workers', '8']")
        starts = executable is not None or len(args) > 0
        if url is not None and starts:
            raise ValueError("executable and args are for starting a server, and url joins one")
        address = os.fspath(url) if url is not None else None if starts else os.environ.get("UIEVAL_URL") or None
        self.timeout = timeout
        self._server: ServerProcess | None = None
        self._metrics: str | None = None
        if address is not None:
            self._endpoint = Endpoint(address, token or os.environ.get("UIEVAL_TOKEN"))
            self._metrics = metrics
        elif token is not None:
            raise ValueError("token is for joining a server: give its url too")
        else:
            flags = [*(["--metrics", metrics] if metrics is not None else []), *map(str, args)]
            self._server = ServerProcess(executable, flags, timeout)
            self._endpoint = Endpoint(self._server.url, self._server.token)

    @property
    def url(self) -> str:
        return self._endpoint.url

    @property
    def pid(self) -> int | None:
        """The server's, if this client started it."""
        return self._server.pid if self._server else None

    def score(self, gt: Truth, pred: Prediction, *, metrics: str | None = None) -> Answer:
        """The server's answer for one pair. One that could not be scored has `error`; see `reward_of`."""
        return wait_for(self.score_async(gt, pred, metrics=metrics))

    def score_group(self, gt: Truth, preds: Iterable[Prediction], *, metrics: str | None = None) -> list[Answer]:
        """The answers for many predictions of one ground truth, in order."""
        return wait_for(self.score_group_async(gt, preds, metrics=metrics))

    def score_pairs(self, pairs: Iterable[Pair], *, metrics: str | None = None) -> list[Answer]:
        """The answers for `(gt, pred)` pairs, in order. Pairs with equal ground truths are sent together."""
        return wait_for(self.score_pairs_async(pairs, metrics=metrics))

    def reward(self, gt: Truth, pred: Prediction) -> float:
        """From 0 to 1. Code that fails to render gets 0; any failure that is not the model's raises."""
        return wait_for(self.reward_async(gt, pred))

    def health(self) -> dict[str, Any]:
        """The server's version, metrics and load."""
        return wait_for(self._in_time(self._endpoint.request("/health")))

    async def score_async(self, gt: Truth, pred: Prediction, *, metrics: str | None = None) -> Answer:
        return (await self.score_pairs_async([(gt, pred)], metrics=metrics))[0]

    async def score_group_async(
        self, gt: Truth, preds: Iterable[Prediction], *, metrics: str | None = None
    ) -> list[Answer]:
        return await self.score_pairs_async([(gt, pred) for pred in preds], metrics=metrics)

    async def score_pairs_async(self, pairs: Iterable[Pair], *, metrics: str | None = None) -> list[Answer]:
        return await self._in_time(self._score(list(pairs), self._metrics if metrics is None else metrics))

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

    async def _in_time(self, work: Awaitable[T]) -> T:
        try:
            return await asyncio.wait_for(work, self.timeout)
        except asyncio.TimeoutError:
            raise Timeout(f"uieval at {self.url} gave no answer within {self.timeout} s: it may be busy") from None

    async def _score(self, pairs: list[Pair], metrics: str | None) -> list[Answer]:
        groups = await asyncio.to_thread(_grouped, pairs)
        slots = asyncio.Semaphore(_CONCURRENCY)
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
                raise ServerError(f"the answers from {self.url} are not those of the candidates that were sent")
            answers.update((result["id"], result) for result in results)

        tasks = [
            asyncio.ensure_future(send(truth, candidates[start : start + _GROUP_SIZE]))
            for truth, candidates in groups.items()
            for start in range(0, len(candidates), _GROUP_SIZE)
        ]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        return [answers[str(place)] for place in range(len(pairs))]


def _grouped(pairs: list[Pair]) -> dict[tuple[Field, ...], list[dict[str, str]]]:
    """Each ground truth's candidates, whose ids are their places among the pairs."""
    truths: dict[int, Field] = {}
    groups: dict[tuple[Field, ...], list[dict[str, str]]] = {}
    for place, (gt, pred) in enumerate(pairs):
        image, window = (gt.truth, window_fields(gt)) if isinstance(gt, InWindow) else (gt, ())
        if id(image) not in truths:
            truths[id(image)] = truth_field(image)
        name, value = prediction_field(pred)
        groups.setdefault((truths[id(image)], *window), []).append({"id": str(place), name: value})
    return groups


def reward_of(answer: Answer) -> float:
    """An answer's reward. Raises ScoreError if it has none, so that an error can't pass for a 0."""
    if answer.get("reward") is None:
        why = answer.get("error") or answer.get("refused") or "it was not among the metrics"
        raise ScoreError(f"there is no reward: {why}")
    return float(answer["reward"])
