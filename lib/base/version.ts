import manifest from "../../package.json" with { type: "json" };

/** The version of uieval, such as `0.4.0`. */
export const VERSION: string = manifest.version;
