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

# The server's own grace, and a little more.
_STOP_SECONDS = 30


class ServerProcess:
    """A server on a free loopback port, with a random token. It ends with the process that started it."""

    def __init__(self, executable: str | os.PathLike[str] | None, args: Sequence[str], timeout: float | None) -> None:
        name = os.fspath(executable or os.environ.get("UIEVAL_EXECUTABLE") or "uieval")
        found = shutil.which(name)
        if found is None:
            raise ServerError(
                f"cannot find the executable {name}: put uieval on PATH, or give executable= or UIEVAL_EXECUTABLE"
            )
        self.token = secrets.token_urlsafe()
        self._owner = os.getpid()
        self._process = subprocess.Popen(
            [found, "serve", *args, "--owner", str(self._owner)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, "UIEVAL_TOKEN": self.token},
            # Ctrl-C in a notebook or a prompt interrupts the owner, who may well go on.
            start_new_session=True,
        )
        self.pid = self._process.pid
        self._said: deque[bytes] = deque(maxlen=20)
        self._relay = threading.Thread(target=self._relay_stderr, args=(self._process.stderr,), daemon=True)
        self._relay.start()
        atexit.register(self.stop)
        try:
            self.url = self._await_url(timeout)
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        """Lets the server finish what it has accepted. In a forked child, this does nothing."""
        if os.getpid() != self._owner:
            return
        atexit.unregister(self.stop)
        self._process.terminate()
        try:
            self._process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _await_url(self, timeout: float | None) -> str:
        assert self._process.stdout is not None
        with self._process.stdout as stdout, selectors.DefaultSelector() as selector:
            selector.register(stdout, selectors.EVENT_READ)
            if not selector.select(timeout):
                raise Timeout(f"uieval serve was not ready within {timeout} s")
            line = stdout.readline()
        if not line:
            status = self._process.wait()
            self._relay.join(1)
            said = b"".join(self._said).decode(errors="replace").strip()
            raise ServerError(f"uieval serve ended with status {status}: {said}")
        try:
            return str(json.loads(line)["url"])
        except (ValueError, KeyError, TypeError):
            raise ServerError(f"uieval serve printed no URL, but {line!r:.200}") from None

    def _relay_stderr(self, pipe: IO[bytes]) -> None:
        # By descriptor, as a fork would copy the lock of a buffered file in the middle of a read or a write.
        with pipe:
            while chunk := os.read(pipe.fileno(), 4096):
                self._said.append(chunk)
                with contextlib.suppress(OSError):
                    os.write(2, chunk)
