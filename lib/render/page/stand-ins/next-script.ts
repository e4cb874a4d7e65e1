/// <reference lib="dom" />
import { useEffect } from "react";

interface Props {
  src?: string;
  type?: string;
  children?: string | string[];
  dangerouslySetInnerHTML?: { __html: string };
  onLoad?(event: Event): void;
  onReady?(): void;
}

export default function Script({ src, type, children = "", dangerouslySetInnerHTML, onLoad, onReady }: Props): null {
  useEffect(() => {
    const script = document.createElement("script");
    if (type) script.type = type;
    if (src) script.src = src;
    else script.text = dangerouslySetInnerHTML?.__html ?? [children].flat().join("");
    script.onload = (event) => {
      onLoad?.(event);
      onReady?.();
    };
    document.body.append(script);
  }, [src]);
  return null;
}
