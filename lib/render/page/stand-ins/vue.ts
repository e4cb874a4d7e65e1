/// <reference lib="dom" />
import { type Component, createApp, h } from "vue";

/** Mounts a Vue component and reports its errors, which Vue's production build would only log. */
export function show(root: Component, container: Element): void {
  const app = createApp(root);
  app.config.errorHandler = (error) => reportError(error);
  const link: Component = (_, { slots }) => h("a", { href: "#" }, slots.default?.());
  app.component("RouterLink", link).component("NuxtLink", link).mount(container);
}
