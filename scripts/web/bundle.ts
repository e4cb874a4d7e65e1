/// <reference types="bun" />

/** The contents of the files that the build writes, by path. */
export type Files = Record<string, string | Uint8Array>;

const DEFINE = {
  "process.env.NODE_ENV": '"production"',
  __VUE_OPTIONS_API__: "true",
  __VUE_PROD_DEVTOOLS__: "false",
  __VUE_PROD_HYDRATION_MISMATCH_DETAILS__: "false",
};

/** Bundles one minified script for the browser. */
export async function bundle(config: Bun.BuildConfig): Promise<string> {
  const define = { ...DEFINE, ...config.define };
  const { outputs } = await Bun.build({ target: "browser", minify: true, ...config, define });
  return await outputs[0].text();
}
