// Putting a function's chains together from the pieces that the page holds.

import { data, keyOf, parsePlace } from "./data.js";

/** @import { Fn, Hop, Line, Operation } from "./data.js" */

/** @typedef {{hops: Hop[], operation: Operation}} FullChain */
/** @typedef {{node: number, rank: number, cost: number, within?: number, hop?: Hop, previous?: Visit}} Visit */

/** As for `explain`: after the best rank, the fewest workspace functions, unwinding calls and calls. */
const FUNCTION_COST = 2 ** 32;
const UNWIND_COST = 2 ** 16;

/** @type {Map<Fn, number[]>} */
const nodesOf = new Map(data.functions.map((fn) => [fn, []]));
for (const [at, node] of data.nodes.entries()) {
  if (node.function !== undefined) nodesOf.get(data.functions[node.function])?.push(at);
}

/**
 * The lines in a function's own body that perform an effect.
 * @param {Fn} fn
 */
export const ownLines = (fn) => (nodesOf.get(fn) ?? []).flatMap((node) => data.nodes[node].lines ?? []);

/**
 * The cheapest way to each node below a function that has the effect.
 * @param {Fn} fn
 * @param {string} effect
 */
function descend(fn, effect) {
  /** @type {Visit[]} */
  const queue = (nodesOf.get(fn) ?? []).map((node) => ({ node, rank: 0, cost: 0, within: data.nodes[node].function }));
  const best = new Map(queue.map((visit) => [visit.node, visit]));
  // Breadth first is nearly cheapest first, so few nodes are queued twice and no heap is needed.
  for (const visit of queue) {
    if (best.get(visit.node) !== visit) continue;
    for (const [at, node, rank] of data.nodes[visit.node].calls ?? []) {
      const [hop, within] = [data.hops[at], data.nodes[node].function ?? visit.within];
      if (within !== undefined && !data.functions[within].inferred.includes(effect)) continue;
      const step = 1 + (within === visit.within ? 0 : FUNCTION_COST) + (hop.kind === "unwind" ? UNWIND_COST : 0);
      const next = { node, rank: visit.rank | rank, cost: visit.cost + step, within, hop, previous: visit };
      const known = best.get(node);
      if (!known || (next.rank - known.rank || next.cost - known.cost) < 0) {
        best.set(node, next);
        queue.push(next);
      }
    }
  }
  return [...best.values()];
}

/**
 * @param {Visit} end
 * @param {Line} line
 * @returns {FullChain}
 */
function chainTo(end, line) {
  const hops = line.hops.map((at) => data.hops[at]).reverse();
  for (let visit = /** @type {Visit | undefined} */ (end); visit?.hop; visit = visit.previous) {
    const next = hops[hops.length - 1];
    // A closure counts as its parent, and its line is the one that says more.
    if (keyOf(visit.hop) !== keyOf(next)) hops.push(visit.hop);
    else if (visit.hop.kind === "unwind") hops[hops.length - 1] = { ...next, kind: "unwind" };
  }
  return { hops: hops.reverse(), operation: line.operation };
}

/**
 * The lines that give a function an effect, the most telling first, each as a function that builds its chain.
 * @param {Fn} fn
 * @param {string} effect
 */
export function chainsOf(fn, effect) {
  const found = descend(fn, effect).flatMap((visit) =>
    (data.nodes[visit.node].lines ?? [])
      .filter((line) => line.operation.effect === effect)
      .map((line) => {
        const { loc } = data.hops[line.hops[0]];
        const order = [visit.rank | (line.rank ?? 0), visit.cost, visit.within ?? 0, Number(parsePlace(loc).line)];
        return { visit, line, order };
      }),
  );
  found.sort((a, b) => a.order.map((key, at) => key - b.order[at]).find((difference) => difference !== 0) ?? 0);
  /** @type {Map<string, () => FullChain>} */
  const byPlace = new Map();
  for (const { visit, line } of found) {
    const key = `${visit.within} ${data.hops[line.hops[0]].loc}`;
    if (!byPlace.has(key)) byPlace.set(key, () => chainTo(visit, line));
  }
  return [...byPlace.values()];
}
