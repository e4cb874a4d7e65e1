/// <reference lib="dom" />
// Replaces `next/head` and react-helmet.
import type { PropsWithChildren, ReactNode } from "react";
import { createPortal } from "react-dom";

export default function Head({ children }: PropsWithChildren): ReactNode {
  return createPortal(children, document.head);
}

export const Helmet = Head;

export function HelmetProvider({ children }: PropsWithChildren): ReactNode {
  return children;
}
