import { type Command, InvalidArgumentError, Option } from "commander";
import {
  DEFAULT_TIMEOUT_SECONDS,
  FONT_SETS,
  parseViewport,
  PRESET_NAMES,
  type Viewport,
} from "../../lib/render/settings.ts";
import { positive } from "./flags.ts";

/** The flags of every command that renders code. They are the library's `RenderOptions`. */
export function addRenderFlags(command: Command): Command {
  return command.optionsGroup("Rendering code:")
    .addOption(new Option("--preset <name>", "render as a published script does (default: auto)").choices(PRESET_NAMES))
    .option("--viewport <WxH>", "the window, in CSS pixels (default: the ground truth's, or the preset's)", viewport)
    .option("--scale <n>", "device pixels for each CSS pixel (default: the ground truth's, or 1)", positive)
    .option("--selector <css>", "capture the first element that matches")
    .option("--background <colour>", "the page's colour, or transparent")
    .option("--preflight", "give every component Tailwind's base styles")
    .option("--assets <dir>", "a folder whose files every page may load")
    .option("--packages <dir>", "a node_modules whose packages answer imports and CDN addresses")
    .option("--timeout <seconds>", `how long one item may take (default: ${DEFAULT_TIMEOUT_SECONDS})`, positive)
    .addOption(
      new Option("--fonts <set>", "the fonts that ship with uieval, or the machine's (default: bundled)").choices(
        FONT_SETS,
      ),
    )
    .addOption(browserOption());
}

export function browserOption(): Option {
  return new Option("--browser <path>", "Chromium or Chrome (default: UIEVAL_BROWSER, or the one that is found)");
}

function viewport(text: string): Viewport {
  const size = parseViewport(text);
  if (!size) throw new InvalidArgumentError("Expected a width and a height, such as 1280x720.");
  return size;
}
