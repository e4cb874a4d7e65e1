/// <reference lib="dom" />
// The JSX runtime for a reply's files. It adds the features of Next.js and React 19 that pages assume to React 18.
import React, {
  type ComponentType,
  type Context,
  type ElementType,
  type PropsWithChildren,
  type ReactNode,
} from "react";
import ReactDOM from "react-dom";
import runtime from "react/jsx-runtime";

type Props = PropsWithChildren<Record<string, unknown>>;
type AsyncComponent = (props: Props) => Promise<ReactNode>;

/** Returns a component for a layout's `<html>` or `<body>`, which copies its attributes to the real element. */
function documentElement(element: () => HTMLElement): ComponentType<Props> {
  return ({ children, className = "", style, ...attributes }) => {
    React.useInsertionEffect(() => {
      element().classList.add(...String(className).split(/\s+/).filter(Boolean));
      for (const [name, value] of Object.entries(style ?? {})) {
        if (name.startsWith("--")) element().style.setProperty(name, value);
        else Reflect.set(element().style, name, value);
      }
      for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === "string") element().setAttribute(name, value);
      }
    }, [className]);
    return children;
  };
}

const DOCUMENT_TAGS = new Map<unknown, ComponentType<Props>>([
  ["html", documentElement(() => document.documentElement)],
  ["body", documentElement(() => document.body)],
  ["head", ({ children }) => ReactDOM.createPortal(children, document.head)],
]);

/** Imitates styled-jsx, whose style sheets are not children of their parent and come after all others. */
function StyledJsx({ children }: Props): ReactNode {
  const css = [children].flat().join("").replace(/:global\(((?:[^()]|\([^()]*\))*)\)/g, "$1");
  return ReactDOM.createPortal(React.createElement("style", null, css), document.body);
}

const awaiting = new WeakMap<AsyncComponent, ComponentType<Props>>();

/** Wraps an async server component in one that shows its result. */
function awaited(component: AsyncComponent): ComponentType<Props> {
  if (!awaiting.has(component)) {
    awaiting.set(component, (props) => {
      const [shown, setShown] = React.useState<ReactNode>(null);
      const fail = (error: unknown) =>
        setShown(() => {
          throw error;
        });
      React.useEffect(() => void component(props).then(setShown, fail), [props]);
      return shown;
    });
  }
  return awaiting.get(component)!;
}

function isContext(value: unknown): value is Context<unknown> {
  return (value as { $$typeof?: symbol } | null)?.$$typeof === Symbol.for("react.context");
}

function adapted(type: unknown, props: Props): ElementType {
  if (type === "style" && props.jsx) return StyledJsx;
  if (isContext(type) && "value" in props) return type.Provider;
  if (typeof type === "function" && type.constructor.name === "AsyncFunction") return awaited(type as AsyncComponent);
  return DOCUMENT_TAGS.get(type) ?? type as ElementType;
}

export const { Fragment } = runtime;
export const jsx = (type: unknown, props: Props, key?: string) => runtime.jsx(adapted(type, props), props, key);
export const jsxs = (type: unknown, props: Props, key?: string) => runtime.jsxs(adapted(type, props), props, key);

const results = new WeakMap<Promise<unknown>, PromiseSettledResult<unknown>>();

function use(source: unknown): unknown {
  if (isContext(source)) return React.useContext(source);
  if (!(source instanceof Promise)) return source;
  const result = results.get(source);
  if (result?.status === "fulfilled") return result.value;
  throw result ? result.reason : Promise.allSettled([source]).then(([settled]) => results.set(source, settled));
}

// React 19's hooks, in their state before any form has been submitted.
const idle = () => {};
const useActionState = (_: unknown, initial: unknown) => [initial, idle, false];
const additions = {
  use,
  useActionState,
  useOptimistic: (state: unknown) => [state, idle],
  cache: (compute: unknown) => compute,
};
const domAdditions = { useFormState: useActionState, useFormStatus: () => ({ pending: false }) };
Object.assign(React, additions);
Object.assign(ReactDOM, domAdditions);

/**
 * Returns the element for a page inside its layouts, outermost first. Each layout receives the page both as `children`,
 * like a Next.js `layout`, and as `Component`, like an `_app`.
 */
export function wrap(page: unknown, layouts: unknown[], params?: object): ReactNode {
  const pageProps = params ? { params, searchParams: {} } : {};
  const element = React.isValidElement(page) ? page : jsx(page, pageProps);
  return layouts.reduceRight<ReactNode>(
    (children, layout) => jsx(layout, { children, params, Component: () => children, pageProps: {} }),
    element,
  );
}
