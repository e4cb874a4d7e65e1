"""Routing and retries, against fake servers that can die, hang and come back."""

import json
import logging
import os
import pickle
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import uieval
from support import wait_until
from uieval import Code


class FakeServer:
    """Gives each candidate its code as the reward. Drops the connection for the ground truth "poison"."""

    def __init__(self, port=0, version=1):
        self.truths = []
        self.awake = threading.Event()
        self.awake.set()
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.reply({"status": "ok"})

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                server.truths.append(body["gt_code"])
                if body["gt_code"] != "poison":
                    parts = {"reward_parts": {"version": version}}
                    rows = [{"id": row["id"], "reward": float(row["pred_code"]), **parts} for row in body["candidates"]]
                    self.reply({"results": rows})

            def reply(self, body):
                server.awake.wait()
                text = json.dumps(body)
                self.wfile.write(f"HTTP/1.1 200 OK\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode())

        self.http = ThreadingHTTPServer(("127.0.0.1", port), Handler, bind_and_activate=False)
        self.http.request_queue_size = 64
        self.http.handle_error = lambda *_: None
        self.http.server_bind()
        self.http.server_activate()
        self.port = self.http.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self.http.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.awake.set()
        self.http.shutdown()
        self.http.server_close()


PAIRS = [(Code(f"truth {index % 6}"), Code(str(index))) for index in range(24)]


def rewards(client):
    return [answer["reward"] for answer in client.score_pairs(PAIRS)]


class ServersTest(unittest.TestCase):
    def setUp(self):
        self.warnings = []
        patch = mock.patch.object(logging.getLogger("uieval"), "warning", lambda *args: self.warnings.append(args))
        patch.start()
        self.addCleanup(patch.stop)

    def start(self, **options):
        server = FakeServer(**options)
        self.addCleanup(server.stop)
        return server

    def test_ground_truths_are_spread_evenly_and_each_goes_to_one_server(self):
        servers = [self.start() for _ in range(3)]
        with mock.patch.dict(os.environ, UIEVAL_URL=", ".join(server.url for server in servers)):
            self.assertEqual(rewards(uieval.Client()), list(range(24)))
        self.assertEqual([len(server.truths) for server in servers], [2, 2, 2])

        # verl sends the candidates one at a time, from several processes.
        for server in servers:
            server.truths.clear()
        urls = [server.url for server in servers]
        for index, pair in enumerate(PAIRS):
            pickle.loads(pickle.dumps(uieval.Client(urls if index < 12 else urls[::-1]))).score(*pair)
        self.assertEqual(sum(len(set(server.truths)) for server in servers), 6)

    def test_a_dead_server_is_skipped_and_used_again_when_it_returns(self):
        dead, live = self.start(), self.start()
        dead.stop()
        client = uieval.Client([dead.url, live.url], timeout=60)
        self.assertEqual(rewards(client), list(range(24)))
        self.assertEqual([len(self.warnings), client.health()["status"]], [1, "ok"])
        revived = self.start(port=dead.port)
        rewards(client)
        self.assertEqual(revived.truths, [])
        with mock.patch.object(uieval.servers, "_SKIP_SECONDS", 0):
            self.assertEqual(rewards(client), list(range(24)))
        self.assertEqual(len(revived.truths), 3)

    def test_a_server_that_hangs_is_skipped(self):
        hung, live = self.start(), self.start()
        hung.awake.clear()
        with mock.patch.multiple(uieval.servers, _SILENCE_SECONDS=0.05, _HEALTH_SECONDS=0.3):
            self.assertEqual(rewards(uieval.Client([hung.url, live.url], timeout=60)), list(range(24)))
        self.assertEqual([len(hung.truths), len(set(live.truths))], [3, 6])

    def test_a_joined_server_is_tried_until_the_timeout(self):
        server = self.start()
        server.stop()
        function = uieval.trl_reward(client=uieval.Client(server.url, timeout=0.3), gt_is_code=True, on_error="none")
        with self.assertRaisesRegex(uieval.ServerError, "gave up after 0.3 s: no answer") as raised:
            function(completions=["1"], image=["truth"])
        self.assertIsInstance(pickle.loads(pickle.dumps(raised.exception)), uieval.Timeout)
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(rewards, uieval.Client(server.url, timeout=60))
            wait_until(lambda: len(self.warnings) == 2)
            self.start(port=server.port)
            self.assertEqual(waiting.result(), list(range(24)))

    def test_a_row_that_keeps_crashing_the_server_costs_only_that_row(self):
        client = uieval.Client(self.start().url, timeout=60)
        function = uieval.trl_reward(client=client, gt_is_code=True, on_error="none")
        with mock.patch.object(uieval.servers, "_FIRST_RETRY_SECONDS", 0.001), self.assertWarns(RuntimeWarning):
            self.assertEqual(function(completions=["1", "0.5"], image=["poison", "truth"]), [None, 0.5])

    def test_two_versions_of_the_reward_are_never_mixed(self):
        with self.assertRaisesRegex(uieval.ServerError, "versions . and . of the reward"):
            rewards(uieval.Client([self.start().url, self.start(version=2).url]))
