"""The HTTP client. Each request opens a new connection, so no thread, task or fork can read another's response."""

from __future__ import annotations

import asyncio
import contextlib
import http.client
import io
import json
import os
import socket
import threading
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlsplit

from uieval.errors import ServerError

T = TypeVar("T")

_CONNECT_SECONDS = 5.0


class Busy(Exception):
    """The server's queue is full, or the server is stopping."""


class ConnectionFailed(Exception):
    """The server gave no response. `was_connected` is False if the request can't have reached it."""

    def __init__(self, url: str, reason: object, *, was_connected: bool) -> None:
        super().__init__(f"no answer from uieval at {url}: {reason}")
        self.was_connected = was_connected


@dataclass(frozen=True)
class Endpoint:
    """A server at `http://HOST:PORT`, or at a socket's path with or without `unix://`."""

    url: str
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        parts = urlsplit(self.url)
        # Reading `port` raises ValueError if it is not a number.
        is_http = parts.scheme == "http" and parts.hostname and parts.port != 0 and parts.path in ("", "/")
        if not (is_http or parts.scheme in ("", "unix")):
            raise ValueError(f"{self.url}: expected http://HOST:PORT, unix://PATH or a socket's path")
        if self.token is not None and not (self.token.isascii() and self.token.isprintable()):
            raise ValueError("the token must be printable ASCII")

    async def request(self, route: str, body: object = None) -> dict[str, Any]:
        """Sends a GET, or a POST of `body`, once. Raises Busy, ConnectionFailed or, for a refusal, ServerError."""
        payload = b"" if body is None else json.dumps(body).encode()
        try:
            reader, writer = await asyncio.wait_for(self._connect(), _CONNECT_SECONDS)
        except BlockingIOError:
            raise Busy from None
        except (OSError, asyncio.TimeoutError) as error:
            raise ConnectionFailed(self.url, str(error) or "timed out", was_connected=False) from error
        try:
            status, answer = await self._exchange(reader, writer, route, payload)
        except (OSError, EOFError) as error:
            raise ConnectionFailed(self.url, "the connection was lost", was_connected=True) from error
        except (ValueError, http.client.HTTPException, asyncio.LimitOverrunError) as error:
            raise ServerError(f"the response from {self.url} is not from uieval: {error}") from error
        if status == 503:
            raise Busy
        if status != 200:
            raise ServerError(f"uieval at {self.url} answered {status}: {answer.get('error')}", status)
        return answer

    async def _connect(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        parts = urlsplit(self.url)
        if parts.scheme == "http":
            return await asyncio.open_connection(parts.hostname, parts.port or 80)
        return await asyncio.open_unix_connection(sock=_connect_unix(self.url.removeprefix("unix://")))

    async def _exchange(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, route: str, payload: bytes
    ) -> tuple[int, dict[str, Any]]:
        parts = urlsplit(self.url)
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
            if status in (502, 504):
                raise ConnectionError("a proxy could not reach the server")
            content = await reader.readexactly(int(headers.get("Content-Length", 0)))
            return status, {} if status == 503 else json.loads(content)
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
