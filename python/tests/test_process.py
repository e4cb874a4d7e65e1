import os
import pickle
import signal
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import uieval
from support import bar, ssim, wait_until

OPTIONS = {"metrics": "ssim", "args": ["--workers", "1"]}

# Its first fork ends as a program does, and its second outlives it.
OWNER = f"""
import os, sys, uieval
client = uieval.Client(**{OPTIONS})
if os.fork() == 0:
    client.close()
    sys.exit()
os.wait()
if os.fork() != 0:
    print(client.pid, client.health()["status"], flush=True)
sys.stdin.read()
"""


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


class ProcessTest(unittest.TestCase):
    def test_a_server_outlives_the_thread_that_started_it_and_its_copies_but_not_close(self):
        with ThreadPoolExecutor(1) as pool:
            client = pool.submit(uieval.Client, **OPTIONS).result()
        with client:
            with pickle.loads(pickle.dumps(client)) as joined:
                self.assertEqual((ssim(joined.score(bar(8), bar(8))), joined.pid), (1, None))
            self.assertEqual(client.health()["metrics"], ["ssim"])
            with mock.patch.dict(os.environ, UIEVAL_URL=client.url), self.assertRaisesRegex(uieval.ServerError, "401"):
                uieval.Client().health()
        self.assertFalse(is_running(client.pid))

    def test_a_server_ends_with_an_owner_that_is_killed_and_not_with_its_forks(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-B", "-W", "ignore", "-c", OWNER], **pipes) as owner:
            pid, status = owner.stdout.readline().split()
            self.assertEqual(status, b"ok")
            owner.send_signal(signal.SIGKILL)
            wait_until(lambda: not is_running(int(pid)))

    def test_a_dead_server_is_restarted_for_its_client_and_for_copies(self):
        with uieval.Client(**OPTIONS, timeout=60) as client, self.assertLogs("uieval") as logs:
            copy, first = pickle.loads(pickle.dumps(client)), client.pid
            os.kill(first, signal.SIGKILL)
            self.assertEqual(ssim(copy.score(bar(8), bar(8))), 1)
            self.assertEqual(ssim(client.score(bar(8), bar(8))), 1)
            self.assertNotEqual(client.pid, first)

            # A server that hangs is killed and replaced.
            os.kill(client.pid, signal.SIGSTOP)
            with mock.patch.multiple(uieval.servers, _SILENCE_SECONDS=0.1, _HEALTH_SECONDS=1):
                self.assertEqual(ssim(client.score(bar(8), bar(8))), 1)
        self.assertIn("status -9; restarting it", "".join(logs.output))
        self.assertFalse(is_running(client.pid))
        with self.assertRaisesRegex(uieval.ServerError, "closed"):
            client.score(bar(8), bar(8))

    def test_each_rank_starts_a_server_for_its_share_of_the_cores(self):
        with mock.patch.dict(os.environ, LOCAL_WORLD_SIZE="1000"), uieval.Client(metrics="ssim") as client:
            self.assertEqual(client.health()["workers"], 1)

    def test_a_server_that_cannot_start_says_why(self):
        with self.assertRaisesRegex(uieval.ServerError, "status 2: .*there is no metric sim"):
            uieval.Client(metrics="sim")
        with self.assertRaisesRegex(uieval.ServerError, "cannot find the executable"):
            uieval.Client(executable="./absent")

    def test_options_that_would_be_ignored_are_refused(self):
        for options in [{"url": "some.sock", "args": ["--cuda"]}, {"token": "t"}, {"url": "https://localhost"}]:
            with self.subTest(options), self.assertRaises(ValueError):
                uieval.Client(**options)
