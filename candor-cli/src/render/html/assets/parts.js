// The small pieces that every view is made of.

import { byKey, keyOf, labelOf, parsePlace, UNKNOWN } from "./data.js";
import { button, h } from "./dom.js";
import { arrowKeys, setEntry } from "./keys.js";
import { linkTo } from "./route.js";

/** @import { Fn, Named, Operation } from "./data.js" */
/** @import { Child } from "./dom.js" */

const PAGE_SIZE = 50;

/** @param {number} number */
export const figure = (number) => number.toLocaleString("en");

/**
 * @param {number} number
 * @param {string} noun
 */
export const count = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

/**
 * @param {string} effect
 * @param {boolean} isDirect
 */
export const chip = (effect, isDirect = true) =>
  h("span", { class: isDirect ? "chip direct" : "chip", "data-effect": effect }, effect);

/**
 * The attributes of the label of one of a function's effects.
 * @param {Fn} fn
 * @param {string} effect
 */
export function chipOf(fn, effect) {
  const isHanded = fn.handedOver?.includes(effect);
  const classes = ["chip", fn.direct.includes(effect) && "direct", isHanded && "handed"].filter(Boolean);
  return { class: classes.join(" "), "data-effect": effect, title: isHanded && "only handed over" };
}

/** @param {Fn} fn */
export function chips(fn) {
  const all = fn.inferred.map((effect) => h("span", chipOf(fn, effect), effect));
  const none = fn.pure ? h("span", "chip pure", "pure") : h("span", "chip doubt", "in doubt");
  return h("span", "chips", all.length > 0 ? all : none);
}

/**
 * A name as its path, which may be empty, and its last part.
 * @param {string} name
 * @returns {[string, string]}
 */
export function splitName(name) {
  const [, path = "", last = name] = /^([^(]*(?:::|\.))([^:.(]+(?:\(.*)?)$/s.exec(name) ?? [];
  return [path, last];
}

/** @param {string} name */
export function styledName(name) {
  const [path, last] = splitName(name);
  return [h("span", "faint", path), h("b", "", last)];
}

/**
 * A function's name, as a link if the page knows the function.
 * @param {Named} named
 * @param {string} [effect] the one to explain on arrival
 */
export function nameLink(named, effect) {
  const href = byKey.has(keyOf(named)) && linkTo({ fn: keyOf(named), effect });
  return h(href ? "a" : "span", { class: "name", href, "data-stop": href && "" }, styledName(labelOf(named)));
}

/** @param {string | null | undefined} loc */
export function place(loc) {
  const { file, line } = parsePlace(loc);
  return h("span", { class: "place", title: loc ?? undefined }, line ? `${file}:${line}` : file);
}

/**
 * A message, with what it quotes in backticks set as code.
 * @param {string} text
 */
export const prose = (text) => text.split(/`([^`]*)`/).map((part, at) => (at % 2 === 1 ? h("code", "", part) : part));

/**
 * What is known of an operation besides its API.
 * @param {Operation} operation
 */
export function operationDetails({ access, destinations = [], opaque, why, inherited }) {
  const details = [
    access && h("span", "", access),
    ...destinations.map((destination) => h("span", "literal", destination)),
    opaque && h("span", "", prose(`destination from ${opaque}`)),
    why && h("span", { "data-effect": UNKNOWN, class: "tinted" }, why),
    inherited && h("span", "", "according to a report"),
  ];
  return h("span", "details", details);
}

/**
 * A list that draws its items a page at a time.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} draw
 */
export function paged(items, draw, { size = PAGE_SIZE, classes = "rows" } = {}) {
  const list = h("ul", classes);
  const extend = () => {
    const added = items.slice(list.childElementCount, list.childElementCount + size).map(draw);
    list.append(...added);
    more.textContent = `Show more (${figure(items.length - list.childElementCount)} left)`;
    more.hidden = list.childElementCount === items.length;
    return added;
  };
  const more = button({ class: "plain more" }, () => {
    const [first] = extend();
    setEntry(list);
    first.querySelector("a")?.focus();
  });
  extend();
  return h("div", "", arrowKeys(list), more);
}

/**
 * @param {Fn[]} functions
 * @param {string} [effect] the one that the list is about
 */
export const functionList = (functions, effect, size = PAGE_SIZE) =>
  paged(functions, (fn) => h("li", "", h("span", "stack", nameLink(fn, effect), place(fn.loc)), chips(fn)), { size });

/**
 * A titled part of a view, or nothing if it has no items.
 * @param {string} title
 * @param {number} items
 * @param {() => Child | Child[]} body
 */
export const section = (title, items, body) =>
  items > 0 && h("section", "", h("h2", "", title, h("span", "tally", figure(items))), body());

/**
 * @param {string} title
 * @param {string[]} notes
 */
export const notice = (title, notes) =>
  notes.length > 0 &&
  h(
    "div",
    "notice",
    h("b", "", title),
    paged(notes, (note) => h("li", "", prose(note)), { size: 5, classes: "" }),
  );
