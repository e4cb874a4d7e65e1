"""Runs TRL's GRPO trainer on a tiny random model, and kills the server midway. `make test-trl` runs this file."""

import json
import math
import os
import signal
import subprocess
import threading
import unittest

from datasets import Dataset
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast, TrainerCallback, set_seed
from trl import GRPOConfig, GRPOTrainer

import uieval
from support import SCRATCH, bar, bar_code, wait_until

STEPS = 6
KILL_AT_STEP = 3
WIDTHS = (8, 24, 48)
# Each word of the vocabulary is a whole reply, so even a random model gets a range of rewards.
REPLIES = [*(bar_code(width) for width in WIDTHS), "Sorry.", "export default function App() { return <div>; "]


def tiny_model():
    vocabulary = {word: index for index, word in enumerate(["[pad]", "[end]", "Draw", *REPLIES])}
    words = Tokenizer(models.WordLevel(vocabulary, unk_token="[pad]"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, pad_token="[pad]", eos_token="[end]")
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    return LlamaForCausalLM(LlamaConfig(vocab_size=len(vocabulary), pad_token_id=0, eos_token_id=1, **sizes)), tokenizer


class KillServer(TrainerCallback):
    """Kills the server while it holds the candidates of one step."""

    def __init__(self, client):
        self.client = client
        self.killed = None

    def on_step_begin(self, args, state, control, **_):
        if state.global_step == KILL_AT_STEP:
            threading.Thread(target=self.kill, daemon=True).start()

    def kill(self):
        wait_until(lambda: self.client.health()["in_flight"] > 0)
        self.killed = self.client.pid
        os.kill(self.killed, signal.SIGKILL)


class GrpoTest(unittest.TestCase):
    def test_training_survives_a_killed_server_and_a_bad_row(self):
        set_seed(0)
        paths = [SCRATCH / f"{width}.png" for width in WIDTHS]
        for path, width in zip(paths, WIDTHS):
            bar(width).save(path)
        targets = [*map(str, paths), str(SCRATCH / "absent.png")]
        dataset = Dataset.from_dict({"prompt": ["Draw"] * 4, "target": targets, "viewport": ["200x100"] * 4})
        model, tokenizer = tiny_model()
        before = model.lm_head.weight.detach().clone()
        config = GRPOConfig(
            output_dir=str(SCRATCH / "trainer"),
            max_steps=STEPS,
            per_device_train_batch_size=16,
            num_generations=4,
            max_completion_length=1,
            learning_rate=0.01,
            logging_steps=1,
            log_completions=True,
            num_completions_to_print=1,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
            use_cpu=True,
            bf16=False,
        )
        store = SCRATCH / "store"
        with uieval.Client(args=["--run", "grpo", "--store", store, "--keep", "20"]) as client:
            killer = KillServer(client)
            reward = uieval.trl_reward("target", client=client, on_error="none")
            trainer = GRPOTrainer(
                model, reward, config, train_dataset=dataset, processing_class=tokenizer, callbacks=[killer]
            )
            with self.assertWarnsRegex(RuntimeWarning, "absent.png"):
                trainer.train()
            self.assertNotIn(killer.killed, [None, client.pid])
            parts = client.health()["reward_parts"]

        logs = [entry for entry in trainer.state.log_history if "reward" in entry]
        self.assertEqual([entry["step"] for entry in logs], list(range(1, STEPS + 1)))
        # Only the row without an image goes unscored, even at the step of the kill.
        self.assertEqual([entry["uieval/target/unscored"] for entry in logs], [0.25] * STEPS)
        self.assertTrue(parts)
        for entry in logs:
            self.assertTrue(0 < entry["reward"] <= 1)
            self.assertTrue(all(math.isfinite(entry[f"uieval/target/{name}"]) for name in parts))
        for code in ("no_code", "syntax"):
            self.assertGreater(sum(entry[f"uieval/target/error_{code}"] for entry in logs), 0)
        self.assertTrue(model.lm_head.weight.isfinite().all())
        self.assertFalse(model.lm_head.weight.equal(before))
        table = Dataset.from_parquet(str(max((SCRATCH / "trainer/completions").iterdir())), cache_dir=str(SCRATCH))
        self.assertEqual(sum("absent.png" in error for error in table["uieval/target/error"]), 4)

        command = [os.environ["UIEVAL_EXECUTABLE"], "stats", "grpo", "--store", store, "--json"]
        self.assertEqual(json.loads(subprocess.check_output(command))["run"], "grpo")
        folders = list(store.glob("rollouts/*/[!.]*/evaluation/meta.json"))
        steps = {json.loads(path.read_text())["meta"]["step"] for path in folders}
        self.assertEqual(len(folders), 20)
        self.assertTrue(min(steps) < KILL_AT_STEP < max(steps))
