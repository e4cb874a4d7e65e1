// Stops `make test` before it starts, with the remedy, if the tests that render would have no browser.
import process from "node:process";
import { findBrowsers, installAdvice } from "../lib/render/find-browser.ts";

if (findBrowsers(process.env).length === 0) {
  console.error(`error: the tests need Chromium or Chrome. ${installAdvice(process.env)}`);
  process.exitCode = 1;
}
