// The data that the page was written with, and indices into it.

/**
 * @typedef {object} Named
 * @property {string} fn
 * @property {string} package
 * @property {string | null} [loc]
 *
 * @typedef {object} FunctionFacts
 * @property {string[]} module
 * @property {boolean} [entryPoint]
 * @property {boolean} [pure]
 * @property {string[]} inferred
 * @property {string[]} direct
 * @property {string[]} [handedOver]
 * @property {string[]} [hosts]
 * @property {string[]} [cmds]
 * @property {string[]} [paths]
 * @property {string[]} [tables]
 * @property {string[]} [invisible]
 * @property {string[]} [incomplete]
 * @property {number[]} callees
 *
 * @typedef {Named & FunctionFacts} Fn
 * @typedef {Named & {external?: boolean, kind: "call" | "hand-over" | "dispatch" | "drop" | "unwind"}} Hop
 *
 * @typedef {object} Operation
 * @property {string} effect
 * @property {string} [api]
 * @property {string} [access]
 * @property {string[]} [destinations]
 * @property {string} [opaque]
 * @property {string} [why]
 * @property {boolean} [inherited]
 *
 * @typedef {{hops: Hop[], operation?: Operation}} Chain
 * @typedef {{hops: number[], operation: Operation, rank?: number}} Line
 * @typedef {{function?: number, calls?: [number, number, number][], lines?: Line[]}} CallNode
 *
 * @typedef {object} Audit
 * @property {string[]} packages
 * @property {{target: string, profile: string, features?: string[], rustc: string}} [build]
 * @property {number} analyzed
 * @property {number} pure
 * @property {number} effectful
 * @property {number} unknown
 * @property {{effect: string, functions: number, direct: number}[]} effects
 * @property {Named[]} broadest
 * @property {{why: string, sources: number}[]} reasons
 * @property {{effects: string[], because: string, loc?: string}[]} [trusts]
 * @property {{name: string}[]} [uncovered]
 * @property {Record<string, number>} excluded
 *
 * @typedef {object} CauseFacts
 * @property {string} code
 * @property {string} message
 * @property {string[]} also
 * @property {[number, string][]} rules
 * @property {Chain} chain
 * @property {string[]} inheritors
 * @property {string | null} builds
 * @property {string} help
 *
 * @typedef {Named & CauseFacts} Cause
 * @typedef {{tone: string, word: string, summary: string, notes: string[], causes: Cause[]}} Findings
 * @typedef {Named & {what: string}} Change
 * @typedef {{label: string, what: string, loc: string | null, fails: boolean}} Update
 * @typedef {{what: string, loc: string | null}} RouteChange
 * @typedef {{notes: string[], routes: RouteChange[], sections: {title: string, rows: Change[]}[], dependencies: Update[]}} Changes
 *
 * @typedef {{effects: string[], reads: string[], writes: string[], hosts: string[], incomplete?: string[]}} Work
 * @typedef {{method: string, path: string, handler: string, loc?: string, function?: number}} Address
 * @typedef {Address & Work & {request?: Work}} Endpoint
 *
 * @typedef {object} Data
 * @property {string} version
 * @property {boolean} fromReports
 * @property {Audit} audit
 * @property {string[]} notes
 * @property {Fn[]} functions
 * @property {Endpoint[]} routes
 * @property {CallNode[]} nodes
 * @property {Hop[]} hops
 * @property {Findings | null} findings
 * @property {Changes | null} changes
 * @property {Record<string, Record<string, string>>} quotes
 */

/** @type {Data} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

export const UNKNOWN = "Unknown";

/** The effects that occur, by name, with Unknown last. */
export const effects = data.audit.effects
  .map((row) => row.effect)
  .sort()
  .concat(data.audit.unknown > 0 ? [UNKNOWN] : []);

/** @param {Named} named */
export const keyOf = (named) => `${named.package}#${named.fn}`;

export const byKey = new Map(data.functions.map((fn) => [keyOf(fn), fn]));

export const hasPackages = data.audit.packages.length > 1;

/** @param {Named} named */
export const labelOf = (named) => (hasPackages && named.package ? `${named.package}::${named.fn}` : named.fn);

/**
 * The rows of the heat map that count a function, outermost first.
 * @param {Fn} fn
 */
export function modulesOf(fn) {
  const path = hasPackages ? [fn.package, ...fn.module] : fn.module;
  return path.length > 0 ? path : ["(root)"];
}

/**
 * @param {string | null | undefined} loc
 * @returns {{file: string, line: string}} with no line where none is known
 */
export function parsePlace(loc) {
  const [, file = "", line = ""] = /^(.*?)(?::(\d+))?(?::\d+)?$/s.exec(loc ?? "") ?? [];
  return { file, line };
}

/**
 * The line of source at a place, if the page holds it.
 * @param {string | null | undefined} loc
 * @returns {string | undefined}
 */
export function quoteAt(loc) {
  const { file, line } = parsePlace(loc);
  return Object.hasOwn(data.quotes, file) ? data.quotes[file][line] : undefined;
}
