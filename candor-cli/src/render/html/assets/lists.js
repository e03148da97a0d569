// The views that list functions: a part of the heat map, or the results of a search.

import { ownLines } from "./chains.js";
import { data, effects, labelOf, modulesOf } from "./data.js";
import { h } from "./dom.js";
import { chip, count, functionList, section, splitName } from "./parts.js";

/** @import { Fn } from "./data.js" */

/**
 * @param {string} [module]
 * @param {string} [effect]
 */
export function moduleView(module, effect) {
  const within = data.functions.filter((fn) => !module || `${modulesOf(fn).join("::")}::`.startsWith(`${module}::`));
  /** @param {string[]} list */
  const has = (list) => (effect ? list.includes(effect) : list.length > 0);
  const having = within.filter((fn) => has(fn.inferred));
  /** @param {Fn} fn */
  const runs = (fn) => has(fn.inferred.filter((name) => !fn.handedOver?.includes(name)));
  const direct = having.filter((fn) => runs(fn) && has(fn.direct));
  const inherited = having.filter((fn) => runs(fn) && !has(fn.direct));
  const handing = having.filter((fn) => !runs(fn));
  const rest = effect ? [] : within.filter((fn) => fn.inferred.length === 0);
  const summary = `${having.length} of ${count(within.length, "function")}`;
  return [
    h("h1", "", effect && chip(effect), module && h("span", "name", module)),
    h("p", "subtitle", `${summary} with ${effect ?? "an effect or Unknown"}`),
    section("Directly", direct.length, () => functionList(direct, effect)),
    section("Through other functions", inherited.length, () => functionList(inherited, effect)),
    section("Only handed over", handing.length, () => functionList(handing, effect)),
    section("With no effect found", rest.length, () => functionList(rest)),
  ];
}

/** @type {{fn: Fn, name: string, rest: string}[] | undefined} */
let searchIndex;

/** @param {Fn} fn */
function searchEntry(fn) {
  const operations = ownLines(fn).flatMap(({ hops, operation: { api, why, destinations = [] } }) => [
    api,
    why,
    data.hops[hops[1]]?.fn,
    ...destinations,
  ]);
  // Reports hold destinations for whole functions only.
  const surfaces = data.fromReports ? [fn.hosts, fn.cmds, fn.paths, fn.tables].flat() : [];
  return { fn, name: labelOf(fn).toLowerCase(), rest: [fn.loc, ...operations, ...surfaces].join("\n").toLowerCase() };
}

/**
 * Every word must occur in a function's name, its file, or what its own lines call and reach. A word
 * that is an effect's name, capital and all, asks for that effect instead.
 * @param {string} query
 */
export function searchView(query) {
  searchIndex ??= data.functions.map(searchEntry);
  const words = query.split(/\s+/).filter(Boolean);
  const wanted = words.filter((word) => effects.includes(word));
  const terms = words.filter((word) => !effects.includes(word)).map((word) => word.toLowerCase());
  const matches = searchIndex.filter(
    ({ fn, name, rest }) =>
      wanted.every((effect) => fn.inferred.includes(effect)) &&
      terms.every((term) => name.includes(term) || rest.includes(term)),
  );
  /** @param {string} name */
  const rank = (name) => {
    const last = splitName(name)[1];
    const term = terms.at(-1) ?? "";
    const tests = [name === term, last === term, last.includes(term), name.includes(term), true];
    return tests.indexOf(true);
  };
  const ranked = matches.map(({ fn, name }) => ({ fn, rank: rank(name) }));
  ranked.sort((a, b) => a.rank - b.rank || b.fn.inferred.length - a.fn.inferred.length);
  const found = ranked.map(({ fn }) => fn);
  return [
    h("h1", "", "Search"),
    h("p", { class: "subtitle", role: "status" }, `${count(found.length, "function")} for “${query}”`),
    found.length > 0 && functionList(found, wanted[0]),
  ];
}
