import process from "node:process";
import { ModelChooser, type ModelOverrides } from "../../lib/a2ui/models/model-chooser.ts";
import { readConfig } from "../../lib/a2ui/models/model-table.ts";
import { loadPrompts, selectPrompts } from "../../lib/a2ui/prompts/load-prompts.ts";
import { DEFAULT_PROTOCOL, requiredProtocol } from "../../lib/a2ui/versions/protocols.ts";
import { textTable } from "../../lib/stats/formats/table.ts";
import { loadEnvironment } from "../../lib/providers/endpoint.ts";
import { print, printJson } from "../cli/output.ts";

interface Flags extends ModelOverrides {
  listModels?: boolean;
  listPrompts?: boolean;
  config?: string;
  promptsFile?: string;
  prompt?: string[];
  protocol?: string;
  json?: boolean;
}

const EXCERPT_LENGTH = 90;

export async function list(flags: Flags): Promise<void> {
  if (flags.listModels) await listModels(flags);
  if (flags.listPrompts) await listPrompts(flags);
}

async function listModels(flags: Flags): Promise<void> {
  const chooser = new ModelChooser(await readConfig(flags.config), flags, await loadEnvironment(process.env));
  const models = chooser.all().map((chosen) => ({
    name: chosen.model.name,
    provider: chosen.model.provider,
    has_key: chooser.hasKey(chosen),
    rpm: chosen.rpm ?? null,
    tpm: chosen.tpm ?? null,
    max_tokens: chosen.maxTokens,
  }));
  if (flags.json) return printJson(models);
  const rows = models.map(({ name, provider, has_key, rpm, tpm, max_tokens }) =>
    [name, provider, has_key ? "ready" : "no key", rpm ?? "-", tpm ?? "-", max_tokens].map(String)
  );
  await print(textTable([["Model", "Provider", "Status", "RPM", "TPM", "Max tokens"], ...rows], { textColumns: 3 }));
}

async function listPrompts({ promptsFile, prompt = [], protocol, json }: Flags): Promise<void> {
  const prompts = selectPrompts(await loadPrompts(promptsFile, requiredProtocol(protocol) ?? DEFAULT_PROTOCOL), prompt);
  if (json) return printJson(prompts);
  const excerpt = (text: string) => text.length > EXCERPT_LENGTH ? text.slice(0, EXCERPT_LENGTH - 1) + "…" : text;
  const rows = prompts.map(({ name, prompt }) => [name, excerpt(prompt.replace(/\s+/g, " "))]);
  await print(textTable([["Prompt", "Request"], ...rows], { textColumns: 2 }));
}
