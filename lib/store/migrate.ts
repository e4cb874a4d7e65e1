// All that uieval knows about what its earlier versions stored. It is applied on reading, and no file is rewritten.

/** uieval 0.1 stored a sample's notes as these words, without their codes. */
const NOTES_OF_0_1: Record<string, string> = {
  "resizing lifted white over 1, so the contrast metrics saw an almost black prediction": "darkened",
  "neither image has text, which scores TextJaccard 0": "no_text",
  "both images are flat, which scores PolarityConsistency 0": "flat",
  "transparent pixels counted with their hidden colour": "transparent",
  "EXIF rotation was ignored": "oriented",
};

/** Gives a `bench` record, or a sample's `meta.json`, the fields that its version did not write. It changes its argument. */
export function migrateSample(sample: Record<string, unknown>): void {
  if (sample.profiles_differ !== undefined) return;
  const notes = Array.isArray(sample.notes) ? sample.notes : [];
  sample.note_codes ??= notes.flatMap((text) => NOTES_OF_0_1[text] ?? []);
  // Before 0.4 only `reference` had notes, and not for every bug, so a sample without one says nothing.
  sample.profiles_differ = notes.length > 0 ? true : null;
  sample.refused ??= {};
  sample.weights ??= {};
  sample.version ??= null;
  sample.device ??= null;
}

/** Whether a version of uieval read an image format otherwise than Pillow, or not at all. Its scores are then redone. */
export function wasMisread(version: string | null, format: string | undefined): boolean {
  return version !== null && version.startsWith("0.1.") && ["gif", "tiff", "avif", "bmp"].includes(format ?? "");
}
