// The table of a service's routes, by tables and hosts.

import { data, keyOf, UNKNOWN } from "./data.js";
import { h } from "./dom.js";
import { arrowKeys } from "./keys.js";
import { chip, count, place } from "./parts.js";
import { linkTo } from "./route.js";

/** @import { Endpoint, Work } from "./data.js" */

/**
 * @typedef {object} Column
 * @property {"Db" | "Net"} effect
 * @property {string} [name] none for the destinations that are not known
 */

const USES = {
  writes: { sign: "W", classes: "use strong" },
  reads: { sign: "R", classes: "use" },
  calls: { sign: "●", classes: "use" },
  "may use": { sign: "?", classes: "use doubt" },
};

/** @typedef {keyof typeof USES} Use */

/**
 * @param {Column["effect"]} effect
 * @param {(route: Endpoint) => string[]} namesOf
 * @returns {Column[]}
 */
function columnsOf(effect, namesOf) {
  const known = [...new Set(data.routes.flatMap(namesOf))].sort().map((name) => ({ effect, name }));
  return data.routes.some((route) => route.incomplete?.includes(effect)) ? [...known, { effect }] : known;
}

/**
 * @param {Work} work
 * @param {Column} column
 * @returns {Use[]}
 */
function usesOf(work, { effect, name }) {
  if (name === undefined) return work.incomplete?.includes(effect) ? ["may use"] : [];
  if (effect === "Net") return work.hosts.includes(name) ? ["calls"] : [];
  return /** @type {const} */ (["reads", "writes"]).filter((use) => work[use].includes(name));
}

/**
 * @param {Use} use
 * @param {string} effect
 * @param {boolean} isTriggered
 * @param {string} [title]
 */
function useMark(use, effect, isTriggered, title) {
  const { sign, classes } = USES[use];
  const tint = use === "may use" ? UNKNOWN : effect;
  const attributes = { class: isTriggered ? `${classes} triggered` : classes, "data-effect": tint };
  return h("span", { ...attributes, title, role: title && "img", "aria-label": title }, sign);
}

/**
 * @param {Endpoint} route
 * @param {Column} column
 */
function useCell(route, column) {
  const atOnce = usesOf(route.request ?? route, column);
  const what = column.name ?? `a ${column.effect === "Db" ? "table" : "host"} that is not known`;
  const marks = usesOf(route, column).map((use) => {
    const isTriggered = !atOnce.includes(use);
    const title = `${route.method} ${route.path} ${use} ${what}${isTriggered ? ", in triggered work" : ""}`;
    return useMark(use, column.effect, isTriggered, title);
  });
  return h("td", "", marks);
}

/**
 * @param {Endpoint} route
 * @param {Column[]} columns
 */
function routeRow(route, columns) {
  const handler = data.functions[route.function ?? -1];
  const href = Boolean(handler) && linkTo({ fn: keyOf(handler) });
  const label = [h("span", "method", route.method), " ", h("b", "", route.path)];
  const name = h(href ? "a" : "span", { class: "name", href, "data-stop": href && "", title: route.handler }, label);
  const others = route.effects.map((effect) => chip(effect, false));
  return h(
    "tr",
    "",
    h("th", { scope: "row" }, h("span", "stack", name, place(route.loc))),
    columns.map((column) => useCell(route, column)),
    h("td", "effects", h("span", "chips", others.length > 0 ? others : h("span", "chip pure", "pure"))),
  );
}

export function routesView() {
  const groups = Object.entries({
    Tables: columnsOf("Db", (route) => [...route.reads, ...route.writes]),
    Hosts: columnsOf("Net", (route) => route.hosts),
  }).filter(([, group]) => group.length > 0);
  const columns = groups.flatMap(([, group]) => group);
  const titles = groups.map(([title, group]) => h("th", { scope: "colgroup", colspan: group.length }, title));
  const names = columns.map(({ effect, name }) =>
    h(
      "th",
      { scope: "col" },
      h("span", { class: "upright", "data-effect": name ? effect : UNKNOWN }, name ?? "not known"),
    ),
  );
  const side = { scope: "col", rowspan: 2, class: "side" };
  const head = [h("tr", "", h("th", side, "Route"), titles, h("th", side, "Effects")), h("tr", "", names)];
  const rows = data.routes.map((route) => routeRow(route, columns));
  const key = [
    h("span", "", useMark("reads", "Db", false), "read"),
    h("span", "", useMark("writes", "Db", false), "written"),
    h("span", "", useMark("calls", "Net", false), "called"),
    h("span", "", useMark("calls", "Net", true), "only in work that a message triggers"),
    h("span", "", useMark("may use", "Db", false), "not known"),
  ];
  return [
    h("h1", "", "Routes"),
    h(
      "p",
      "subtitle",
      `${count(data.routes.length, "route")}, with extractors and middleware. Each leads to its handler.`,
    ),
    h("p", "subtitle uses", key),
    arrowKeys(h("table", "routes", h("thead", "", head), h("tbody", "", rows))),
  ];
}
