"""The compiled executable, one server for all the tests, and small pictures."""

import atexit
import functools
import io
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from PIL import Image, ImageDraw

import uieval

ROOT = Path(__file__).resolve().parents[2]
SCRATCH = Path(tempfile.mkdtemp(prefix="uieval-test-"))
atexit.register(shutil.rmtree, SCRATCH)

for name in ("UIEVAL_URL", "UIEVAL_TOKEN"):
    os.environ.pop(name, None)
os.environ.update(
    UIEVAL_EXECUTABLE=str(ROOT / "dist/uieval"),
    UIEVAL_CACHE=str(ROOT / ".cache/test"),
    UIEVAL_WEIGHTS=str(ROOT / ".cache/weights"),
    UIEVAL_OFFLINE="1",
)

QUEUE = 8


@functools.cache
def socket():
    """The shared server's. Its queue is small, so that clients meet 503 and 413."""
    path = SCRATCH / "uieval.sock"
    flags = ["--socket", path, "--queue", QUEUE, "--workers", 1, "--owner", os.getpid()]
    server = subprocess.Popen([ROOT / "dist/uieval", "serve", *map(str, flags)], cwd=SCRATCH, stdout=subprocess.PIPE)
    atexit.register(lambda: (server.terminate(), server.communicate()))
    assert server.stdout.readline()
    return path


def client(**options):
    return uieval.Client(socket(), **options)


def bar(width):
    """A card with a bar of that width."""
    image = Image.new("RGB", (64, 48), "#2563eb")
    ImageDraw.Draw(image).rectangle((8, 16, 7 + width, 31), "white")
    return image


def bar_code(width):
    """The code of that card."""
    inner = f'<div style="position:absolute;left:8px;top:16px;width:{width}px;height:16px;background:#fff"></div>'
    return f'<div class="widget" style="position:relative;width:64px;height:48px;background:#2563eb">{inner}</div>'


def png(image):
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def ssim(answer):
    return answer["PerceptualScore"]["ssim"]


def wait_until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
