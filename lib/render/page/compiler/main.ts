// The compilers run in a separate tab that no page can reach, so that the time and memory limits cover compiling too.
import { component } from "./component.ts";
import { packageFiles } from "./package-files.ts";
import { tailwind } from "./tailwind.ts";

Object.assign(globalThis, { compiler: { component, packageFiles, tailwind } });
