/** Whether a reply passed; null if it ended in an error that is not the model's doing. */
export function passed({ outcome }: { outcome: string }): boolean | null {
  return outcome === "provider_error" || outcome === "grader_error" ? null : outcome === "passed";
}
