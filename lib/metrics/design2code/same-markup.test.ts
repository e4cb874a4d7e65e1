import { expect, test } from "bun:test";
import { prepare } from "./prepare.ts";
import { isSameMarkup } from "./same-markup.ts";

const page = (body) => `<!DOCTYPE html>\n<html lang="en">\n  <body>\n    ${body}\n  </body>\n</html>\n`;

test.each([
  ['<img src="a.png" alt="A">  <p>&copy; Seeds &amp; bulbs<br>for spring</p>', true],
  ["<ul><li>Seeds<li>Bulbs</ul>", false],
  ["<div/>Seeds", false],
  ["<p>&notit; &unknown;</p>", false],
  ['<p id="a" id="b">Seeds</p>', false],
  ['<p style="white-space: pre"><b>Seeds</b>   <b>Bulbs</b></p>', false],
  ["<script>document.write(document.body.innerHTML.length)</script>", false],
])("the rewriting of %s is known to change nothing: %p", async (body, expected) => {
  expect(isSameMarkup(page(body), (await prepare(page(body))).html)).toBe(expected);
});
