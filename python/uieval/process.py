"""Runs a private `uieval serve`, and restarts it if it dies."""

from __future__ import annotations

import atexit
import contextlib
import json
import logging
import os
import secrets
import selectors
import shutil
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Sequence
from typing import IO
from urllib.parse import urlsplit

from uieval.errors import ServerError, Timeout, UievalError

# A little longer than the server's default --grace.
_STOP_SECONDS = 30
_MAX_RESTART_DELAY = 30.0
# The default of verl's `reward.num_workers`.
_VERL_REWARD_WORKERS = 8

_log = logging.getLogger("uieval")


class ServerProcess:
    """A server on a free loopback port, with a random token. It ends with the process that started it.

    A thread restarts the server whenever it dies. It reuses the port and the token, so that forked and pickled clients,
    which can't restart the server themselves, only need to retry.
    """

    def __init__(self, executable: str | os.PathLike[str] | None, args: Sequence[str], timeout: float | None) -> None:
        name = os.fspath(executable or os.environ.get("UIEVAL_EXECUTABLE") or "uieval")
        path = shutil.which(name)
        if path is None:
            raise ServerError(
                f"cannot find the executable {name}: put uieval on PATH, or give executable= or UIEVAL_EXECUTABLE"
            )
        self.token = secrets.token_urlsafe()
        self._owner = os.getpid()
        self._command = [os.path.abspath(path), "serve", *_share_flag(), *args, "--owner", str(self._owner)]
        self._env = {**os.environ, "UIEVAL_TOKEN": self.token}
        # A restarted server must have the same --root, even if this process has changed its working folder.
        self._cwd = os.getcwd()
        self._timeout = timeout
        self._stopped = threading.Event()
        self._spawn_lock = threading.Lock()
        self._spawn([])
        atexit.register(self.stop)
        try:
            self.url = self._read_url()
        except BaseException:
            self.stop()
            raise
        threading.Thread(target=self._supervise, daemon=True).start()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def is_stopped(self) -> bool:
        return self._stopped.is_set()

    def stop(self) -> None:
        """Stops the server once it has answered its accepted requests. Does nothing in a forked child."""
        if os.getpid() != self._owner:
            return
        atexit.unregister(self.stop)
        with self._spawn_lock:
            self._stopped.set()
        self._process.terminate()
        try:
            self._process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def restart(self, pid: int) -> None:
        """Kills a server that has hung, unless `pid` has already been replaced. Does nothing in a forked child."""
        process = self._process
        if os.getpid() == self._owner and process.pid == pid:
            process.kill()

    def _supervise(self) -> None:
        delay = 0.0
        while True:
            started = time.monotonic()
            status = self._process.wait()
            if time.monotonic() - started > _MAX_RESTART_DELAY:
                delay = 0.0
            if self.is_stopped:
                return
            _log.warning("uieval: the server ended with status %s; restarting it", status)
            port = urlsplit(self.url).port
            while True:
                # The delay grows while the server keeps dying.
                if self._stopped.wait(delay):
                    return
                delay = min(max(0.25, 2 * delay), _MAX_RESTART_DELAY)
                try:
                    self._spawn(["--port", str(port)] if port else [])
                    self.url = self._read_url()
                    break
                except (UievalError, OSError) as error:
                    if self.is_stopped:
                        return
                    _log.warning("uieval: cannot restart the server: %s", error)
                    self._process.kill()
                    self._process.wait()
                    # Another program may have taken the port, so alternate between that port and any free one.
                    port = None if port else urlsplit(self.url).port

    def _spawn(self, flags: list[str]) -> None:
        with self._spawn_lock:
            if self.is_stopped:
                raise ServerError("the client is closed")
            self._process = subprocess.Popen(
                [*self._command, *flags],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=self._env,
                cwd=self._cwd,
                # Ctrl-C in a notebook or REPL interrupts this process without ending it, so it must spare the server.
                start_new_session=True,
            )
        self._recent_stderr: deque[bytes] = deque(maxlen=20)
        self._relay = threading.Thread(
            target=_relay_stderr, args=(self._process.stderr, self._recent_stderr), daemon=True
        )
        self._relay.start()

    def _read_url(self) -> str:
        assert self._process.stdout is not None
        with self._process.stdout as stdout, selectors.DefaultSelector() as selector:
            selector.register(stdout, selectors.EVENT_READ)
            if not selector.select(self._timeout):
                raise Timeout(f"uieval serve was not ready within {self._timeout} s")
            line = stdout.readline()
        if not line:
            status = self._process.wait()
            self._relay.join(1)
            stderr = b"".join(self._recent_stderr).decode(errors="replace").strip()
            raise ServerError(f"uieval serve ended with status {status}: {stderr}")
        try:
            return str(json.loads(line)["url"])
        except (ValueError, KeyError, TypeError):
            raise ServerError(f"uieval serve printed {line!r:.200} instead of its URL") from None


def _share_flag() -> list[str]:
    """Returns `--share N` if this looks like one of N processes on the machine that will each start a server."""
    ranks = os.environ.get("LOCAL_WORLD_SIZE", "")
    if ranks.isdecimal() and int(ranks) > 1:
        return ["--share", ranks]
    return ["--share", str(_VERL_REWARD_WORKERS)] if "verl" in sys.modules else []


def _relay_stderr(pipe: IO[bytes], recent: deque[bytes]) -> None:
    # Use raw descriptors: a fork during a buffered read or write would inherit the file's lock while it is held.
    with pipe:
        while chunk := os.read(pipe.fileno(), 4096):
            recent.append(chunk)
            with contextlib.suppress(OSError):
                os.write(2, chunk)
