// One chain in full, with the source at each hop.

import { quoteAt } from "./data.js";
import { h } from "./dom.js";
import { chip, nameLink, operationDetails, place, styledName } from "./parts.js";

/** @import { Chain, Hop } from "./data.js" */

export const MANNERS = {
  call: "",
  "hand-over": "hands over",
  dispatch: "indirect call",
  drop: "drops",
  unwind: "while unwinding",
};

/**
 * @param {Hop} hop
 * @param {string} [effect]
 */
function traceStep(hop, effect) {
  const name = hop.external ? h("span", "name", styledName(hop.fn)) : nameLink(hop, effect);
  const [manner, quote] = [MANNERS[hop.kind], quoteAt(hop.loc)];
  const head = h("div", "head", name, manner && h("span", "tag", manner));
  return h("li", hop.external ? "external" : "", head, quote && h("code", "quote", quote), place(hop.loc));
}

/** @param {Chain} chain */
export function trace({ hops, operation }) {
  const steps = hops.map((hop) => traceStep(hop, operation?.effect));
  const api = operation?.api && h("span", "name", styledName(operation.api));
  const last = operation && h("li", "last", h("div", "head", chip(operation.effect), api, operationDetails(operation)));
  return h("ol", { class: "trace", "data-effect": operation?.effect }, steps, last);
}
