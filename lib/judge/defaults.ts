export const EXAMPLE_NAMES = ["similarity", "rubric", "pairwise"] as const;

/** The `error.code` of a `bench` sample whose prediction has no image. The judged model failed, and not the call. */
export const PREDICTION_MISSING = "prediction_missing";
