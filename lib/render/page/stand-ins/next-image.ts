import { createElement, type CSSProperties, forwardRef, type ImgHTMLAttributes } from "react";

type Props =
  & Omit<ImgHTMLAttributes<HTMLImageElement>, "src">
  & Pick<CSSProperties, "objectFit" | "objectPosition">
  & { src: string | { src: string }; fill?: boolean; layout?: string };

const LOADING_PROPS = [
  "priority",
  "preload",
  "quality",
  "placeholder",
  "blurDataURL",
  "loader",
  "unoptimized",
  "onLoadingComplete",
  "sizes",
];

export default forwardRef<HTMLImageElement, Props>(function Image(given, ref) {
  const { src, fill, layout, objectFit, objectPosition, style, ...rest } = given;
  const placing = fill || layout === "fill"
    ? { position: "absolute", inset: 0, width: "100%", height: "100%" }
    : layout === "responsive" && { width: "100%", height: "auto" };
  return createElement("img", {
    ...Object.fromEntries(Object.entries(rest).filter(([name]) => !LOADING_PROPS.includes(name))),
    ref,
    src: typeof src === "string" ? src : src?.src,
    style: { ...placing, objectFit, objectPosition, color: "transparent", ...style },
  });
});
