// The modules that a `tailwind.config.js` imports. Official plugins are passed to the compiler by name.

declare const tailwind: { colors: object; defaultTheme: object };

const named = (name: string) => Object.assign(() => name, { official: name });

export const { colors, defaultTheme } = tailwind;
export const plugin = (handler: unknown, config?: unknown) => ({ handler, config });
export const animate = named("animate");
export const forms = named("forms");
export const typography = named("typography");
export const aspectRatio = named("aspect-ratio");
export const containerQueries = named("container-queries");
