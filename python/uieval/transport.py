"""The HTTP client. Each request opens a new connection, so no thread, task or fork can read another's response."""

from __future__ import annotations

import asyncio
import contextlib
import http.client
import io
import json
import os
import random
import socket
import threading
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlsplit

from uieval.errors import ServerError

T = TypeVar("T")

_FIRST_RETRY_SECONDS = 0.05


@dataclass(frozen=True)
class Endpoint:
    """A server at `http://HOST:PORT`, or at a socket's path with or without `unix://`."""

    url: str
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        parts = urlsplit(self.url)
        is_http = parts.scheme == "http" and parts.hostname and parts.path in ("", "/")
        if not (is_http or parts.scheme in ("", "unix")):
            raise ValueError(f"{self.url}: expected http://HOST:PORT, unix://PATH or a socket's path")
        if self.token is not None and not (self.token.isascii() and self.token.isprintable()):
            raise ValueError("the token must be printable ASCII")

    async def request(self, route: str, body: object = None) -> dict[str, Any]:
        """Sends a GET, or a POST of `body`. Retries while the server is busy, until the task is cancelled."""
        payload = b"" if body is None else json.dumps(body).encode()
        delay = _FIRST_RETRY_SECONDS
        while True:
            try:
                status, retry_after, answer = await self._exchange(route, payload)
            except BlockingIOError:
                status, retry_after, answer = 503, 1, {}
            except (OSError, EOFError, ValueError, http.client.HTTPException, asyncio.LimitOverrunError) as error:
                raise ServerError(f"no answer from uieval at {self.url}: {error}") from error
            if status == 200:
                return answer
            if status != 503:
                raise ServerError(f"uieval at {self.url} answered {status}: {answer.get('error')}", status)
            # `random.uniform` would advance the trainer's seeded generator, and give every fork the same delays.
            await asyncio.sleep(delay * random.SystemRandom().uniform(0.5, 1.5))
            delay = min(2 * delay, max(1, retry_after))

    async def _exchange(self, route: str, payload: bytes) -> tuple[int, int, dict[str, Any]]:
        parts = urlsplit(self.url)
        if parts.scheme == "http":
            reader, writer = await asyncio.open_connection(parts.hostname, parts.port or 80)
        else:
            reader, writer = await asyncio.open_unix_connection(sock=_connect_unix(self.url.removeprefix("unix://")))
        head = [
            f"{'POST' if payload else 'GET'} {route} HTTP/1.1",
            f"Host: {parts.netloc if parts.scheme == 'http' else 'localhost'}",
            "Content-Type: application/json",
            f"Content-Length: {len(payload)}",
            *([f"Authorization: Bearer {self.token}"] if self.token else []),
        ]
        pid = os.getpid()
        try:
            writer.write("\r\n".join([*head, "", ""]).encode() + payload)
            status = int((await reader.readuntil(b"\r\n"))[len("HTTP/1.1 ") :][:3])
            headers = http.client.parse_headers(io.BytesIO(await reader.readuntil(b"\r\n\r\n")))
            answer = json.loads(await reader.readexactly(int(headers.get("Content-Length", 0))))
            return status, int(headers.get("Retry-After", 1)), answer
        finally:
            # Shut the socket down, because closing it has no effect while a fork holds a copy. A fork also runs this
            # block when it exits, and must not abort its parent's request.
            if os.getpid() == pid:
                with contextlib.suppress(OSError):
                    writer.get_extra_info("socket").shutdown(socket.SHUT_RDWR)
                writer.transport.abort()


def _connect_unix(path: str) -> socket.socket:
    """Connects a Unix socket. Raises BlockingIOError for a full backlog, which asyncio mistakes for progress."""
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.setblocking(False)
        connection.connect(path)
    except OSError:
        connection.close()
        raise
    return connection


def run_sync(work: Coroutine[Any, Any, T]) -> T:
    """Runs a coroutine and returns its result. Uses a new thread, since the caller's may already be running a loop."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    ended = threading.Event()

    def run() -> None:
        try:
            with contextlib.closing(loop):
                loop.run_until_complete(asyncio.wait([task]))
        finally:
            ended.set()

    threading.Thread(target=run, daemon=True).start()
    try:
        ended.wait()
    except BaseException:
        with contextlib.suppress(RuntimeError):
            loop.call_soon_threadsafe(task.cancel)
        raise
    return task.result()
