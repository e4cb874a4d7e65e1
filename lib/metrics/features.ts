import { lazy } from "../base/lazy.ts";
import { paletteOf } from "../image/palette.ts";
import { type Raster, type RgbImage, type Size, toBytes } from "../image/raster.ts";
import type { Word } from "../ocr/word.ts";
import { colourHistograms } from "./colour.ts";
import { imageContrast, localContrast } from "./contrast.ts";
import { layoutOf } from "./layout.ts";
import { polarityOf } from "./polarity.ts";
import type { Profile } from "./table.ts";

export type Features = ReturnType<typeof featuresOf>;

/**
 * What one image contributes to the metrics, each part computed once and only if it is asked for. `image` has the
 * ground truth's size, and `size` is what it had before.
 */
export function featuresOf(image: RgbImage, size: Size, profile: Profile, read: (bytes: Raster) => Promise<Word[]>) {
  const bytes = lazy(() => toBytes(image));
  const palette = lazy(() => paletteOf(image));
  const contrast = lazy(() => imageContrast(palette(), profile));
  const words = lazy(() => read(bytes()));
  return {
    image,
    size: { width: size.width, height: size.height },
    bytes,
    contrast,
    words,
    layout: lazy(() => layoutOf(bytes())),
    colours: lazy(() => colourHistograms(palette())),
    polarity: lazy(() => polarityOf(palette())),
    localContrast: lazy(async () => localContrast(image, await words(), contrast())),
  };
}
