"""Calls the reward functions as TRL 1.21 and verl 0.9 do."""

import asyncio
import importlib.util
import inspect
import io
import math
import os
import pickle
import unittest
from functools import partial
from unittest import mock

from PIL import Image

import support
import uieval
import uieval.verl
from support import SCRATCH, bar, bar_code, png

REPLIES = [f"Here it is:\n```html\n{bar_code(width)}\n```" for width in (48, 12)]


def as_trl(function, completions, logs=None, **columns):
    """Everything goes by keyword: the data set's columns, and some things of the trainer's."""
    count = len(completions)
    log = ({} if logs is None else logs).__setitem__
    extras = {"trainer_state": object(), "log_extra": log, "log_metric": log}
    result = function(
        prompts=["Draw"] * count, completions=completions, completion_ids=[[1]] * count, **columns, **extras
    )
    return asyncio.run(result) if inspect.iscoroutinefunction(function) else result


class RewardTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.client = support.client()
        cls.same, cls.other = (cls.client.reward(bar(48), uieval.Code(reply)) for reply in REPLIES)
        cls.path = SCRATCH / "target.png"
        cls.path.write_bytes(png(bar(48)))

    def test_a_copy_beats_another_picture(self):
        self.assertGreaterEqual(self.same, 0.99)
        self.assertTrue(0 < self.other < self.same)

    def test_columns_give_each_row_its_window(self):
        page = "<body style='margin:0'><div style='width:20px;height:100vh;background:#2563eb'></div>"
        narrow = "<body style='margin:0'><div style='width:10px;height:100vh;background:#2563eb'></div>"
        answer = self.client.score(uieval.InWindow(self.path, {"width": 50, "height": 20}, 2), uieval.Code(page))
        self.assertNotIn("gt_window", answer)

        # A bar of 25vw is that of 20px in a window of 80, and that of 10px in one of 40.
        truth = page.replace("20px", "25vw")
        function = uieval.trl_reward("target", client=self.client, gt_is_code=True)
        columns = {"target": [truth] * 3, "viewport": ["80x40", (40, 40), None], "scale": [None, 2, float("nan")]}
        rewards = as_trl(function, [page, narrow, page], **columns)
        self.assertEqual(rewards[:2], [1, 1])
        self.assertLess(rewards[2], 0.9)
        extra, url = {"viewport": [80, 40], "index": 3}, f"unix://{support.socket()}"
        self.assertEqual(uieval.compute_score("ui", page, truth, extra, url=url, gt_is_code=True)["score"], 1)

    def test_trl_finds_the_name_and_the_kind_after_pickling(self):
        for make, name in [(uieval.trl_reward, "uieval_reward"), (uieval.trl_reward_async, "uieval_reward_async")]:
            function = pickle.loads(pickle.dumps(make("target", client=self.client)))
            self.assertEqual([function.__name__, function.func.__name__], [name, name])
            self.assertEqual(inspect.iscoroutinefunction(function), name.endswith("async"))
            # A column may have any name.
            rewards = as_trl(function, REPLIES[1:], target=[str(self.path)], settings=[1], client=[2])
            self.assertEqual(rewards, [self.other])

    def test_trl_sends_one_request_for_each_ground_truth(self):
        request = uieval.transport.Endpoint.request
        with mock.patch.object(uieval.transport.Endpoint, "request", autospec=True, side_effect=request) as sent:
            function = uieval.trl_reward("images", client=self.client)
            rewards = as_trl(function, [REPLIES[1]] * 3, images=[[bar(48)], [bar(12)], [bar(48)]])
        self.assertEqual([rewards[0], rewards[2]], [self.other, self.other])
        self.assertGreaterEqual(rewards[1], 0.99)
        self.assertEqual([len(call.args[2]["candidates"]) for call in sent.call_args_list if call.args[2]], [2, 1])

    def test_a_conversation_is_scored_by_its_last_reply(self):
        completions = [
            [{"role": "assistant", "content": REPLIES[0]}],
            [
                {"role": "assistant", "content": REPLIES[0]},
                {"role": "assistant", "content": [{"type": "text", "text": REPLIES[1]}]},
                {"role": "tool", "content": REPLIES[0]},
            ],
            [{"role": "assistant", "tool_calls": []}],
        ]
        rewards = as_trl(uieval.trl_reward(client=self.client), completions, image=[bar(48)] * 3)
        self.assertEqual(rewards, [self.same, self.other, 0])

    def test_a_reply_that_names_the_ground_truth_gets_nothing(self):
        replies = [str(self.path), self.path.name, uieval.inputs.truth_field(self.path)[1], ""]
        self.assertEqual(as_trl(uieval.trl_reward(client=self.client), replies, image=[self.path] * 4), [0] * 4)

    def test_a_bad_ground_truth_is_never_a_zero(self):
        for reply in (REPLIES[0], "I can't"):
            with self.subTest(reply), self.assertRaisesRegex(uieval.ScoreError, "ground truth"):
                as_trl(uieval.trl_reward(client=self.client), [reply], image=[b"no image"])
        with self.assertRaisesRegex(uieval.ScoreError, "ground truth"):
            uieval.compute_score("ui", REPLIES[0], "no code", url=support.socket(), gt_is_code=True)
        with self.assertWarnsRegex(RuntimeWarning, "ground truth"):
            function = uieval.trl_reward(client=self.client, on_error="none")
            self.assertEqual(as_trl(function, REPLIES, image=[b"no image", bar(48)]), [None, self.other])

    def test_no_bad_row_raises_under_on_error_none(self):
        good = (REPLIES[1], self.path, None)
        bad = [
            (REPLIES[1], str(SCRATCH / "absent.png"), None, FileNotFoundError),
            (REPLIES[1], None, None, TypeError),
            (REPLIES[1], [self.path, self.path], None, ValueError),
            (REPLIES[1], Image.open(io.BytesIO(png(bar(48))[:60])), None, OSError),
            (REPLIES[1], self.path, "0x5", uieval.ServerError),
            (REPLIES[1], self.path, {"w": 5}, KeyError),
            (7, self.path, None, TypeError),
        ]
        completions, images, sizes = zip(good, *(row[:3] for row in bad))
        function = uieval.trl_reward(client=self.client, on_error="none", viewport_column="size")
        logs = {}
        with self.assertWarnsRegex(RuntimeWarning, "absent.png"):
            rewards = as_trl(function, completions, logs, image=images, size=sizes)
        self.assertEqual(rewards, [self.other] + [None] * len(bad))
        self.assertEqual(logs["uieval/image/unscored"], len(bad) / len(rewards))
        self.assertEqual([bool(error) for error in logs["uieval/image/error"]], [False] + [True] * len(bad))
        for completion, image, size, error in bad:
            with self.subTest(error), self.assertRaises(error):
                as_trl(uieval.trl_reward(client=self.client), [completion], image=[image], viewport=[size])

    def test_trl_gets_the_parts_and_the_share_of_each_error_code(self):
        parts = self.client.score(self.path, uieval.Code(REPLIES[1]))["reward_parts"]
        del parts["version"]
        function = uieval.trl_reward(client=self.client)
        logs, failed = {}, {}
        as_trl(function, [REPLIES[1], "I can't", "", "No"], logs, image=[self.path] * 4)
        self.assertEqual({name: logs[f"uieval/image/{name}"] for name in parts}, parts)
        shares = [logs[f"uieval/image/{name}"] for name in ("error_no_code", "error_syntax", "unscored")]
        self.assertEqual(shares, [0.75, 0, 0])
        self.assertEqual(logs["uieval/image/error_code"], ["", "no_code", "no_code", "no_code"])
        as_trl(function, [""], failed, image=[self.path])
        self.assertEqual(list(failed), list(logs))
        self.assertTrue(all(math.isnan(failed[f"uieval/image/{name}"]) for name in parts))

    def test_verl_gets_the_same_keys_for_every_reply(self):
        parts = self.client.score(self.path, uieval.Code(REPLIES[1]))["reward_parts"]
        del parts["version"]
        rows = (["ui"] * 3, [REPLIES[1], "", REPLIES[1]], [str(self.path), str(self.path), "absent.png"])
        with self.assertRaises(FileNotFoundError):
            uieval.compute_score_batch(*rows, url=support.socket())
        with self.assertWarnsRegex(RuntimeWarning, "absent.png"):
            good, empty, bad = uieval.compute_score_batch(*rows, url=[support.socket()], on_error="none")
        self.assertEqual([list(empty), list(bad)], [list(good)] * 2)
        self.assertEqual({type(value) for row in (good, empty, bad) for value in row.values()}, {float})
        self.assertEqual({name: good[name] for name in parts}, parts)
        flags = [[row["score"], row["error_no_code"], row["unscored"]] for row in (good, empty, bad)]
        self.assertEqual(flags, [[self.other, 0, 0], [0, 1, 0], [0, 0, 1]])

    def test_columns_that_do_not_fit_are_refused(self):
        function = uieval.trl_reward(client=self.client)
        for columns, message in [
            ({"picture": [1, 2]}, "no column 'image'"),
            ({"image": [bar(4)]}, "2 completions, but 1"),
            ({"image": [[bar(4), bar(8)]] * 2}, "a row has 2 images"),
        ]:
            with self.assertRaisesRegex(ValueError, message):
                as_trl(function, REPLIES, **columns)
        with self.assertRaisesRegex(ValueError, "no column 'dpr'"):
            as_trl(uieval.trl_reward(client=self.client, scale_column="dpr"), REPLIES, image=[self.path] * 2)

    def test_verl_loads_the_functions_by_path_and_name(self):
        spec = importlib.util.spec_from_file_location("custom_module_1", uieval.verl.__file__)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        row = {"data_source": "ui", "solution_str": REPLIES[1], "ground_truth": str(self.path), "extra_info": {}}
        with mock.patch.dict(os.environ, UIEVAL_URL=f"unix://{support.socket()}"):
            function = pickle.loads(pickle.dumps(partial(module.compute_score, timeout=60)))
            result = function(**row, reward_router_address="", reward_model_tokenizer=None)
            self.assertEqual([result["score"], result["acc"]], [self.other, self.other])
            self.assertTrue(inspect.iscoroutinefunction(module.compute_score_async))
            self.assertEqual(asyncio.run(module.compute_score_async(**row)), result)
            truths = [{"bytes": png(bar(48)), "path": None}] * 2
            rewards = module.compute_score_batch(
                data_sources=["ui"] * 2, solution_strs=REPLIES, ground_truths=truths, extra_infos=[{}, {}]
            )
            self.assertEqual([reward["score"] for reward in rewards], [self.same, self.other])
