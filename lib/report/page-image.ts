/** An entry in the page's list of images, which `images.ts` writes and `client/images.ts` reads. */
export interface PageImage {
  /** A data URL. */
  data?: string;
  /** The file's URL, relative to the report, if `data` is absent or is a reduced copy. */
  link?: string;
  /** The file's width and height, if `data` is a reduced copy. */
  size?: [number, number];
  /** Why there is neither `data` nor `link`. */
  absent?: string;
}
