// Prints docs/cli.md, from what dist/uieval says to --help.
import { execFileSync } from "node:child_process";
import process from "node:process";

const INTRO = `# Command reference

\`make docs\` writes this page from \`--help\`, and a test keeps the two the same. A mistyped flag is refused:

\`\`\`console
$ uieval bench --gt_dri gt
${execFileSync("sh", ["-c", "dist/uieval bench --gt_dri gt 2>&1 || true"], { encoding: "utf8", env: {} })}\`\`\`

- Flags take \`--kebab-case\` or \`--snake_case\`, and \`--flag value\` or \`--flag=value\`. \`-\` is stdin.
- stdout carries data. Progress, notices and errors go to stderr; \`--log-level debug\` adds a stack trace.

| Exit status  | Meaning                                               |
| ------------ | ----------------------------------------------------- |
| 0            | Done                                                  |
| 1            | Some items could not be evaluated; the rest are saved |
| 2            | Bad usage or input; nothing was started               |
| 3            | A \`--fail-if\` gate failed                             |
| 4            | Batch jobs are still pending                          |
| 128 + signal | Interrupted; finished work is saved                   |
`;

function sections(path: string[]): string[] {
  const help = execFileSync("dist/uieval", [...path, "--help"], { encoding: "utf8", env: {} });
  const listed = /^Commands:\n([^]*?)(\n\n|(?![^]))/m.exec(help)?.[1] ?? "";
  const commands = [...listed.matchAll(/^ {2}(\S+)/gm)].map(([, name]) => name).filter((name) => name !== "help");
  return [
    `## ${["uieval", ...path].join(" ")}\n\n\`\`\`text\n${help.trimEnd()}\n\`\`\`\n`,
    ...commands.flatMap((name) => sections([...path, name])),
  ];
}

process.stdout.write([INTRO, ...sections([])].join("\n"));
