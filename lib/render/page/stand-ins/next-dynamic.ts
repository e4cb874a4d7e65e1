import { type ComponentType, createElement, lazy, Suspense } from "react";

type Loaded = ComponentType | { default: ComponentType };

export default function dynamic(load: () => Promise<Loaded>, options: { loading?: ComponentType } = {}): ComponentType {
  const Lazy = lazy(async () => {
    const loaded = await load();
    return { default: "default" in loaded ? loaded.default : loaded };
  });
  return (props) => {
    const fallback = options.loading && createElement(options.loading);
    return createElement(Suspense, { fallback }, createElement(Lazy, props));
  };
}
