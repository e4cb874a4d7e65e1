"""Scores through the Python client on several servers, and kills one midway. serve.ts sends the job on stdin."""

import base64
import json
import os
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import uieval

THREADS = 8
TRUTHS_PER_CALL = 3
GROUP_SIZE = 8

job = json.load(sys.stdin)
truths, expected, urls = job["truths"], job["expected"], job["urls"]
predictions = [base64.b64decode(uri.split(",")[1]) for uri in job["predictions"]]
client = uieval.Client(urls)
at_kill = {}


def score_call(call):
    """Scores one batch, and counts its answers as right, crossed or lost."""
    if call == job["calls"] // 2:
        # The kill must interrupt requests, or it would test only that a dead server is skipped.
        for _ in range(1000):
            at_kill.update(uieval.Client(urls[0]).health())
            if at_kill["in_flight"] > 0:
                break
            time.sleep(0.01)
        os.kill(job["victim"], signal.SIGKILL)
    indexes = [
        ((call + i) % len(truths), (call + i + j) % len(predictions))
        for i in range(TRUTHS_PER_CALL)
        for j in range(GROUP_SIZE)
    ]
    try:
        answers = client.score_pairs((truths[truth], predictions[pred]) for truth, pred in indexes)
    except uieval.UievalError as error:
        print(error, file=sys.stderr)
        return Counter(lost=len(indexes))
    tally = Counter()
    for position, ((truth, pred), answer) in enumerate(zip(indexes, answers)):
        is_right = answer == {**json.loads(expected[truth][pred]), "id": str(position)}
        tally["right" if is_right else "lost" if "error" in answer else "crossed"] += 1
    return tally


start = time.monotonic()
with ThreadPoolExecutor(THREADS) as pool:
    total = sum(pool.map(score_call, range(job["calls"])), Counter())
seconds = time.monotonic() - start
count = job["calls"] * TRUTHS_PER_CALL * GROUP_SIZE
completed = [at_kill["completed"], *(uieval.Client(url).health()["completed"] for url in urls[1:])]
print(
    f"\n{count} candidates from {THREADS} Python threads, on {len(urls)} servers. "
    f"The first was killed halfway, while it held {at_kill['in_flight']} candidates:\n"
    f"{total['right']} right, {total['crossed']} crossed, {total['lost']} lost; {count / seconds:.0f} a second. "
    f"The servers scored {', '.join(map(str, completed))}."
)
sys.exit(total["right"] != count)
