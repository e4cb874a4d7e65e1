#!/usr/bin/env node
import { Command } from "commander";
import { VERSION } from "../lib/base/version.ts";
import { addA2uiEval } from "./a2ui-eval.ts";
import { addBench } from "./bench.ts";
import { addCheck } from "./check.ts";
import { examplesText } from "./cli/flags.ts";
import { runProgram } from "./cli/run-program.ts";
import { addDoctor } from "./doctor.ts";
import { addGenerate } from "./generate.ts";
import { addJudgeBatch } from "./judge-batch.ts";
import { addJudge } from "./judge.ts";
import { addModels } from "./models.ts";
import { addRender } from "./render.ts";
import { addServe } from "./serve.ts";
import { addStats } from "./stats.ts";

const program = new Command("uieval")
  .description("Evaluate generated UIs with image metrics, a vision-model judge or the A2UI protocol.")
  .version(VERSION)
  .addHelpText(
    "after",
    examplesText([
      "uieval bench --gt_dir data --model gpt-6-luna --max-cost 20",
      "uieval bench --gt_dir gt --pred_dir predictions",
      "uieval render reply.md --out renders",
      "uieval check page.html",
      "uieval serve --port 8000",
      "uieval judge --model gpt-6-luna --image page.png --prompt 'Is any text clipped?'",
      "uieval a2ui-eval validate replies.jsonl",
      "uieval stats",
      "uieval doctor",
      "uieval bench --help",
    ]),
  );
addBench(program);
addGenerate(program);
addRender(program);
addCheck(program);
addServe(program);
addJudge(program);
addJudgeBatch(program);
addA2uiEval(program);
addStats(program);
addModels(program);
addDoctor(program);

await runProgram(program);
