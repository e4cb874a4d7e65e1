"""Starts a private `uieval serve`."""

from __future__ import annotations

import atexit
import contextlib
import json
import os
import secrets
import selectors
import shutil
import subprocess
import threading
from collections import deque
from collections.abc import Sequence
from typing import IO

from uieval.errors import ServerError, Timeout

# A little longer than the server's default --grace.
_STOP_SECONDS = 30


class ServerProcess:
    """A server on a free loopback port, with a random token. It ends with the process that started it."""

    def __init__(self, executable: str | os.PathLike[str] | None, args: Sequence[str], timeout: float | None) -> None:
        name = os.fspath(executable or os.environ.get("UIEVAL_EXECUTABLE") or "uieval")
        path = shutil.which(name)
        if path is None:
            raise ServerError(
                f"cannot find the executable {name}: put uieval on PATH, or give executable= or UIEVAL_EXECUTABLE"
            )
        self.token = secrets.token_urlsafe()
        self._owner = os.getpid()
        self._process = subprocess.Popen(
            [path, "serve", *args, "--owner", str(self._owner)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, "UIEVAL_TOKEN": self.token},
            # Ctrl-C in a notebook or REPL interrupts this process without ending it, so it must not stop the server.
            start_new_session=True,
        )
        self.pid = self._process.pid
        self._recent_stderr: deque[bytes] = deque(maxlen=20)
        self._relay = threading.Thread(target=self._relay_stderr, args=(self._process.stderr,), daemon=True)
        self._relay.start()
        atexit.register(self.stop)
        try:
            self.url = self._read_url(timeout)
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        """Stops the server once it has answered its accepted requests. Does nothing in a forked child."""
        if os.getpid() != self._owner:
            return
        atexit.unregister(self.stop)
        self._process.terminate()
        try:
            self._process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _read_url(self, timeout: float | None) -> str:
        assert self._process.stdout is not None
        with self._process.stdout as stdout, selectors.DefaultSelector() as selector:
            selector.register(stdout, selectors.EVENT_READ)
            if not selector.select(timeout):
                raise Timeout(f"uieval serve was not ready within {timeout} s")
            line = stdout.readline()
        if not line:
            status = self._process.wait()
            self._relay.join(1)
            stderr = b"".join(self._recent_stderr).decode(errors="replace").strip()
            raise ServerError(f"uieval serve ended with status {status}: {stderr}")
        try:
            return str(json.loads(line)["url"])
        except (ValueError, KeyError, TypeError):
            raise ServerError(f"uieval serve printed no URL, but {line!r:.200}") from None

    def _relay_stderr(self, pipe: IO[bytes]) -> None:
        # Use raw descriptors: a fork during a buffered read or write would inherit the file's lock while it is held.
        with pipe:
            while chunk := os.read(pipe.fileno(), 4096):
                self._recent_stderr.append(chunk)
                with contextlib.suppress(OSError):
                    os.write(2, chunk)
