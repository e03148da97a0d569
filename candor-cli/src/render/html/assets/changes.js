// The view of what changed since the baseline.

import { keyOf } from "./data.js";
import { h } from "./dom.js";
import { count, nameLink, notice, paged, place, prose, section } from "./parts.js";

/** @import { Change, Changes, Update } from "./data.js" */

/** @type {Record<string, string | undefined>} */
const TONES = { Introduced: "bad", Inherited: "doubt", Lost: "good" };

/** @param {Changes} changes */
const changedFunctions = ({ sections }) => new Set(sections.flatMap(({ rows }) => rows.map(keyOf))).size;

/** @param {Changes} changes */
export const changeCount = (changes) => changedFunctions(changes) + changes.routes.length + changes.dependencies.length;

/**
 * @param {Change} change
 * @param {string} [tone]
 */
function changeRow(change, tone = "") {
  const name = nameLink(change, /^\+(\w+)/.exec(change.what)?.[1]);
  return h("li", "", h("span", "stack", name, place(change.loc)), h("span", `change ${tone}`, change.what));
}

/** @param {Update} update */
function updateRow({ label, what, loc, fails }) {
  const name = h("span", "stack", h("b", "name", label), place(loc));
  return h("li", "", name, h("span", fails ? "change bad" : "change doubt", what));
}

/** @param {Changes} changes */
export function changesView(changes) {
  const changed = changedFunctions(changes);
  return [
    h("h1", "", "Changes"),
    changed > 0
      ? h("p", "subtitle", `${count(changed, "function")} changed in effects or destinations since the baseline`)
      : h(
          "p",
          changeCount(changes) > 0 ? "subtitle" : "verdict good",
          "No function's effects or destinations changed since the baseline.",
        ),
    notice("Notes", changes.notes),
    section("Routes", changes.routes.length, () =>
      paged(changes.routes, ({ what, loc }) => h("li", "", h("span", "", prose(what)), place(loc))),
    ),
    section("Dependencies", changes.dependencies.length, () => paged(changes.dependencies, updateRow)),
    ...changes.sections.map(({ title, rows }) =>
      section(title, rows.length, () => paged(rows, (change) => changeRow(change, TONES[title]))),
    ),
  ];
}
