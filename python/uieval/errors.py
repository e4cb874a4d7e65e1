from __future__ import annotations


class UievalError(Exception):
    """There is no score, and the model is not to blame."""


class ServerError(UievalError):
    """The server could not be started or reached, or it refused the request with the HTTP `status`."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class ScoreError(UievalError):
    """One pair has no reward: its ground truth is unreadable, say, or its worker died."""


class Timeout(UievalError, TimeoutError):
    """A call took longer than the client's `timeout`."""
