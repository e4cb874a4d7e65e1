import type { Reporter } from "../base/reporter.ts";
import { fillTemplate, type Values } from "../calls/template.ts";
import type { JudgeRequest, RequestList } from "./requests.ts";

/**
 * Replaces each request's prompt by a template that is filled from the request's fields. Throws a ValidationError for a
 * name that some request lacks.
 */
export function withTemplate(
  list: RequestList,
  template: string,
  valuesOf: (request: JudgeRequest) => Values,
  reporter?: Reporter,
): RequestList {
  // A request that can't be sent needs no values, such as the code of a prediction that is missing.
  const sendable = list.requests.filter(({ error }) => !error);
  const rows = sendable.map((request) => ({ id: request.id, values: valuesOf(request), hasImage: true }));
  const prompts = new Map(fillTemplate(template, rows, reporter).map((prompt, i) => [sendable[i], prompt]));
  const requests = list.requests.map((request) => {
    const { text = template, imagesAt } = prompts.get(request) ?? {};
    return { ...request, prompt: text, imagesAt };
  });
  return { ...list, requests, sharedPrompt: template, isTemplate: true };
}
