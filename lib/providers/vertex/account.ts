import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { errorCode, ValidationError } from "../../base/errors.ts";
import { describeSource, type Environment, findSetting } from "../environment.ts";
import { jsonOrText } from "../guarded-fetch.ts";

/** In each list, LiteLLM's variable comes before Google's, which other programs on the machine may have set. */
const PROJECT_VARIABLES = ["VERTEXAI_PROJECT", "GOOGLE_CLOUD_PROJECT"];
const LOCATION_VARIABLES = ["VERTEXAI_LOCATION", "GOOGLE_CLOUD_LOCATION"];
const CREDENTIALS_VARIABLES = ["VERTEXAI_CREDENTIALS", "GOOGLE_APPLICATION_CREDENTIALS"];

/** The credential types that `.env` may select. Other types can read any file and send it to any address. */
const TYPES_FOR_DOTENV = ["service_account", "authorized_user"];

/** The fields of a credentials file that this module reads. Google's library reads the rest. */
interface Credentials {
  type: string;
  project_id?: string;
}

/** A Google Cloud project and the credentials for it. */
export interface Account {
  project: string;
  location: string;
  /** Absent if Google's library should use the machine's metadata server. */
  credentials?: Credentials;
  /** Describes where the credentials come from, for messages. */
  source: string;
}

/** Returns the account, or undefined if no variable sets a project or credentials. Reads files but sends no request. */
export function findAccount(environment: Environment): Account | undefined {
  const projectSetting = findSetting(PROJECT_VARIABLES, environment);
  if (!projectSetting && !findSetting(CREDENTIALS_VARIABLES, environment)) return undefined;
  const { credentials, source } = findCredentials(environment);
  const project = projectSetting?.value ?? credentials?.project_id;
  if (project === undefined) throw new ValidationError(`${source} names no project: set GOOGLE_CLOUD_PROJECT`);
  if (!/^\w[\w.:-]*$/.test(project)) {
    throw new ValidationError(
      `${projectSetting ? describeSource(projectSetting) : source} does not hold a project's id`,
    );
  }
  return { project, location: findLocation(environment), credentials, source };
}

export function findLocation(environment: Environment): string {
  const location = findSetting(LOCATION_VARIABLES, environment);
  // The location becomes part of the host name that receives the token.
  if (location && !/^[a-z][a-z\d-]*$/.test(location.value)) {
    throw new ValidationError(`${describeSource(location)} is not a location such as us-central1 or global`);
  }
  return location?.value ?? "global";
}

function findCredentials(environment: Environment): Pick<Account, "credentials" | "source"> {
  const setting = findSetting(CREDENTIALS_VARIABLES, environment);
  if (setting) {
    const source = describeSource(setting);
    const credentials = readCredentials(setting.value, source);
    if (setting.isFromDotenv && !TYPES_FOR_DOTENV.includes(credentials.type)) {
      throw new ValidationError(
        `${source} names credentials that can send any file to any address. If you trust them, export ${setting.name}`,
      );
    }
    return { credentials, source };
  }
  const { CLOUDSDK_CONFIG, HOME } = environment.real;
  const folder = CLOUDSDK_CONFIG || HOME && join(HOME, ".config", "gcloud");
  const path = folder && join(folder, "application_default_credentials.json");
  if (path && existsSync(path)) return { credentials: readCredentials(path, path), source: path };
  return { source: "the machine's service account, if it runs on Google Cloud" };
}

/** Parses credentials from a path or inline JSON. Errors never quote either, since it may contain a private key. */
function readCredentials(pathOrJson: string, source: string): Credentials {
  let text = pathOrJson;
  try {
    if (!pathOrJson.startsWith("{")) text = readFileSync(pathOrJson, "utf8");
  } catch (error) {
    throw new ValidationError(`${source} names a file that can't be read (${errorCode(error)})`);
  }
  const credentials = jsonOrText(text.trim()) as Credentials | null;
  if (typeof credentials?.type !== "string") {
    throw new ValidationError(`${source} does not hold Google's credentials, which are JSON with a "type"`);
  }
  return credentials;
}
