// The Hugging Face hub's conventions, as its own clients keep them.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { homeDir } from "../../base/cache-dir.ts";

/** A file of a repository on the hub, at a commit. */
export interface HubFile {
  repo: string;
  commit: string;
  file: string;
}

export const HUB_HOST = { url: "https://huggingface.co", variable: "HF_ENDPOINT" };

export function hubPath({ repo, file }: HubFile, revision: string): string {
  return `${repo}/resolve/${revision}/${file}`;
}

const isOn = (value = "") => /^(1|on|yes|true)$/i.test(value.trim());

export function isHubOffline(env: NodeJS.ProcessEnv): boolean {
  return isOn(env.HF_HUB_OFFLINE);
}

function hubHome(env: NodeJS.ProcessEnv): string {
  return env.HF_HOME || join(env.XDG_CACHE_HOME || join(homeDir(env), ".cache"), "huggingface");
}

/**
 * The token for the hub at `url`, which gives its user a rate limit of their own. It is never sent in the clear to another
 * machine, and the one that `hf auth login` saved is never sent to a mirror.
 */
export function hubToken(url: string, env: NodeJS.ProcessEnv): string | undefined {
  const { origin, protocol, hostname, username } = new URL(url);
  const isPrivate = protocol === "https:" || /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
  if (!isPrivate || username || isOn(env.HF_HUB_DISABLE_IMPLICIT_TOKEN)) return;
  const token = (env.HF_TOKEN || env.HUGGING_FACE_HUB_TOKEN || origin === HUB_HOST.url && savedToken(env) || "").trim();
  // An error about a header that can't be sent would quote it.
  return /^[!-~]+$/.test(token) ? token : undefined;
}

function savedToken(env: NodeJS.ProcessEnv): string | undefined {
  try {
    return readFileSync(env.HF_TOKEN_PATH || join(hubHome(env), "token"), "utf8");
  } catch {
    return undefined;
  }
}

/** Where the hub's clients may have left a file: in each snapshot of its repository, the pinned one first. */
export function inHubCache({ repo, commit, file }: HubFile, env: NodeJS.ProcessEnv): string[] {
  const cache = env.HF_HUB_CACHE || env.HUGGINGFACE_HUB_CACHE || join(hubHome(env), "hub");
  const snapshots = join(cache, `models--${repo.replace("/", "--")}`, "snapshots");
  try {
    return [...new Set([commit, ...readdirSync(snapshots).sort()])].map((name) => join(snapshots, name, file));
  } catch {
    return [];
  }
}
