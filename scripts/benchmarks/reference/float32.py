"""Runs the reference's command line with its text recogniser in float32, as it is on a GPU. A CPU gets int8."""

import easyocr
from widget2code_bench.main import main
from widget_quality import legibility

legibility._reader = easyocr.Reader(["en"], gpu=False, quantize=False)
main()
