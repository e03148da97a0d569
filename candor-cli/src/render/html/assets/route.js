// What is on show lives in the address, so that it can be linked to and the back button works.

/**
 * @typedef {object} Route
 * @property {string} [view]
 * @property {string} [fn] a function's key
 * @property {string} [module] a row of the heat map, with `::` between its parts
 * @property {string} [effect]
 * @property {string} [q] a search
 */

/** @returns {Route} */
export const currentRoute = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @param {Route} route */
export function linkTo(route) {
  const entries = Object.entries(route).filter(([, value]) => value);
  return `#${new URLSearchParams(entries)}`;
}
