/// <reference lib="dom" />
/// <reference lib="dom.iterable" />

/** What the page has of one picture. */
export interface Picture {
  /** A data URL. */
  data?: string;
  /** The file's URL, relative to the report, where `data` is not the file itself. */
  link?: string;
  /** The file's width and height, where `data` is a reduced copy. */
  size?: [number, number];
  /** Why there is neither. */
  absent?: string;
}

/** Says what is shown, once that is known: its size, and where it comes from if not from the report. Null if nothing is. */
export type OnShown = (shown: { width: number; height: number; note: string } | null) => void;

/** Puts a picture in an `img` at the best quality that can be had, or replaces that with the reason why it can't. */
export type ShowLarge = (image: HTMLImageElement, index: number, onShown?: OnShown) => void;

/** Fills in small pictures as they come to be shown, so that a large report opens without decoding them all. */
export function lazyPictures(): ShowLarge {
  const pictures: Picture[] = JSON.parse(document.getElementById("pictures")!.textContent!);
  const giveUp = (image: HTMLImageElement, { data, link, absent }: Picture) => {
    const title = absent ??
      (data ? "The image is damaged" : `Not in this file, and not found at ${decodeURIComponent(link!)}`);
    const isBrokenLink = !absent && !data;
    if (isBrokenLink) document.getElementById("moved")!.hidden = false;
    const className = isBrokenLink ? "absent unlinked" : "absent";
    image.replaceWith(Object.assign(document.createElement("span"), { className, title }));
  };
  const load = (image: HTMLImageElement, picture: Picture, onFailure?: () => void) => {
    image.onerror = () => {
      giveUp(image, picture);
      onFailure?.();
    };
    if (picture.absent) image.dispatchEvent(new Event("error"));
    else image.src = picture.data ?? picture.link!;
  };
  const main = document.querySelector("main")!;
  const fill = () => {
    for (const image of main.querySelectorAll<HTMLImageElement>("img:not([src])")) {
      if (!image.closest("[hidden]")) load(image, pictures[Number(image.dataset.picture)]);
    }
  };
  new MutationObserver(fill).observe(main, { subtree: true, attributeFilter: ["hidden"] });
  fill();

  return (image, index, onShown) => {
    const { data, link, size } = pictures[index];
    const file = link && decodeURIComponent(link);
    let note = !data ? `from ${file}` : size ? "a reduced copy" : "";
    const tell = () => {
      const [width, height] = size ?? [image.naturalWidth, image.naturalHeight];
      onShown?.({ width, height, note });
    };
    image.onload = tell;
    load(image, pictures[index], () => onShown?.(null));
    if (!data || !link) return;
    const original = Object.assign(new Image(), { src: link });
    original.onload = original.onerror = () => {
      const isSame = original.naturalWidth === size![0] && original.naturalHeight === size![1];
      note = isSame
        ? `from ${file}`
        : `a reduced copy: ${file} ${original.naturalWidth ? "has changed" : "is not there"}`;
      if (isSame) image.src = link;
      else tell();
    };
  };
}
