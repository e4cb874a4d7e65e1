import { z } from "zod";
import { ValidationError } from "../base/errors.ts";
import { userId } from "../base/json-lines.ts";

/** One question about some images. */
export interface JudgeRequest {
  id: string;
  /** Paths, in the order in which they are shown. */
  images: string[];
  prompt: string;
  /** The caller's other fields, which come back in the result. */
  meta: Record<string, unknown>;
}

const path = z.string().min(1);

/** A request as users write it. Tables saved as JSON have null where a row has no value. */
export const requestLine = z.looseObject({
  id: userId,
  image_path: path.nullish(),
  images: z.array(path).min(1).nullish(),
  prompt: z.string().nullish(),
}).refine((line) => !line.image_path !== !line.images, "expected either image_path or images");

export interface RequestDefaults {
  /** For a request that has none. */
  prompt?: string;
  resolvePath?(path: string): string;
}

/** Completes parsed lines. Throws a ValidationError for a repeated id or a missing prompt. */
export function toRequests(
  lines: { where: string; value: z.infer<typeof requestLine> }[],
  { prompt: fallback, resolvePath = (path) => path }: RequestDefaults = {},
): JudgeRequest[] {
  const seen = new Map<string, string>();
  return lines.map(({ where, value: { id, image_path, images, prompt: own, ...meta } }) => {
    if (seen.has(id)) {
      throw new ValidationError(
        `${where}: duplicate id ${JSON.stringify(id)}, as at ${seen.get(id)}. Ids must be unique`,
      );
    }
    seen.set(id, where);
    const prompt = own || fallback;
    if (!prompt?.trim()) throw new ValidationError(`${where}: no prompt. Add one, or pass --prompt or --prompt-file`);
    return { id, images: (images ?? [image_path!]).map(resolvePath), prompt, meta };
  });
}
