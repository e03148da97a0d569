// The table of modules by effects.

import { data, effects, hasPackages, modulesOf } from "./data.js";
import { button, h } from "./dom.js";
import { arrowKeys, setEntry } from "./keys.js";
import { count } from "./parts.js";
import { linkTo } from "./route.js";

/** @import { Route } from "./route.js" */

/**
 * @typedef {object} Module
 * @property {string[]} path
 * @property {Map<string, Module>} children
 * @property {number} functions
 * @property {number} impure
 * @property {number[]} inferred by column, how many functions have the effect
 * @property {number[]} direct and how many of those perform it themselves
 * @property {boolean} isOpen
 */

/** Levels start open for as long as the table stays within this many rows. */
const ROWS_AT_FIRST = 32;

/**
 * @param {string[]} path
 * @returns {Module}
 */
function newModule(path) {
  const zeros = () => effects.map(() => 0);
  return { path, children: new Map(), functions: 0, impure: 0, inferred: zeros(), direct: zeros(), isOpen: false };
}

function moduleTree() {
  const root = newModule([]);
  for (const fn of data.functions) {
    let module = root;
    for (const name of modulesOf(fn)) {
      const child = module.children.get(name) ?? newModule([...module.path, name]);
      module.children.set(name, child);
      module = child;
      module.functions += 1;
      module.impure += Number(!fn.pure);
      for (const effect of fn.inferred) module.inferred[effects.indexOf(effect)] += 1;
      for (const effect of fn.direct) module.direct[effects.indexOf(effect)] += 1;
    }
  }
  let rows = 0;
  for (let level = [root]; level.length > 0; ) {
    const next = level.flatMap((module) => [...module.children.values()]);
    rows += next.length;
    for (const module of level) module.isOpen = module === root || rows <= ROWS_AT_FIRST;
    level = next;
  }
  return root;
}

/**
 * The rows on show beneath a module, busiest first.
 * @param {Module} module
 * @returns {Module[]}
 */
function visibleRows(module) {
  const children = module.isOpen ? [...module.children.values()] : [];
  return children.sort((a, b) => b.impure - a.impure).flatMap((child) => [child, ...visibleRows(child)]);
}

/**
 * @param {Module} module
 * @param {number} column
 * @param {number} value
 * @param {number} most
 */
function heatCell(module, column, value, most) {
  if (value === 0) return h("td", "");
  const [name, effect, direct] = [module.path.join("::"), effects[column], module.direct[column]];
  const title = `${name}: ${count(module.inferred[column], "function")} with ${effect}, ${direct} directly`;
  const attributes = {
    href: linkTo({ module: name, effect }),
    class: direct > 0 ? "cell direct" : "cell",
    style: `--heat: ${(Math.log(value + 1) / Math.log(most + 1)).toFixed(2)}`,
    title,
    "aria-label": title,
    "data-effect": effect,
    "data-stop": "",
  };
  return h("td", "", h("a", attributes, value < 1000 ? value : `${Math.round(value / 1000)}k`));
}

/**
 * @param {Module} module
 * @param {() => void} toggle
 */
function rowHeading(module, toggle) {
  const name = module.path.join("::");
  const twisty = { class: "twisty", "aria-expanded": String(module.isOpen), "aria-label": name, "data-stop": "" };
  const link = { href: linkTo({ module: name }), title: `${name}: ${count(module.functions, "function")}` };
  const label = h(
    "span",
    { class: "module", style: `--depth: ${module.path.length - 1}` },
    module.children.size > 0 ? button(twisty, toggle) : h("span", "twisty"),
    h("a", { ...link, "data-stop": "" }, module.path.at(-1)),
  );
  return h("th", { scope: "row" }, label);
}

/**
 * Draws the map.
 * @param {HTMLElement} container
 * @returns {(route: Route) => void} a function that marks what a route has on show
 */
export function setUpHeatmap(container) {
  const root = moduleTree();
  const body = h("tbody", "");
  const directOnly = h("input", { type: "checkbox" });
  let marked = "";
  const mark = () => {
    for (const link of table.querySelectorAll("a")) {
      link.ariaCurrent = link.getAttribute("href") === marked ? "true" : null;
    }
  };
  const draw = () => {
    /** @param {Module} module */
    const values = (module) => (directOnly.checked ? module.direct : module.inferred);
    const most = [...root.children.values()].flatMap(values).reduce((a, b) => Math.max(a, b), 1);
    const rows = visibleRows(root).map((module, at) => {
      const toggle = () => {
        module.isOpen = !module.isOpen;
        draw();
        body.rows[at].querySelector("button")?.focus();
      };
      const cells =
        module.impure > 0
          ? values(module).map((value, column) => heatCell(module, column, value, most))
          : h("td", { class: "pure", colspan: effects.length || 1 }, "pure");
      return h("tr", "", rowHeading(module, toggle), cells);
    });
    body.replaceChildren(...rows);
    setEntry(table, body.querySelector("a"));
    mark();
  };
  const headings = effects.map((effect) =>
    h("th", { scope: "col" }, h("a", { href: linkTo({ effect }), "data-effect": effect, "data-stop": "" }, effect)),
  );
  const corner = h(
    "th",
    { scope: "col", class: "corner" },
    h("h2", "", hasPackages ? "Packages" : "Modules"),
    h("label", "", directOnly, "Direct only"),
  );
  const table = h("table", "", h("thead", "", h("tr", "", corner, headings)), body);
  const legend =
    "Each cell counts the functions with that effect. A marked corner means that some perform it directly.";
  container.append(arrowKeys(table), h("p", "legend", legend));
  directOnly.addEventListener("change", draw);
  draw();
  return ({ module, effect }) => {
    marked = linkTo({ module, effect });
    mark();
  };
}
