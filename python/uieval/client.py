from __future__ import annotations

import asyncio
import os
import re
from collections import Counter
from collections.abc import Awaitable, Iterable, Mapping, Sequence
from typing import Any, TypeVar, Union

from uieval.errors import ScoreError, ServerError, Timeout, Unreachable
from uieval.inputs import Field, InWindow, Prediction, Truth, prediction_field, truth_field, window_fields
from uieval.process import ServerProcess
from uieval.servers import Servers
from uieval.transport import run_sync

T = TypeVar("T")
Answer = dict[str, Any]
Pair = tuple[Truth, Prediction]
Urls = Union[str, "os.PathLike[str]", Iterable[Union[str, "os.PathLike[str]"]]]

DEFAULT_TIMEOUT = 600.0
_MAX_GROUP_SIZE = 64
_MAX_REQUESTS_PER_SERVER = 32
# These statuses can be caused by the pairs in a request, while other requests succeed.
_BAD_PAIR_STATUSES = (400, 413, 500)


class Client:
    """Scores predictions on a `uieval serve`. Threads, tasks and forks can share a client, and it can be pickled.

    Given `url` or `UIEVAL_URL`, the client connects to that server, using `token` or `UIEVAL_TOKEN`. Otherwise, or if
    `executable` or `args` is given, it starts a private server that runs until `close` or the end of this process, and
    is restarted if it dies. A copied or pickled client connects to the same server, and contains its token.

    Args:
        url: `http://HOST:PORT`, `unix://PATH` or a socket's path. For several servers, pass a list, or separate the
            URLs with commas. Each ground truth's candidates go to one server, and dead servers are skipped.
        metrics: Metric names, as for `--metrics`. Default: the server's, usually `reward`.
        timeout: The seconds allowed for each call, including waits for a busy or dead server. None means no limit.
        executable: Default: `UIEVAL_EXECUTABLE`, or `uieval` on the PATH.
        args: More flags for `uieval serve`.
    """

    def __init__(
        self,
        url: Urls | None = None,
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
        # What the servers have said about the reward. Copies of this client share the dict.
        self._reward_facts: dict[str, Any] = {}
        if url is not None:
            self._servers = Servers(parse_urls(url), token or os.environ.get("UIEVAL_TOKEN"))
            self._metrics = metrics
        elif token is not None:
            raise ValueError("token needs a url")
        else:
            flags = [*(["--metrics", metrics] if metrics is not None else []), *map(str, args)]
            self._server = ServerProcess(executable, flags, timeout)
            self._servers = Servers([self._server.url], self._server.token, self._server)

    @property
    def url(self) -> str:
        """The server's URL or, for several servers, their URLs separated by commas."""
        return ",".join(self._servers.urls)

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
        """Returns the version, metrics and load of the first server that responds. Does not wait for a dead server."""
        return run_sync(self._with_timeout(self._servers.health()))

    async def score_async(self, gt: Truth, pred: Prediction, *, metrics: str | None = None) -> Answer:
        return (await self.score_pairs_async([(gt, pred)], metrics=metrics))[0]

    async def score_group_async(
        self, gt: Truth, preds: Iterable[Prediction], *, metrics: str | None = None
    ) -> list[Answer]:
        return await self.score_pairs_async([(gt, pred) for pred in preds], metrics=metrics)

    async def score_pairs_async(self, pairs: Iterable[Pair], *, metrics: str | None = None) -> list[Answer]:
        return await self._score(list(pairs), self._metrics if metrics is None else metrics)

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
            if reason := self._servers.why_unreachable():
                raise Unreachable(f"gave up after {self.timeout} s: {reason}") from None
            raise Timeout(f"uieval at {self.url} gave no answer within {self.timeout} s: it may be busy") from None

    async def _reward_names(self) -> tuple[list[str], list[str]]:
        """Returns the names of the reward's parts, and every `error_code`, as the server lists them."""
        if "health" not in self._reward_facts:
            self._reward_facts["health"] = await self._with_timeout(self._servers.request("/health"))
        health = self._reward_facts["health"]
        return health.get("reward_parts", []), health.get("error_codes", [])

    async def _score(
        self, pairs: list[Pair], metrics: str | None, meta: Mapping[str, Any] | None = None, is_lenient: bool = False
    ) -> list[Answer]:
        """Scores the pairs. If `is_lenient`, an unreadable or refused pair gets an `error` instead of raising."""
        answers: dict[str, Answer] = {}
        slots = asyncio.Semaphore(_MAX_REQUESTS_PER_SERVER * len(self._servers.urls))

        async def send(fields: dict[str, Any], candidates: list[dict[str, str]], ranking: list[int]) -> None:
            ids = [candidate["id"] for candidate in candidates]
            try:
                async with slots:
                    response = await self._servers.request("/score", {**fields, "candidates": candidates}, ranking)
            except ServerError as error:
                if error.status == 413 and len(candidates) > 1:
                    half = len(candidates) // 2
                    await send(fields, candidates[:half], ranking)
                    await send(fields, candidates[half:], ranking)
                elif is_lenient and error.status in _BAD_PAIR_STATUSES:
                    answers.update((index, {"id": index, "error": str(error)}) for index in ids)
                else:
                    raise
                return
            results = response.get("results", [])
            if [result.get("id") for result in results] != ids:
                raise ServerError(f"the answers from {self.url} do not match the candidates that were sent")
            for result in results:
                self._check_reward_version(result)
                answers[result["id"]] = result

        async def send_all() -> None:
            groups, unreadable = await asyncio.to_thread(_group_by_truth, pairs, is_lenient)
            answers.update(unreadable)
            sizes: Counter[str] = Counter()
            for ((_, image), *_), candidates in groups.items():
                sizes[image] += len(candidates)
            rankings = self._servers.assign(sizes)
            tasks = []
            for truth, candidates in groups.items():
                fields = {**dict(truth), "metrics": metrics, "meta": meta}
                _, image = truth[0]
                for start in range(0, len(candidates), _MAX_GROUP_SIZE):
                    batch = candidates[start : start + _MAX_GROUP_SIZE]
                    tasks.append(asyncio.ensure_future(send(fields, batch, rankings[image])))
            try:
                await asyncio.gather(*tasks)
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

        await self._with_timeout(send_all())
        return [answers[str(index)] for index in range(len(pairs))]

    def _check_reward_version(self, answer: Answer) -> None:
        """Raises ServerError if the servers compute different versions of the reward, which must not be mixed."""
        version = answer.get("reward_parts", {}).get("version")
        if version is None:
            return
        first_version = self._reward_facts.setdefault("version", version)
        if version != first_version:
            raise ServerError(
                f"got versions {first_version} and {version} of the reward from {self.url}: "
                "run the same release of uieval on every server"
            )


def parse_urls(url: Urls) -> tuple[str, ...]:
    """Lists the distinct URLs. A str is split only at commas before a URL, since a path may contain commas."""
    if isinstance(url, str):
        url = re.split(r"\s*,\s*(?=\w+://|/)", url)
    elif isinstance(url, os.PathLike):
        url = [url]
    urls = tuple(dict.fromkeys(os.fspath(item) for item in url))
    if not urls or not all(urls):
        raise ValueError("url is empty")
    return urls


def _group_by_truth(
    pairs: list[Pair], is_lenient: bool
) -> tuple[dict[tuple[Field, ...], list[dict[str, str]]], dict[str, Answer]]:
    """Groups the candidates by ground truth and window. A candidate's id is its index in `pairs`.

    If `is_lenient`, pairs that can't be encoded are left out, and the second result has an error answer for each.
    """
    truths: dict[int, Field] = {}
    groups: dict[tuple[Field, ...], list[dict[str, str]]] = {}
    unreadable: dict[str, Answer] = {}
    for index, (gt, pred) in enumerate(pairs):
        try:
            image, window = (gt.truth, window_fields(gt)) if isinstance(gt, InWindow) else (gt, ())
            if id(image) not in truths:
                truths[id(image)] = truth_field(image)
            name, value = prediction_field(pred)
        # PIL raises many kinds of error for a damaged image.
        except Exception as error:
            if not is_lenient:
                raise
            unreadable[str(index)] = {"id": str(index), "error": f"{type(error).__name__}: {error}"}
            continue
        groups.setdefault((truths[id(image)], *window), []).append({"id": str(index), name: value})
    return groups, unreadable


def reward_of(answer: Answer) -> float:
    """Returns an answer's reward. Raises ScoreError if there is none, so that an error is never mistaken for 0."""
    if answer.get("reward") is None:
        reason = answer.get("error") or answer.get("refused") or "it was not among the metrics"
        raise ScoreError(f"there is no reward: {reason}")
    return float(answer["reward"])
