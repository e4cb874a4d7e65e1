// The built-in prompts. Changing one changes what is paid for, so stored runs that used it can no longer be resumed.
import type { EXAMPLE_NAMES } from "./defaults.ts";

const OFFLINE =
  "There is no network, so use no image files and no remote data: draw pictures with CSS or inline SVG, " +
  "or put a box of a matching colour in their place.";
const PACKAGES = "You may import react, lucide-react, react-icons, recharts and echarts-for-react";

const INSTRUCTIONS: Record<typeof EXAMPLE_NAMES[number], string> = {
  html:
    "Write it as one complete HTML file, with its CSS inside. You may load Tailwind, Bootstrap, Font Awesome, Chart.js " +
    `or ECharts from their usual CDN addresses. ${OFFLINE} Reply with the whole file in one \`\`\`html block.`,
  react: "Write it as one React file whose default export is the whole page. Tailwind's classes are available. " +
    `${PACKAGES}, and shadcn/ui's components from "@/components/ui". ${OFFLINE} ` +
    "Reply with the whole file in one ```jsx block.",
  widget:
    "Write it as one React file whose default export is the widget. Give its root element the class `widget` and a " +
    `fixed width and height, and draw nothing outside it. Tailwind's classes are available. ${PACKAGES}. ${OFFLINE} ` +
    "Reply with the whole file in one ```jsx block.",
};

/** Returns a built-in template: for a screenshot or, given the name of the field that holds it, for a task in text. */
export function exampleTemplate(name: keyof typeof INSTRUCTIONS, taskField?: string): string {
  const request = taskField === undefined
    ? "Rebuild the interface in this screenshot, which is {{width}} by {{height}} pixels. Match its text, layout, " +
      "colours and sizes as closely as you can."
    : `Build this interface:\n\n{{${taskField}}}`;
  return `${request}\n\n${INSTRUCTIONS[name]}`;
}

/** What follows the first prompt in a round of revision. */
export const REVISION = {
  beforeReply: "\n\nThis was your last attempt:\n\n",
  beforeRender: "\n\nIt renders like this:",
  beforeError: "\n\nIt did not render. The error was:\n\n",
  closing:
    "\n\nFind what is wrong or missing, and fix it. Reply with the whole corrected file, in the same form as before.",
};
