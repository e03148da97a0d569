// Chains drawn as a graph, from a function down to lines of source.

import { keyOf, labelOf, quoteAt } from "./data.js";
import { button, byId, h, svg } from "./dom.js";
import { arrowKeys } from "./keys.js";
import { arrowPath, BOX_HEIGHT, layOut } from "./layout.js";
import { chip, operationDetails, place, splitName } from "./parts.js";
import { linkTo } from "./route.js";
import { MANNERS, trace } from "./trace.js";

/** @import { FullChain } from "./chains.js" */
/** @import { Hop } from "./data.js" */

/**
 * A function of the workspace or, with a `chain`, the line that the chain ends at.
 * @typedef {object} Vertex
 * @property {Hop} hop
 * @property {Hop[]} way the hops from the parent to here
 * @property {FullChain} [chain]
 * @property {Vertex} [parent]
 * @property {Vertex[]} children
 * @property {number} width
 * @property {number} x
 * @property {number} y
 */

/** Names are set in a monospaced font, so their widths are known without measuring. */
const CHARACTER_WIDTH = 7.6;
const FUNCTION_WIDTHS = { least: 96, most: 220, padding: 24 };
const LINE_WIDTH = 420;
/** The padding of the view and of the picture, and a scroll bar. */
const MARGINS = 104;

/**
 * @param {Hop} hop
 * @param {Hop[]} way
 * @param {Vertex} [parent]
 * @param {FullChain} [chain]
 * @returns {Vertex}
 */
function addVertex(hop, way, parent, chain) {
  const [path, last] = splitName(labelOf(hop));
  const { least, most, padding } = FUNCTION_WIDTHS;
  const wanted = Math.ceil(Math.max(path.length * 0.85, last.length) * CHARACTER_WIDTH) + padding;
  const width = chain ? LINE_WIDTH : Math.max(least, Math.min(most, wanted));
  const vertex = { hop, way, chain, parent, children: [], width, x: 0, y: 0 };
  parent?.children.push(vertex);
  return vertex;
}

/**
 * The tree of chains that share their beginnings. Dependencies' hops are folded into its edges.
 * @param {FullChain[]} chains
 */
function treeOf(chains) {
  const root = addVertex(chains[0].hops[0], []);
  for (const chain of chains) {
    let [vertex, way] = [root, chain.hops.slice(0, 1)];
    for (const hop of chain.hops.slice(1)) {
      if (!hop.external) {
        const known = vertex.children.find((child) => !child.chain && keyOf(child.hop) === keyOf(hop));
        [vertex, way] = [known ?? addVertex(hop, way, vertex), []];
      }
      way.push(hop);
    }
    addVertex(way[0], way, vertex, chain);
  }
  return root;
}

/**
 * A tree's vertices in reading order. A chain can be deeper than the stack, so this does not recurse.
 * @param {Vertex} root
 */
function verticesOf(root) {
  const [found, pending] = [/** @type {Vertex[]} */ ([]), [root]];
  for (let vertex = pending.pop(); vertex; vertex = pending.pop()) {
    found.push(vertex);
    pending.push(...vertex.children.toReversed());
  }
  return found;
}

/**
 * @param {Vertex} vertex
 * @param {string} [effect]
 */
function functionBox({ hop, way }, effect) {
  const [path, last] = splitName(labelOf(hop));
  const through = way.slice(1).map((step) => `\nthrough ${step.fn}`);
  const call = way[0]?.loc ? `\ncalled at ${way[0].loc} ${MANNERS[way[0].kind]}` : "";
  const title = `${labelOf(hop)}${call}${through.join("")}`;
  const attributes = { class: "box function", href: linkTo({ fn: keyOf(hop), effect }), title, "data-stop": "" };
  return h("a", attributes, path && h("small", "", path), h("b", "", last));
}

/**
 * @param {Vertex} vertex
 * @param {FullChain} chain
 * @param {() => void} select
 */
function lineBox({ hop, way }, { operation }, select) {
  const api = operation.api && way.length > 1 ? `${way[1].fn} → ${operation.api}` : operation.api;
  const quote = quoteAt(hop.loc);
  return button(
    { class: "box line", "data-effect": operation.effect, "data-stop": "", "aria-expanded": "false" },
    select,
    h("span", "first", h("code", "", quote ?? api ?? labelOf(hop)), place(hop.loc)),
    h("span", "second", chip(operation.effect), quote && api && h("span", "api", api), operationDetails(operation)),
  );
}

/**
 * @param {Vertex} vertex
 * @param {Vertex} parent
 */
function arrowTo(vertex, parent) {
  const { way, chain } = vertex;
  const isPlain = chain ? way[0].kind !== "unwind" : way.length === 1 && way[0].kind === "call";
  return svg("path", { d: arrowPath(parent, vertex), class: isPlain ? undefined : "indirect" });
}

/**
 * @param {FullChain[]} chains of one function; at least one
 * @param {HTMLElement} drawer where a chain is shown in full when its line is chosen
 * @param {string} [effect] the one that links to other functions keep on show
 */
export function graph(chains, drawer, effect) {
  const root = treeOf(chains);
  const { width, height } = layOut(root, byId("main").clientWidth - MARGINS);
  const vertices = verticesOf(root);
  const arrows = new Map(vertices.map((vertex) => [vertex, vertex.parent && arrowTo(vertex, vertex.parent)]));
  const canvas = svg("svg", { width, height, "aria-hidden": "true" }, [...arrows.values()]);

  /** @param {Vertex} [chosen] */
  const choose = (chosen) => {
    const path = new Set();
    for (let vertex = chosen; vertex; vertex = vertex.parent) path.add(vertex);
    for (const [vertex, box] of boxes) {
      const arrow = arrows.get(vertex);
      for (const element of [box, arrow]) element?.classList.toggle("chosen", path.has(vertex));
      if (vertex.chain) box.ariaExpanded = String(vertex === chosen);
      // Arrows overlap where they fork, and the last is drawn on top.
      if (arrow && path.has(vertex)) canvas.append(arrow);
    }
    drawer.hidden = !chosen?.chain;
    if (!chosen?.chain) return;
    const close = () => {
      choose();
      boxes.get(chosen)?.focus();
    };
    drawer.replaceChildren(button({ class: "plain close", "aria-label": "Close" }, close, "×"), trace(chosen.chain));
    boxes.get(chosen)?.scrollIntoView({ block: "nearest", inline: "nearest" });
  };

  /** @type {Map<Vertex, HTMLElement>} */
  const boxes = new Map();
  for (const vertex of vertices) {
    const toggle = () => choose(box.ariaExpanded === "true" ? undefined : vertex);
    /** @type {HTMLElement} */
    const box = vertex.chain ? lineBox(vertex, vertex.chain, toggle) : functionBox(vertex, effect);
    const extent = vertex.chain ? "right: 0" : `width: ${vertex.width}px`;
    box.style.cssText = `left: ${vertex.x}px; top: ${vertex.y}px; height: ${BOX_HEIGHT}px; ${extent}`;
    boxes.set(vertex, box);
  }
  drawer.hidden = true;
  const picture = h("div", { style: `min-width: ${width}px; height: ${height}px` }, canvas, [...boxes.values()]);
  return arrowKeys(h("div", { class: "graph", role: "group", "aria-label": "Call chains" }, picture));
}
