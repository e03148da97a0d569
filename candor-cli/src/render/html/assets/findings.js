// The view of the gate's verdict.

import { byKey } from "./data.js";
import { h } from "./dom.js";
import { count, functionList, nameLink, notice, paged, place, prose } from "./parts.js";
import { trace } from "./trace.js";

/** @import { Cause, Findings } from "./data.js" */

const CAUSES_AT_FIRST = 20;

/** @param {string[]} keys */
function inheritors(keys) {
  const verb = keys.length === 1 ? "inherits" : "inherit";
  const details = h("details", "", h("summary", "", `${count(keys.length, "other function")} ${verb} it`));
  const fillIn = () => details.append(functionList(keys.flatMap((key) => byKey.get(key) ?? [])));
  details.addEventListener("toggle", fillIn, { once: true });
  return details;
}

/** @param {Cause} cause */
function causeCard(cause) {
  const rules = cause.rules.map(([line, text]) =>
    h("p", "rule", h("code", "", text), h("span", "place", `line ${line} of the policy`)),
  );
  return h(
    "li",
    "card",
    h("h3", "", h("span", "tag bad", cause.code), h("span", "", prose(cause.message))),
    cause.also.map((message) => h("p", "faint", "Also ", prose(message))),
    cause.builds && h("p", "faint", "In ", prose(cause.builds)),
    rules,
    cause.chain.hops.length > 0 ? trace(cause.chain) : h("p", "subtitle", nameLink(cause), place(cause.loc)),
    cause.inheritors.length > 0 && inheritors(cause.inheritors),
    h("p", "help", h("b", "", "Help: "), prose(cause.help)),
  );
}

/** @param {Findings} findings */
export const findingsView = ({ tone, word, summary, notes, causes }) => [
  h("h1", "", "Findings"),
  h("p", `verdict ${tone}`, h("b", "", `${word}:`), prose(` ${summary}.`)),
  notice("Notes", notes),
  paged(causes, causeCard, { size: CAUSES_AT_FIRST, classes: "cards" }),
];
