"""Chooses the server for each request, and retries when servers are busy or dead."""

from __future__ import annotations

import asyncio
import hashlib
import logging
import math
import random
import time
from collections.abc import Mapping, Sequence
from typing import Any

from uieval.errors import ServerError
from uieval.process import ServerProcess
from uieval.transport import Busy, ConnectionFailed, Endpoint

_FIRST_RETRY_SECONDS = 0.05
_MAX_RETRY_SECONDS = 1.0
# A dead server is skipped for this long, unless all the others are dead too.
_SKIP_SECONDS = 15.0
# A machine that hangs or loses power closes no connections. So when a server has been silent for the first of these
# times, it is sent a health check, and it counts as dead if that gets no response within the second.
_SILENCE_SECONDS = 10.0
_HEALTH_SECONDS = 20.0
# The time limit for checking whether a dead server has recovered, if other servers could take the request.
_RECHECK_SECONDS = 2.0
# A request that was in progress during this many crashes is probably their cause.
_MAX_CRASHES = 5

_log = logging.getLogger("uieval")


class _Hung(ConnectionFailed):
    """The server did not answer a health check in time."""


class Servers:
    """Interchangeable servers, with what is known about their health. Copies of a client share this object."""

    def __init__(self, urls: Sequence[str], token: str | None, process: ServerProcess | None = None) -> None:
        self._endpoints = [Endpoint(url, token) for url in urls]
        self._process = process
        self._last_heard = [-math.inf] * len(urls)
        # For each dead server, by index: when it last failed, and why.
        self._failures: dict[int, tuple[float, str]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Servers, (self.urls, self._endpoints[0].token)

    @property
    def urls(self) -> list[str]:
        return [self._endpoint(index).url for index in range(len(self._endpoints))]

    def why_unreachable(self) -> str | None:
        """Returns each server's latest failure, or None if any server may be alive."""
        failures = list(self._failures.values())
        return "; ".join(reason for _, reason in failures) if len(failures) == len(self._endpoints) else None

    def assign(self, sizes: Mapping[str, int]) -> dict[str, list[int]]:
        """Ranks the servers for each ground truth, given its number of candidates. Returns lists of indexes.

        Ranking by a hash makes every process choose the same server for a ground truth. Within one call, a server that
        already has its share of the candidates is passed over, so that a small batch still uses all the servers.
        """
        urls = self.urls
        if len(urls) == 1:
            return {truth: [0] for truth in sizes}
        loads = {index: 0 for index in range(len(urls)) if not self._is_skipped(index)}
        share = sum(sizes.values()) / max(1, len(loads))
        rankings = {}
        for truth, size in sizes.items():
            digest = hashlib.sha256(truth.encode(errors="replace")).digest()
            hashes = [hashlib.sha256(digest + url.encode()).digest() for url in urls]
            ranking = sorted(range(len(urls)), key=hashes.__getitem__)
            chosen = next((index for index in ranking if loads.get(index, math.inf) < share), ranking[0])
            loads[chosen] = loads.get(chosen, 0) + size
            rankings[truth] = [chosen, *(index for index in ranking if index != chosen)]
        return rankings

    async def health(self) -> dict[str, Any]:
        """Returns the health of the first server that responds. Tries each server once."""
        for index in sorted(range(len(self._endpoints)), key=self._is_skipped):
            try:
                return await self._check_health(index, _HEALTH_SECONDS)
            except ConnectionFailed as error:
                self._mark_dead(index, error)
                last_error = error
        raise ServerError(self.why_unreachable() or str(last_error))

    async def request(self, route: str, body: object = None, ranking: Sequence[int] = ()) -> dict[str, Any]:
        """Sends a request to the first live server in `ranking`. Retries until answered or cancelled."""
        ranking = ranking or range(len(self._endpoints))
        delay = _FIRST_RETRY_SECONDS
        crashes = 0
        while True:
            if self._process and self._process.is_stopped:
                raise ServerError("the client is closed, and its server has stopped")
            # If all are dead, take the one that was tried longest ago.
            index = min(ranking, key=lambda i: self._failed_at(i) if self._is_skipped(i) else -math.inf)
            pid = self._process.pid if self._process else None
            was_sent = False
            try:
                # A tunnel accepts connections even if its server is dead, so check that a dead server has recovered.
                if index in self._failures:
                    await self._check_health(index, _HEALTH_SECONDS if self.why_unreachable() else _RECHECK_SECONDS)
                was_sent = True
                return await self._request_while_alive(index, route, body)
            except Busy:
                self._mark_alive(index)
            except ConnectionFailed as error:
                self._mark_dead(index, error)
                if isinstance(error, _Hung) and self._process and pid:
                    self._process.restart(pid)
                if was_sent and error.was_connected:
                    crashes += 1
                if crashes == _MAX_CRASHES:
                    raise ServerError(
                        f"gave up after {crashes} servers died during one request: {error}", 500
                    ) from None
                if not all(map(self._is_skipped, ranking)):
                    continue
            # `random.uniform` would advance the trainer's seeded generator, and give every fork the same delays.
            await asyncio.sleep(delay * random.SystemRandom().uniform(0.5, 1.5))
            delay = min(2 * delay, _MAX_RETRY_SECONDS)

    async def _request_while_alive(self, index: int, route: str, body: object) -> dict[str, Any]:
        """Waits for the response for as long as the server shows signs of life."""
        response = asyncio.ensure_future(self._endpoint(index).request(route, body))
        watchdog = asyncio.ensure_future(self._watch(index))
        try:
            await asyncio.wait([response, watchdog], return_when=asyncio.FIRST_COMPLETED)
            if not response.done():
                watchdog.result()
            answer = response.result()
            self._mark_alive(index)
            return answer
        finally:
            response.cancel()
            watchdog.cancel()
            await asyncio.gather(response, watchdog, return_exceptions=True)

    async def _watch(self, index: int) -> None:
        """Runs until the server fails a health check, and then raises ConnectionFailed."""
        while True:
            await asyncio.sleep(_SILENCE_SECONDS)
            if time.monotonic() - self._last_heard[index] >= _SILENCE_SECONDS:
                await self._check_health(index, _HEALTH_SECONDS)

    async def _check_health(self, index: int, seconds: float) -> dict[str, Any]:
        endpoint = self._endpoint(index)
        try:
            health = await asyncio.wait_for(endpoint.request("/health"), seconds)
        except asyncio.TimeoutError:
            raise _Hung(endpoint.url, f"no response for {seconds:g} s", was_connected=True) from None
        except Busy:
            raise ConnectionFailed(endpoint.url, "it is stopping or overloaded", was_connected=False) from None
        self._mark_alive(index)
        return health

    def _endpoint(self, index: int) -> Endpoint:
        # A private server gets a new port if it can't have its old one after a restart.
        return Endpoint(self._process.url, self._process.token) if self._process else self._endpoints[index]

    def _failed_at(self, index: int) -> float:
        return self._failures.get(index, (-math.inf, ""))[0]

    def _is_skipped(self, index: int) -> bool:
        return time.monotonic() - self._failed_at(index) < _SKIP_SECONDS

    def _mark_alive(self, index: int) -> None:
        self._last_heard[index] = time.monotonic()
        if self._failures.pop(index, None) and not self._process:
            _log.warning("uieval: the server at %s is responding again", self._endpoint(index).url)

    def _mark_dead(self, index: int, error: ConnectionFailed) -> None:
        if index not in self._failures and not self._process:
            _log.warning("uieval: %s", error)
        self._failures[index] = (time.monotonic(), str(error))
