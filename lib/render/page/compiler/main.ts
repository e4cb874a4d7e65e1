// This runs in a tab of its own, which no page can reach, so that the limits of time and memory hold for compiling too.
import { component } from "./component.ts";
import { packageFiles } from "./package-files.ts";
import { tailwind } from "./tailwind.ts";

Object.assign(globalThis, { compiler: { component, packageFiles, tailwind } });
