import { type Command, InvalidArgumentError, Option } from "commander";
import {
  DEFAULT_TIMEOUT_SECONDS,
  FONT_SETS,
  parseViewport,
  PRESET_NAMES,
  type Viewport,
} from "../../lib/render/settings.ts";
import { positive } from "./flags.ts";

/** Adds the flags shared by every command that renders code. They correspond to the library's `RenderOptions`. */
export function addRenderFlags(command: Command, timeoutFlag = "--timeout"): Command {
  const preset = new Option("--preset <name>", "render like a published benchmark's script (default: auto)");
  const fonts = new Option("--fonts <set>", "use uieval's bundled fonts or the system's (default: bundled)");
  return command.optionsGroup("Rendering code:")
    .addOption(preset.choices(PRESET_NAMES))
    .option("--viewport <WxH>", "window size in CSS pixels (default: the ground truth's, or the preset's)", viewport)
    .option("--scale <n>", "device pixels per CSS pixel (default: the ground truth's, or 1)", positive)
    .option("--selector <css>", "capture the first element that matches this selector")
    .option("--background <colour>", "page background: a CSS colour, or transparent")
    .option("--preflight", "apply Tailwind's base styles to every component")
    .option("--assets <dir>", "let every page load files from this folder")
    .option("--packages <dir>", "resolve imports and CDN URLs from this node_modules folder")
    .option(`${timeoutFlag} <seconds>`, `time limit for each item (default: ${DEFAULT_TIMEOUT_SECONDS})`, positive)
    .addOption(fonts.choices(FONT_SETS))
    .addOption(browserOption());
}

export function browserOption(): Option {
  return new Option("--browser <path>", "path of Chromium or Chrome (default: UIEVAL_BROWSER, or search for one)");
}

export function viewport(text: string): Viewport {
  const size = parseViewport(text);
  if (!size) throw new InvalidArgumentError("Expected a width and a height, such as 1280x720.");
  return size;
}
