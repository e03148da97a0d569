// Wiring: shows the view that the address names, and handles the keys that work everywhere.

import { changeCount, changesView } from "./changes.js";
import { byKey, data } from "./data.js";
import { byId, h } from "./dom.js";
import { findingsView } from "./findings.js";
import { functionView } from "./function.js";
import { setUpHeatmap } from "./heatmap.js";
import { setEntry } from "./keys.js";
import { moduleView, searchView } from "./lists.js";
import { overview } from "./overview.js";
import { figure } from "./parts.js";
import { currentRoute, linkTo } from "./route.js";
import { routesView } from "./service.js";
import { setUpTheme } from "./theme.js";

/** @import { Child } from "./dom.js" */
/** @import { Route } from "./route.js" */

const main = byId("main");
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const markMap = setUpHeatmap(byId("heatmap"));
const { packages } = data.audit;
const project = packages.length > 3 ? `${packages[0]} and ${packages.length - 1} more` : packages.join(", ");

/**
 * @param {Route} route
 * @returns {[string | undefined, Child[]]} the tab that is on show, if any, and the view
 */
function viewOf({ view, fn, module, effect, q }) {
  const found = byKey.get(fn ?? "");
  if (found) return [undefined, functionView(found, effect)];
  if (fn || q) return [undefined, searchView(q ?? fn?.replace(/^.*?#/, "") ?? "")];
  if (module || effect) return [undefined, moduleView(module, effect)];
  if (view === "routes" && data.routes.length > 0) return [view, routesView()];
  if (view === "findings" && data.findings) return [view, findingsView(data.findings)];
  if (view === "changes" && data.changes) return [view, changesView(data.changes)];
  return ["overview", overview()];
}

/** @param {string} [current] */
function drawTabs(current) {
  const { findings, changes } = data;
  /** @type {(view: string, title: string, badge?: Child) => HTMLElement} */
  const tab = (view, title, badge) =>
    h("a", { href: linkTo({ view }), "aria-current": view === current && "page" }, title, badge);
  const doubt = findings?.tone === "doubt" ? "?" : "0";
  const causes = findings && h("span", `tally ${findings.tone}`, findings.causes.length || doubt);
  const tabs = [
    tab("overview", "Overview"),
    data.routes.length > 0 ? tab("routes", "Routes", h("span", "tally", figure(data.routes.length))) : null,
    findings && tab("findings", "Findings", causes),
    changes && tab("changes", "Changes", h("span", "tally", figure(changeCount(changes)))),
  ];
  byId("tabs").replaceChildren(...tabs.filter((tab) => tab !== null));
}

/** @param {Route} route */
function show(route) {
  const focused = document.activeElement;
  const wasInTabs = Boolean(focused?.closest(".effect-tabs"));
  const [tab, view] = viewOf(route);
  main.replaceChildren(h("div", "view", view));
  main.scrollTop = 0;
  drawTabs(tab);
  markMap(route.fn ? {} : route);
  document.title = `${main.querySelector("h1")?.textContent} · ${project} · candor`;
  if (focused !== searchBox || !route.q) searchBox.value = route.q ?? "";

  const effectTab = /** @type {HTMLElement | null} */ (main.querySelector(".effect-tabs [aria-current]"));
  if (effectTab?.parentElement) setEntry(effectTab.parentElement, effectTab);
  if (!focused?.isConnected) ((wasInTabs && effectTab) || main).focus({ preventScroll: true });
}

/** @param {KeyboardEvent} event */
function onSearchKey(event) {
  const first = /** @type {HTMLElement | null} */ (main.querySelector("[data-stop]"));
  if (!["Enter", "ArrowDown"].includes(event.key) || !searchBox.value.trim()) return;
  event.preventDefault();
  first?.focus();
  if (event.key === "Enter") first?.click();
}

/** @type {Record<string, (() => void) | undefined>} */
const SHORTCUTS = {
  "/": () => {
    searchBox.focus();
    searchBox.select();
  },
  m: () => /** @type {HTMLElement | null} */ (document.querySelector("#heatmap [tabindex='0']"))?.focus(),
  Escape: () => {
    const close = /** @type {HTMLElement | null} */ (main.querySelector(".drawer:not([hidden]) .close"));
    if (close) close.click();
    else main.focus();
  },
};

document.addEventListener("keydown", (event) => {
  const isTyping = event.target === searchBox && event.key !== "Escape";
  const action = SHORTCUTS[event.key];
  if (!action || isTyping || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
});
searchBox.addEventListener("keydown", onSearchKey);
searchBox.addEventListener("input", () => {
  const address = linkTo({ q: searchBox.value.trim() });
  // One search is one step in the history, however many keys it takes.
  if (currentRoute().q) location.replace(address);
  else location.hash = address;
  show(currentRoute());
});
addEventListener("hashchange", () => {
  // What is typed has been shown at once, so that the very next key finds its results.
  const route = currentRoute();
  if (!route.q || route.q !== searchBox.value.trim()) show(route);
});

byId("project").textContent = project;
setUpTheme(byId("theme"));
show(currentRoute());
