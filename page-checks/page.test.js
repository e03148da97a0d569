// The page in a real browser. Run it by scripts/check-page.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, afterEach, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { HOSTILE_NAME, HOSTILE_PATH, Sample } from "./sample.js";

const sample = new Sample();
const shop = sample.page("shop");
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
const page = await browser.newPage({ offline: true, viewport: { width: 1280, height: 800 } });
const { keyboard } = page;

/** @type {string[]} */
const faults = [];
page.on("pageerror", (error) => faults.push(error.message));
page.on("console", (message) => faults.push(message.text()));
page.on("request", (request) => request.isNavigationRequest() || faults.push(`fetched ${request.url()}`));

afterEach(async () => {
  assert.deepEqual(faults.splice(0), []);
  assert.equal(await page.evaluate("window.pwned"), undefined);
});
after(async () => {
  await browser.close();
  sample.remove();
});

/**
 * @param {string} file
 * @param {Record<string, string>} route
 */
async function open(file, route = {}) {
  await page.goto("about:blank");
  await page.goto(`${pathToFileURL(file)}#${new URLSearchParams(route)}`);
}

/** @param {string} selector */
const texts = (selector) => page.locator(selector).allTextContents();

/** @param {string} title */
const arrivedAt = (title) => page.getByRole("heading", { level: 1, name: title, exact: true }).waitFor();

const focused = () => page.evaluate(() => document.activeElement?.ariaLabel ?? document.activeElement?.textContent);

test("the heat map counts each module's functions, and a cell lists them", async () => {
  await open(shop);
  const rows = await page.locator("#heatmap tr").all();
  assert.deepEqual(await Promise.all(rows.map((row) => row.locator("th a, td").allTextContents())), [
    ["Db", "Exec", "Fs", "Net"],
    ["infra", "1", "1", "1", "1"],
    ["http", "", "", "", "1"],
    ["domain", "", "", "1", "1"],
    ["(root)", "1", "1", "1", "1"],
    ["util", "", "", "1", "1"],
  ]);
  await page.getByLabel("domain: 1 function with Net, 0 directly").click();
  await arrivedAt("Net domain");
  assert.deepEqual(await texts("main .rows .name"), ["domain::price"]);
  await page.getByLabel("Direct only").check();
  assert.equal(await page.locator("#heatmap .cell").count(), 6);
  await page.getByRole("button", { name: "infra" }).click();
  assert.ok(!(await texts("#heatmap tbody th")).includes("http"));
});

/**
 * Runs in the page: goes to a function, chooses each of its lines, and gives the names along each chain.
 * @param {string} route
 */
async function drawnChains(route) {
  location.hash = route;
  await new Promise((shown) => addEventListener("hashchange", shown, { once: true }));
  return [...document.querySelectorAll(".graph .line")].map((line) => {
    line.dispatchEvent(new Event("click"));
    return [...document.querySelectorAll(".drawer .name")].map((name) => name.textContent);
  });
}

test("every function's chains are those of explain", async () => {
  await open(shop);
  let compared = 0;
  for (const { fn } of JSON.parse(sample.run("audit", "--all", "--json")).functions) {
    for (const { effect, chains } of JSON.parse(sample.run("explain", fn, "--json", "--limit", "0")).effects) {
      const drawn = await page.evaluate(drawnChains, `${new URLSearchParams({ fn: `shop#${fn}`, effect })}`);
      /** @param {{hops: {fn: string}[], operation: {api: string}}} chain */
      const names = ({ hops, operation }) => [...hops.map((hop) => hop.fn), operation.api];
      assert.deepEqual(drawn.sort(), chains.map(names).sort(), `${fn} ${effect}`);
      compared += drawn.length;
    }
  }
  assert.ok(compared >= 15);
});

test("a graph ends at the source line", async () => {
  await open(shop, { fn: "shop#domain::price" });
  assert.deepEqual(await texts(".graph .function"), ["domain::price", "util::twice", "infra::http::fetch"]);
  assert.deepEqual(await texts(".line .first > *"), [
    'std::net::TcpStream::connect("api.example.com:443").ok();',
    "src/main.rs:5",
  ]);
  await open(shop, { fn: "shop#domain::total" });
  assert.match((await texts(".verdict"))[0], /^Pure/);
});

test("chains keep apart what two callers pass to one generic", async () => {
  /** @type {(id: string, to: string) => object} */
  const calling = (id, to) => ({ id, edges: [{ to }] });
  const functions = ["a", "b"].flatMap((side) => [
    { name: `domain::${side}`, nodes: [calling(side, `retry ${side}`)] },
    { name: `read_${side}`, nodes: [{ id: `read ${side}`, sites: [{ effect: "Clock" }] }] },
  ]);
  const retry = { name: "retry", nodes: ["a", "b"].map((side) => calling(`retry ${side}`, `read ${side}`)) };
  await open(sample.pageOfGraph("generic", { p: [...functions, retry] }), { fn: "p#domain::b" });
  assert.deepEqual(await texts(".graph .function"), ["domain::b", "retry", "read_b"]);
});

test("a literal that holds </script> stays text, and a password stays out", async () => {
  await open(shop, { fn: "shop#infra::load" });
  assert.deepEqual(await texts("main .literal"), [HOSTILE_PATH, HOSTILE_PATH]);
  assert.deepEqual(await texts(".line code"), [`std::fs::read("${HOSTILE_PATH}").ok();`]);
  assert.equal(await page.locator("script, img").count(), 2);
  await open(shop, { fn: "shop#infra::log_in", effect: "Exec" });
  assert.match((await texts(".line code"))[0], /postgres:\/\/\*\*\*@db/);
  assert.doesNotMatch(readFileSync(shop, "utf8"), /hunter2/);
});

test("so does a name, wherever it is shown", async () => {
  const site = { effect: "Unknown", why: `callback:${HOSTILE_NAME}`, api: HOSTILE_NAME, loc: `${HOSTILE_PATH}:1:1` };
  const file = sample.pageOfGraph("names", {
    [HOSTILE_NAME]: [{ name: HOSTILE_NAME, loc: "constructor:1:1", nodes: [{ id: "a", sites: [site] }] }],
    other: [{ name: "domain::f", nodes: [{ id: "b", edges: [{ to: "a", loc: "__proto__:1:1" }] }] }],
  });
  await open(file, { fn: "other#domain::f" });
  await page.locator(".line").click();
  await page.locator(".graph .function").last().click();
  await arrivedAt(`${HOSTILE_NAME}::${HOSTILE_NAME}`);
  for (const tab of await page.locator("#tabs a").all()) await tab.click();
  assert.equal(await page.locator("script, img").count(), 2);
});

test("search finds names, APIs and destinations, and filters by effect", async () => {
  await open(shop);
  for (const [query, found] of Object.entries({
    PRICE: ["domain::price"],
    tcpstream: ["infra::http::fetch"],
    "/etc/stock": ["domain::stock"],
    "domain Fs": ["domain::stock"],
    "no such thing": [],
  })) {
    await page.getByLabel("Search").fill(query);
    assert.deepEqual(await texts("main .rows .name"), found, query);
  }
});

test("it all works by keyboard", async () => {
  await open(shop);
  await keyboard.press("/");
  await keyboard.type("main");
  await keyboard.press("Enter");
  await arrivedAt("main");
  /** @param {string} keys */
  const press = async (keys) => {
    for (const key of keys.split(" ")) await keyboard.press(key);
  };
  while ((await focused()) !== "All") await press("Tab");
  await press("ArrowRight ArrowRight ArrowRight ArrowRight Enter");
  await page.locator(".effect-tabs [aria-current]", { hasText: "Net" }).waitFor();
  await press("Tab ArrowDown ArrowDown ArrowDown ArrowRight Enter");
  assert.equal((await texts(".drawer .name")).at(-1), "std::net::TcpStream::connect");
  await press("Escape");
  assert.equal(await page.locator(".drawer").isVisible(), false);
  await press("m ArrowDown ArrowDown ArrowRight");
  assert.equal(await focused(), "domain: 1 function with Fs, 1 directly");
  await press("Enter");
  await arrivedAt("Fs domain");
  await page.goBack();
  await arrivedAt("main");
});

test("findings and changes are shown, and lead to their functions", async () => {
  await open(shop, { view: "findings" });
  assert.deepEqual(await texts(".card h3"), ["AS-EFF-006domain::price has Net, which the policy denies"]);
  assert.deepEqual(await texts(".rule code"), ["deny Net domain"]);
  await page.getByRole("link", { name: "Changes" }).click();
  await arrivedAt("Changes");
  assert.match((await texts("section:first-of-type"))[0], /^Dependencies.*build\.rs:1\+Fs/);
  assert.deepEqual(await texts("section:nth-of-type(2) li :is(.name, .change)"), [
    "infra::http::fetch",
    "+Net (api.example.com:443)",
  ]);
  await page.getByRole("link", { name: "domain::price" }).click();
  await arrivedAt("domain::price");
  assert.deepEqual(await texts(".subtitle .tag"), ["1 finding", "+Net (api.example.com:443)"]);
});

test("routes are laid out by tables and hosts, and lead to their handlers", async () => {
  /** @type {(name: string, sites: object[], edges?: object[]) => object} */
  const fn = (name, sites, edges = []) => ({ name, nodes: [{ id: name, sites, edges }] });
  const sql = (/** @type {string} */ text) => [{ effect: "Db", destinations: [text] }];
  const functions = [
    fn("list", sql("SELECT * FROM orders")),
    fn("place", sql("INSERT INTO orders SELECT * FROM carts"), [{ to: "notify", kind: "message" }]),
    fn("notify", [{ effect: "Net", destinations: ["hooks.example.com"] }, ...sql("DELETE FROM carts")]),
    fn("raw", [{ effect: "Db", opaque: "parameter `sql`" }]),
  ];
  const served = [
    ["GET", "/orders", "list"],
    ["POST", "/orders", "place"],
    ["PUT", `/z${HOSTILE_PATH}`, "raw"],
  ];
  const externals = served.map(([id, , to]) => ({ name: id, package: "", node: { id, edges: [{ to }] } }));
  const routes = served.map(([method, path, handler]) => ({ method, path, handler, package: "api", node: method }));
  await open(sample.pageOfGraph("service", { api: functions }, { externals, routes }));
  await page.getByRole("link", { name: "Routes" }).click();
  await arrivedAt("Routes");
  assert.deepEqual(await texts(".routes .upright"), ["carts", "orders", "not known", "hooks.example.com"]);
  const rows = await page.locator(".routes tbody tr").all();
  assert.deepEqual(await Promise.all(rows.map((row) => row.locator(".name, td:not(.effects)").allTextContents())), [
    ["GET /orders", "", "R", "", ""],
    ["POST /orders", "RW", "W", "", "●"],
    [`PUT /z${HOSTILE_PATH}`, "", "", "?", ""],
  ]);
  assert.deepEqual(await texts(".routes .triggered"), ["W", "●"]);
  await page.getByRole("link", { name: "POST /orders" }).click();
  await arrivedAt("place");
  await page.getByRole("link", { name: "Changes" }).click();
  await arrivedAt("Changes");
  assert.equal((await texts("section:first-of-type li"))[0], "GET /orders is new, and reads orders");
  await open(shop, { view: "routes" });
  assert.ok(!(await texts("#tabs, h1")).join().includes("Routes"));
});

test("a function that only hands an effect over stands apart from those that run it", async () => {
  const functions = [
    { name: "run", nodes: [{ id: "run", sites: [{ effect: "Exec", destinations: ["sh"] }] }] },
    { name: "calls", nodes: [{ id: "calls", edges: [{ to: "run" }] }] },
    { name: "table", nodes: [{ id: "table", edges: [{ to: "run", kind: "hand-over" }] }] },
  ];
  await open(sample.pageOfGraph("handed", { p: functions }), { effect: "Exec" });
  assert.deepEqual(await texts("main section :is(h2, .name)"), [
    ...["Directly1", "run"],
    ...["Through other functions1", "calls"],
    ...["Only handed over1", "table"],
  ]);
  await page.getByRole("link", { name: "table" }).click();
  await arrivedAt("table");
  assert.deepEqual(await texts("main .chip.handed"), ["Exec"]);
});

test("the theme follows the system until one is chosen", async () => {
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await open(shop);
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  await open(shop);
  assert.notEqual(await background(), light);
  await page.getByRole("button", { name: "Light" }).click();
  await page.reload();
  assert.equal(await background(), light);
});

test("reports give a page too, with no source", async () => {
  sample.run("scan");
  await open(sample.page("stored", "--report", "."), { fn: "shop#domain::price" });
  assert.deepEqual(await texts(".graph .function"), ["domain::price", "infra::http::fetch"]);
  assert.deepEqual(await texts("dd .literal"), ["api.example.com:443"]);
  assert.deepEqual(await texts(".line code"), ["infra::http::fetch"]);
});

test("a function that reaches unseen code is not called pure", async () => {
  const functions = [{ fn: "domain::f", inferred: [], invisible: ["mystery"] }];
  const report = { candor: { version: "other-1" }, package: "p", analyzed: { count: 1 }, functions };
  sample.write("other.json", JSON.stringify(report));
  await open(sample.page("other", "--report", "other.json"), { fn: "p#domain::f" });
  assert.match((await texts(".verdict"))[0], /^In doubt/);
  assert.deepEqual(await texts("dd .literal, #heatmap .pure"), ["mystery"]);
});

test("a wide, deep and cyclic graph is drawn a part at a time, with no box on another", async () => {
  const size = 3000;
  const functions = Array.from({ length: size }, (_, at) => {
    const edges = [2 * at + 1, 2 * at + 2].map((to) => ({ to: `${to < size ? to : 0}` }));
    const sites = at % 7 === 6 ? [{ effect: "Clock", api: "now", loc: `a.rs:${at}:1` }] : [];
    return { name: `domain::m${at % 40}::function_number_${at}`, nodes: [{ id: `${at}`, edges, sites }] };
  });
  await open(sample.pageOfGraph("large", { large: functions }), { fn: `large#${functions[0].name}` });
  assert.deepEqual(await texts(".caption"), [
    "The first 10 of 428 lines. Choose one to see its whole chain. Show more",
  ]);
  await page.locator(".caption button").click();
  assert.equal(await page.locator(".line").count(), 30);
  const boxes = await page.locator(".box").evaluateAll((all) => all.map((box) => box.getBoundingClientRect().toJSON()));
  for (const [at, a] of boxes.entries()) {
    assert.ok(a.right <= 1280);
    for (const b of boxes.slice(0, at)) {
      assert.ok(a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top);
    }
  }
});
