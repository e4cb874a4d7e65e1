import { type Command, Option } from "commander";
import { ValidationError } from "../../lib/base/errors.ts";
import type { AnswerOptions } from "../../lib/judge/answers/format.ts";
import { collect } from "./flags.ts";

export interface AnswerFlags extends Omit<AnswerOptions, "rubric"> {
  /** Each is `NAME=TYPE`. */
  rubric?: string[];
  rubricFile?: string;
}

/** The flags that say how a judge's replies are read. */
export function addAnswerFlags(command: Command): Command {
  return command
    .option("--answer <type>", "the type of the answer: choice:A,B,tie or number:MIN..MAX or labels:a,b,c")
    .option(
      "--answer-field <name>",
      "the JSON field that holds the answer (default: answer, else score, rating or verdict)",
    )
    .option(
      "--rubric <name=type>",
      "one field of a rubric, such as layout=number:1..5; repeat the flag for each",
      collect,
    )
    .addOption(new Option("--rubric-file <file>", "a rubric as a JSON object of names and types").conflicts("rubric"));
}

/** Converts the answer flags to the library's options, reading any rubric file. */
export async function answerOptions({ answer, answerField, rubric, rubricFile }: AnswerFlags): Promise<AnswerOptions> {
  if (rubricFile !== undefined) {
    const { readRubricFile } = await import("../../lib/judge/answers/rubric-file.ts");
    return { answer, answerField, rubric: await readRubricFile(rubricFile) };
  }
  const fields = rubric?.map((text, i) => {
    const [, name, type] = /^([^=]*)=(.*)$/s.exec(text) ?? [];
    if (!name) throw new ValidationError(`--rubric ${text}: expected NAME=TYPE. For a file, use --rubric-file`);
    if (rubric.slice(0, i).some((other) => other.split("=")[0].trim() === name.trim())) {
      throw new ValidationError(`the rubric has the field ${name} twice`);
    }
    return [name.trim(), type];
  });
  return { answer, answerField, rubric: fields && Object.fromEntries(fields) };
}
