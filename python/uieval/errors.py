from __future__ import annotations


class UievalError(Exception):
    """Scoring failed for a reason that is not the model's fault."""


class ServerError(UievalError):
    """The server could not be started or reached, or it refused the request with the HTTP `status`."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class ScoreError(UievalError):
    """A pair has no reward, for example because its ground truth is unreadable or its worker crashed."""


class Timeout(UievalError, TimeoutError):
    """A call took longer than the client's `timeout`."""


class Unreachable(ServerError, Timeout):
    """No server responded before the client's `timeout`."""
