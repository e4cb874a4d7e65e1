/** Whether this is the compiled executable, and not the source or the npm package. */
export const IS_EXECUTABLE = import.meta.url.includes("/$bunfs/");
