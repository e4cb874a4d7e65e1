// The Hugging Face hub's URLs, tokens and cache layout, following the conventions of its official clients.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { homeDir } from "../../base/cache-dir.ts";
import { readOrEmpty } from "../../base/processes.ts";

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
 * Returns the hub token to send to `url`, which gives the user a personal rate limit. A token is never sent unencrypted
 * to another machine, and the token saved by `hf auth login` is never sent to a mirror.
 */
export function hubToken(url: string, env: NodeJS.ProcessEnv): string | undefined {
  const { origin, protocol, hostname, username } = new URL(url);
  const isPrivate = protocol === "https:" || /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
  if (!isPrivate || username || isOn(env.HF_HUB_DISABLE_IMPLICIT_TOKEN)) return;
  const savedToken = () => origin === HUB_HOST.url ? readOrEmpty(env.HF_TOKEN_PATH || join(hubHome(env), "token")) : "";
  const token = (env.HF_TOKEN || env.HUGGING_FACE_HUB_TOKEN || savedToken()).trim();
  // Drop a token that is not a valid header value, because the resulting error would quote it.
  return /^[!-~]+$/.test(token) ? token : undefined;
}

/** Lists a file's possible paths in the hub's cache: one per snapshot of its repository, the pinned commit first. */
export function inHubCache({ repo, commit, file }: HubFile, env: NodeJS.ProcessEnv): string[] {
  const cache = env.HF_HUB_CACHE || env.HUGGINGFACE_HUB_CACHE || join(hubHome(env), "hub");
  const snapshots = join(cache, `models--${repo.replace("/", "--")}`, "snapshots");
  try {
    return [...new Set([commit, ...readdirSync(snapshots).sort()])].map((name) => join(snapshots, name, file));
  } catch {
    return [];
  }
}
