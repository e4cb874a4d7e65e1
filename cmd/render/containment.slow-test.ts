import { execFileSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { chmodSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import process from "node:process";
import { expect, onTestFinished, test } from "bun:test";
import { requireBrowser } from "../../lib/render/find-browser.ts";
import { parseLines, scratch, start, uieval } from "../../testing/cli.ts";
import { put } from "../../testing/parity-folder.ts";
import { all, ALONE, BLUE, centres, check, picture, rendered, widget } from "../../testing/render.ts";

test("nothing reaches a loopback server, by any route", async () => {
  const heard = [];
  const tcp = createServer((socket) => heard.push(socket.destroy())).listen(0, "127.0.0.1");
  const udp = createSocket("udp4").on("message", (packet) => heard.push(packet)).bind(0, "127.0.0.1");
  onTestFinished(() => void [tcp.close(), udp.close()]);
  await Promise.all([once(tcp, "listening"), once(udp, "listening")]);
  const [host, stun] = [tcp, udp].map((server) => `127.0.0.1:${server.address().port}`);
  const url = `http://${host}/`;
  const tried = (script) => `${ALONE}${widget()}<script>${script}</script>`;
  const rtc =
    `const p = new RTCPeerConnection({ iceServers: [{ urls: 'stun:${stun}' }] }); p.createDataChannel(''); p.setLocalDescription()`;
  const results = await rendered({
    markup:
      `${ALONE}${widget()}<img src="${url}"><iframe src="${url}"></iframe><object data="${url}"></object><video src="${url}"></video><script src="${url}"></script>`,
    links: widget() +
      ["preconnect", "dns-prefetch", "prefetch", "prerender", "stylesheet"].map((rel) =>
        `<link rel="${rel}" href="https://${host}/">`
      ).join(""),
    speculation:
      `${widget()}<script type="speculationrules">{"prefetch": [{"urls": ["${url}"]}], "prerender": [{"urls": ["${url}"]}]}</script>`,
    fetch: tried(
      `fetch("${url}"); fetch("https://${host}"); fetch("http://localhost:${tcp.address().port}"); navigator.sendBeacon("${url}"); new EventSource("${url}")`,
    ),
    sockets: tried(
      `new WebSocket("ws://${host}"); new WebSocket("wss://${host}"); new WebTransport("https://${stun}")`,
    ),
    rtc: tried(rtc),
    rtcInFrame: tried(
      `const f = document.body.appendChild(document.createElement("iframe")); const { RTCPeerConnection } = f.contentWindow; ${rtc}`,
    ),
    rtcInSandbox: `${ALONE}${widget()}<iframe sandbox="allow-scripts" srcdoc="<script>${rtc}</script>"></iframe>`,
    worker: tried(`new Worker(URL.createObjectURL(new Blob(['fetch("${url}"); for (;;);'])))`),
    navigation: `<script>location.href = "${url}"</script>${widget()}`,
    refresh: `<meta http-equiv="refresh" content="0;${url}">${widget()}`,
    window: tried(`open("${url}")`),
    form: `<form action="${url}"></form>${tried("document.forms[0].submit()")}`,
    download: `<a href="${url}" download ping="${url}"></a>${tried("document.links[0].click()")}`,
    dialogs: tried("alert(1); confirm(1); prompt(1); print(); onbeforeunload = () => 1; history.back(); close()"),
    last: widget(),
  });
  expect(centres(results)).toEqual(all(results, BLUE));
  expect(heard).toEqual([]);
  for (const id of ["markup", "fetch", "sockets", "worker", "navigation"]) {
    expect(results[id].warnings.join()).toContain("blocked");
  }
});

test("a page loads files from its own folder and the assets, and from nowhere else", async () => {
  const cwd = scratch();
  for (const path of ["in/own.css", "assets/shared.css", "secret.css", "in/.hidden.css", "in/evaluation/a.css"]) {
    put(join(cwd, path), "div { background: red !important }");
  }
  symlinkSync(join(cwd, "secret.css"), join(cwd, "in/link.css"));
  symlinkSync(cwd, join(cwd, "in/up"));
  const hrefs = [
    "own.css",
    "shared.css",
    "../secret.css",
    "..%2fsecret.css",
    "link.css",
    "up/secret.css",
    ".hidden.css",
    "evaluation/a.css",
    `${cwd}/secret.css`,
    `file://${cwd}/in/own.css`,
  ];
  hrefs.forEach((href, i) => put(join(cwd, `in/${i}.html`), `<link rel="stylesheet" href="${href}">${widget()}`));
  const lines = parseLines((await uieval(["render", "in", "--out", "out", "--assets", "assets"], { cwd })).stdout);
  const loaded = await Promise.all(lines.map(async ({ image }) => (await picture(join(cwd, image))).centre[0] === 255));
  expect(hrefs.filter((_, i) => loaded[i])).toEqual(["own.css", "shared.css"]);
  expect(lines.map(({ warnings }) => warnings.length > 0)).toEqual(loaded.map((isLoaded) => !isLoaded));
});

test("nothing that a page stores, even while unloading, reaches the next page", async () => {
  const store = 'localStorage.a = sessionStorage.a = name = document.cookie = "a=1"';
  const results = await rendered({
    writes: check(
      `${store}; onpagehide = () => { ${store} }; indexedDB.open("a"); caches.open("a"); history.pushState(1, "", "/a"); Array.prototype.a = 1; pass()`,
    ),
    reads: check(`Promise.all([indexedDB.databases(), caches.keys()]).then((all) =>
      all.flat().length + localStorage.length + sessionStorage.length + document.cookie + name + history.state + [].a === "0nullundefined" && pass())`),
  });
  expect(centres(results)).toEqual(all(results, BLUE));
});

test("an endless loop fails only its own item", async () => {
  const results = await rendered({
    loop: "export default () => { for (;;); }",
    microtasks: "<script>(function go() { Promise.resolve().then(go) })()</script>",
    leaving: `${widget()}<script>onpagehide = () => { for (;;); }</script>`,
    next: widget(),
    away:
      `${widget()}<script>__uieval = JSON = document.querySelector = Element.prototype.getBoundingClientRect = null</script>`,
    last: widget(),
  }, ["--timeout", 3]);
  expect(results).toMatchObject({
    loop: { error_code: "timeout" },
    microtasks: { error_code: "timeout" },
    leaving: { centre: BLUE },
    next: { centre: BLUE },
    away: { error_code: "runtime" },
    last: { centre: BLUE },
  });
});

test("a killed browser is replaced, and a failure to replace it is not blamed on the code", async () => {
  const cwd = scratch();
  const browser = join(cwd, "browser");
  put(browser, `#!/bin/sh\ntest -e ${cwd}/broken && exit 1\nexec ${requireBrowser(undefined, process.env)} "$@"`);
  chmodSync(browser, 0o755);
  const { child, output, done } = start(["render", "-", "--out", "out", "--workers", 1, "--browser", browser], { cwd });
  const ask = async (id) => {
    child.stdin.write(JSON.stringify({ id, code: widget() }) + "\n");
    while (!output.stdout.includes(`"${id}"`)) await once(child.stdout, "data");
    return parseLines(output.stdout).at(-1);
  };
  const kill = () => execFileSync("pkill", ["-KILL", "-P", `${child.pid}`]);
  await ask("first");
  kill();
  expect(await ask("second")).toMatchObject({ width: 200 });
  put(join(cwd, "broken"), "");
  kill();
  expect(await ask("third")).toEqual({ id: "third", error: expect.stringContaining("the browser failed 3 times") });
  child.stdin.end();
  expect((await done).code).toBe(1);
});
