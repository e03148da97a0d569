// The view of one function.

import { chainsOf } from "./chains.js";
import { data, keyOf, labelOf } from "./data.js";
import { button, h } from "./dom.js";
import { graph } from "./graph.js";
import { arrowKeys } from "./keys.js";
import { chipOf, count, figure, functionList, paged, place, section, styledName } from "./parts.js";
import { linkTo } from "./route.js";

/** @import { Chain, Fn } from "./data.js" */

const LINES_AT_FIRST = 10;
const NEIGHBOURS_AT_FIRST = 8;

/** @type {[string, "hosts" | "cmds" | "paths" | "tables" | "invisible", string][]} */
const SURFACES = [
  ["Hosts", "hosts", "Net"],
  ["Commands", "cmds", "Exec"],
  ["Paths", "paths", "Fs"],
  ["Tables", "tables", "Db"],
  ["Not seen into", "invisible", "Unknown"],
];

/**
 * @param {Fn} fn
 * @param {string} [wanted] the effect to explain; all of them if the function lacks it
 */
export function functionView(fn, wanted) {
  const effect = fn.inferred.length === 1 ? fn.inferred[0] : fn.inferred.find((name) => name === wanted);
  const at = data.functions.indexOf(fn);
  const callers = data.functions.filter((other) => other.callees.includes(at));
  const callees = fn.callees.map((callee) => data.functions[callee]);
  const drawer = h("div", { class: "drawer", role: "region", "aria-label": "The chosen chain", hidden: "" });
  /** @type {(title: string, functions: Fn[]) => HTMLElement | false} */
  const neighbours = (title, functions) =>
    section(title, functions.length, () => {
      functions.sort((a, b) => b.inferred.length - a.inferred.length);
      return functionList(functions, effect, NEIGHBOURS_AT_FIRST);
    });
  return [
    h("h1", "name", styledName(labelOf(fn))),
    h("p", "subtitle", place(fn.loc), fn.entryPoint && h("span", "tag", "entry point"), mentions(fn)),
    fn.handedOver &&
      h("p", "subtitle", `It never runs ${fn.handedOver.join(", ")}: it only hands over code that does.`),
    fn.inferred.length > 0 ? h("div", "", effectTabs(fn, effect), explanation(fn, effect, drawer)) : noEffect(fn),
    drawer,
    destinations(fn, effect),
    neighbours("Called by", callers),
    neighbours("Calls", callees),
  ];
}

/** @param {Fn} fn */
const noEffect = (fn) =>
  fn.pure
    ? h("p", "verdict good", h("b", "", "Pure."), " It has no effect, and every call beneath it was resolved.")
    : h("p", "verdict doubt", h("b", "", "In doubt."), " No effect was found, but it reaches code that was not seen.");

/**
 * Links to the findings and changes that name the function.
 * @param {Fn} fn
 */
function mentions(fn) {
  const key = keyOf(fn);
  const causes = (data.findings?.causes ?? []).filter(
    (cause) => [cause, ...cause.chain.hops.slice(0, 1)].map(keyOf).includes(key) || cause.inheritors.includes(key),
  );
  const changes = (data.changes?.sections ?? []).flatMap(({ rows }) => rows.filter((row) => keyOf(row) === key));
  const findings = { class: "tag bad", href: linkTo({ view: "findings" }) };
  return [
    causes.length > 0 && h("a", findings, count(causes.length, "finding")),
    ...changes.map((change) => h("a", { class: "tag doubt", href: linkTo({ view: "changes" }) }, change.what)),
  ];
}

/**
 * @param {Fn} fn
 * @param {string} [chosen]
 */
function effectTabs(fn, chosen) {
  /** @param {string} [effect] */
  const tab = (effect) => {
    const attributes = {
      ...(effect ? chipOf(fn, effect) : { class: "chip" }),
      href: linkTo({ fn: keyOf(fn), effect }),
      "data-stop": "",
      "aria-current": effect === chosen && "true",
    };
    return h("a", attributes, effect ?? "All");
  };
  const tabs = [fn.inferred.length > 1 && tab(), ...fn.inferred.map(tab)];
  return arrowKeys(h("nav", { class: "effect-tabs", "aria-label": "Effect to explain" }, tabs));
}

/** @param {Chain} chain */
const depthOf = (chain) => chain.hops.filter((hop) => !hop.external).length;

/**
 * @param {Fn} fn
 * @param {string | undefined} effect
 * @param {HTMLElement} drawer
 */
function explanation(fn, effect, drawer) {
  const lists = (effect ? [effect] : fn.inferred).map((name) => ({ name, chains: chainsOf(fn, name) }));
  const total = lists.reduce((sum, { chains }) => sum + chains.length, 0);
  const unexplained = lists.filter(({ chains }) => chains.length === 0).map(({ name }) => name);
  const container = h("div", "");
  /** @param {number} each how many lines to draw for each effect */
  const draw = (each) => {
    const shown = lists.flatMap(({ chains }) => chains.slice(0, each).map((build) => build()));
    shown.sort((a, b) => depthOf(a) - depthOf(b));
    const more = () => {
      draw(each * 3);
      container.querySelector("a")?.focus();
    };
    const noun = data.fromReports ? "source" : "line";
    const share = shown.length < total ? `The first ${figure(shown.length)} of ` : "From ";
    const caption = h(
      "p",
      "caption",
      total > 0 && `${share}${count(total, noun)}. Choose one to see its whole chain. `,
      unexplained.length > 0 && `The reports do not say where ${unexplained.join(", ")} comes from. `,
      shown.length < total && button({ class: "plain" }, more, "Show more"),
    );
    container.replaceChildren(caption, ...(total > 0 ? [graph(shown, drawer, effect)] : []));
  };
  draw(total <= LINES_AT_FIRST ? total : Math.ceil(LINES_AT_FIRST / lists.length));
  return container;
}

/**
 * @param {Fn} fn
 * @param {string} [chosen]
 */
function destinations(fn, chosen) {
  const rows = SURFACES.flatMap(([title, key, effect]) => {
    const [known, isShort] = [fn[key] ?? [], fn.incomplete?.includes(effect)];
    const isWanted = !chosen || chosen === effect || (chosen === "Llm" && effect === "Net");
    if (!isWanted || (known.length === 0 && !isShort)) return [];
    const list = paged(known, (value) => h("li", "literal", value), { size: 24, classes: "inline" });
    const doubt = isShort && h("span", "faint", known.length > 0 ? "and others that are not known" : "not known");
    return [h("dt", "", title), h("dd", "", list, doubt)];
  });
  return rows.length > 0 && h("section", "", h("h2", "", "Destinations"), h("dl", "", rows));
}
