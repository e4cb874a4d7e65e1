/// <reference lib="dom" />
import { type Component, createApp, h } from "vue";

/** Mounts a Vue component. Vue's production build would only log what a component throws. */
export function show(root: Component, container: Element): void {
  const app = createApp(root);
  app.config.errorHandler = (error) => reportError(error);
  const link: Component = (_, { slots }) => h("a", { href: "#" }, slots.default?.());
  app.component("RouterLink", link).component("NuxtLink", link).mount(container);
}
