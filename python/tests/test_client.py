import asyncio
import json
import multiprocessing
import pickle
import random
import socket
import unittest
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial

import support
import uieval
from support import QUEUE, ROOT, SCRATCH, bar, bar_code, png, ssim, wait_until

WIDTHS = range(4, 52, 4)


class ClientTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.client = support.client(metrics="ssim")
        cls.gt = bar(48)
        cls.expected = [ssim(cls.client.score(cls.gt, bar(width))) for width in WIDTHS]
        assert len(set(cls.expected)) == len(WIDTHS), "a crossed answer would not show"

    def test_versions_agree(self):
        version = json.loads((ROOT / "package.json").read_text())["version"]
        self.assertEqual([uieval.__version__, self.client.health()["version"]], [version, version])

    def test_every_form_of_an_image_scores_alike(self):
        path, page = SCRATCH / "bar.png", SCRATCH / "bar.html"
        path.write_bytes(png(bar(4)))
        page.write_text(bar_code(4))
        images = [path, png(bar(4)), bytearray(png(bar(4))), bar(4), bar(4).convert("CMYK")]
        rows = [{"bytes": png(bar(4)), "path": "elsewhere.png"}, {"bytes": None, "path": str(path)}]
        forms = [*images, *rows, page, uieval.Code(bar_code(4))]
        self.assertEqual({ssim(answer) for answer in self.client.score_group(self.gt, forms)}, {self.expected[0]})
        answers = self.client.score_pairs((form, bar(4)) for form in [*forms, str(path)])
        self.assertEqual({ssim(answer) for answer in answers}, {1})

    def test_what_is_no_image_is_refused(self):
        with self.assertRaisesRegex(TypeError, "bare str"):
            self.client.score(self.gt, "bar.png")
        with self.assertRaisesRegex(TypeError, "a ground truth must be a path"):
            self.client.score(None, self.gt)
        with self.assertRaises(FileNotFoundError):
            self.client.score("absent.png", self.gt)

    def test_errors_are_raised_and_can_be_pickled(self):
        with self.assertRaisesRegex(uieval.ScoreError, "ground truth"):
            uieval.reward_of(self.client.score(b"no image", self.gt))
        with self.assertRaisesRegex(uieval.ServerError, "no answer"):
            uieval.Client(SCRATCH / "absent.sock").health()
        with self.assertRaisesRegex(uieval.ServerError, "no metric sim") as raised:
            self.client.score(self.gt, self.gt, metrics="sim")
        self.assertEqual(pickle.loads(pickle.dumps(raised.exception)).status, 400)

    def test_mixed_pairs_keep_their_order_though_groups_are_split(self):
        pairs = [pair for width in WIDTHS for pair in [(bar(48), bar(width)), (bar(width), bar(width))]]
        self.assertGreater(len(WIDTHS), QUEUE)
        scores = [ssim(answer) for answer in self.client.score_pairs(pairs)]
        self.assertEqual(scores, [score for one in self.expected for score in (one, 1)])

    def test_threads(self):
        with ThreadPoolExecutor(32) as pool:
            answers = pool.map(partial(self.client.score, self.gt), [bar(width) for width in WIDTHS] * 3)
            self.assertEqual([ssim(answer) for answer in answers], self.expected * 3)

    def test_tasks_and_a_plain_call_inside_a_loop(self):
        async def main():
            answers = await asyncio.gather(*(self.client.score_async(self.gt, bar(width)) for width in WIDTHS))
            return [*answers, self.client.score(self.gt, self.gt)]

        self.assertEqual([ssim(answer) for answer in asyncio.run(main())], [*self.expected, 1])

    def test_forked_and_spawned_workers(self):
        for method in ("fork", "spawn"):
            with self.subTest(method), ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
                answers = pool.map(partial(self.client.score, png(self.gt)), [png(bar(width)) for width in WIDTHS])
                self.assertEqual([ssim(answer) for answer in answers], self.expected)

    @contextmanager
    def full_queue(self):
        with ExitStack() as stack:
            for _ in range(QUEUE):
                held = stack.enter_context(socket.socket(socket.AF_UNIX))
                held.connect(str(support.socket()))
                held.sendall(
                    b"POST /score HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: 9\r\n\r\n"
                )
            wait_until(lambda: self.client.health()["in_flight"] == QUEUE)
            yield

    def test_a_full_server_is_tried_again_until_the_timeout(self):
        seed = random.getstate()
        with ThreadPoolExecutor(1) as pool:
            with self.full_queue():
                patient = pool.submit(self.client.score, self.gt, self.gt)
                with self.assertRaises(TimeoutError) as raised:
                    support.client(timeout=0.2).score(self.gt, self.gt)
                self.assertIsInstance(raised.exception, uieval.Timeout)
                self.assertFalse(patient.done())
            self.assertEqual(ssim(patient.result()), 1)
        self.assertEqual(random.getstate(), seed)
