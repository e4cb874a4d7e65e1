import { PNG } from "./judge.ts";

/** Whatever trimming, templating or normalising would change. */
export const AWKWARD_PROMPT = '  Is {it} "$fine"?\r\n\te\u0301 \u00e9 \u2028 😀 \\n %s \n\n';

const data = PNG.toString("base64");
const url = `data:image/png;base64,${data}`;
const turn = (...content) => [{ role: "user", content }];

/** The whole of what each model of `MODEL_FLAGS` is sent for that prompt and `PNG`, live or in a batch. */
export const WIRE_BODIES = {
  responses: {
    model: "gpt-4o",
    input: turn({ type: "input_text", text: AWKWARD_PROMPT }, { type: "input_image", image_url: url, detail: "auto" }),
    max_output_tokens: 300,
    temperature: 0,
    store: false,
  },
  messages: {
    model: "claude-haiku-4-5",
    messages: turn(
      { type: "text", text: AWKWARD_PROMPT },
      { type: "image", source: { type: "base64", media_type: "image/png", data } },
    ),
    max_tokens: 300,
  },
  gemini: {
    contents: [{ role: "user", parts: [{ text: AWKWARD_PROMPT }, { inlineData: { mimeType: "image/png", data } }] }],
    generationConfig: { maxOutputTokens: 300, temperature: 0 },
  },
  chat: {
    model: "local/vlm",
    messages: turn({ type: "text", text: AWKWARD_PROMPT }, { type: "image_url", image_url: { url } }),
    max_tokens: 300,
    temperature: 0,
  },
};
