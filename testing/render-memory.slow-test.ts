// Filling gigabytes takes too long for `make test`: `make test-slow` runs this.
import { expect, test } from "bun:test";
import { BLUE, rendered, widget } from "./render.ts";

test("a leak costs its own item, and no other", async () => {
  expect(
    await rendered({
      heap: "<script>for (const all = [];;) all.push(new Array(1e7).fill(1.5))</script>",
      buffers: "<script>for (const all = [];;) all.push(new Uint8Array(1e8).fill(1))</script>",
      next: widget(),
    }, ["--timeout", 60]),
  ).toMatchObject({ heap: { error_code: "too_large" }, buffers: { error_code: "too_large" }, next: { centre: BLUE } });
});
