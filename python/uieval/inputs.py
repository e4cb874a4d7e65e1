"""Converts images and code into the fields of a request."""

from __future__ import annotations

import base64
import io
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Union

from uieval.locks import ForkSafeLock


@dataclass(frozen=True)
class Code:
    """HTML, a React component, or a model's whole reply."""

    text: str

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise TypeError(f"Code takes a str, not {type(self.text).__name__}")


class Image(Protocol):
    """A PIL image."""

    def save(self, fp: Any, format: Any = ..., **params: Any) -> None: ...


Prediction = Union[Code, "os.PathLike[str]", bytes, bytearray, memoryview, Image, Mapping[str, Any]]


@dataclass(frozen=True)
class InWindow:
    """A ground truth with the browser window that it was captured in. Omitted values are inferred from the image.

    Args:
        viewport: In CSS pixels: `"390x844"`, `(390, 844)`, or a dict with `width` and `height`.
        scale: Device pixels per CSS pixel.
    """

    truth: str | Prediction
    viewport: Any = None
    scale: float | str | None = None


Truth = Union[str, Prediction, InWindow]

Field = tuple[str, str]

_CODE_SUFFIXES = {".html", ".htm", ".jsx", ".tsx", ".md", ".txt"}
_PNG_MODES = {"1", "L", "LA", "I", "I;16", "I;16B", "P", "RGB", "RGBA"}

# PIL decodes lazily and stores the encoder's settings on the image, so two threads must not save an image at once.
_save_lock = ForkSafeLock()


def truth_field(truth: str | Prediction) -> Field:
    """Returns the request field for a ground truth. A str is a path or a `data:` URI."""
    if isinstance(truth, str):
        return ("gt", truth) if truth.startswith("data:") else _field("gt", Path(truth))
    return _field("gt", truth)


def window_fields(truth: InWindow) -> tuple[Field, ...]:
    viewport = truth.viewport
    if isinstance(viewport, Mapping):
        viewport = viewport["width"], viewport["height"]
    if isinstance(viewport, Iterable) and not isinstance(viewport, str):
        # A data frame turns a column of integers into floats if any value is missing.
        viewport = "x".join(str(length).removesuffix(".0") for length in viewport)
    parts = {"viewport": viewport, "scale": truth.scale}
    return tuple((name, str(part)) for name, part in parts.items() if part is not None)


def prediction_field(prediction: Prediction) -> Field:
    # A str is ambiguous. Read as a path, a model's text could name the ground truth; read as code, a path scores 0.
    if isinstance(prediction, str):
        raise TypeError("a prediction can't be a bare str: pass uieval.Code(text) or pathlib.Path(path)")
    return _field("pred", prediction)


def _field(side: str, source: object) -> Field:
    if isinstance(source, Code):
        return f"{side}_code", source.text
    if isinstance(source, Mapping) and (source.get("bytes") or source.get("path")):
        return _field(side, source.get("bytes") or Path(source["path"]))
    if isinstance(source, os.PathLike):
        path = Path(source)
        # Code is sent by path, since it may load the files beside it. Images are sent as bytes, and need no shared disk
        if path.suffix.lower() in _CODE_SUFFIXES:
            return side, str(path.absolute())
        return _field(side, path.read_bytes())
    if isinstance(source, (bytes, bytearray, memoryview)):
        return side, "data:application/octet-stream;base64," + base64.b64encode(source).decode()
    if hasattr(source, "save"):
        return _field(side, _encode_png(source))
    what = "ground truth" if side == "gt" else "prediction"
    raise TypeError(f"a {what} must be a path, bytes, a PIL image, a datasets image or Code, not {source!r:.80}")


def _encode_png(image: Any) -> bytes:
    file = io.BytesIO()
    with _save_lock:
        if getattr(image, "mode", "RGB") not in _PNG_MODES:
            image = image.convert("RGBA" if image.mode in {"La", "PA", "RGBa"} else "RGB")
        image.save(file, format="PNG", compress_level=1)
    return file.getvalue()
