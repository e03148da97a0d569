// Moving the focus with the arrow keys.

/** @type {Record<string, [number, number] | undefined>} */
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** How much worse a pixel off to the side is than a pixel ahead. */
const SIDEWAYS_COST = 30;

/**
 * Makes a container one stop for the tab key, in which arrows go to the nearest `[data-stop]` on screen.
 * @param {HTMLElement} container
 */
export function arrowKeys(container) {
  container.addEventListener("focusin", (event) => {
    const stop = /** @type {HTMLElement} */ (event.target);
    if (stop.matches("[data-stop]")) setEntry(container, stop);
  });
  container.addEventListener("keydown", (event) => {
    const direction = DIRECTIONS[event.key];
    if (!direction || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    nearest(stopsIn(container), /** @type {HTMLElement} */ (event.target), direction)?.focus();
  });
  setEntry(container);
  return container;
}

/**
 * Chooses the stop that the tab key enters at. Call it again when the stops have been replaced.
 * @param {HTMLElement} container
 * @param {Element | null} [entry] the first by default
 */
export function setEntry(container, entry) {
  const stops = stopsIn(container);
  for (const stop of stops) stop.tabIndex = stop === (entry ?? stops[0]) ? 0 : -1;
}

/** @param {HTMLElement} container */
const stopsIn = (container) => /** @type {HTMLElement[]} */ ([...container.querySelectorAll("[data-stop]")]);

/**
 * @param {HTMLElement[]} stops
 * @param {HTMLElement} from
 * @param {[number, number]} direction
 */
function nearest(stops, from, [dx, dy]) {
  const a = from.getBoundingClientRect();
  /** @type {HTMLElement | undefined} */
  let best;
  let least = Infinity;
  for (const stop of stops) {
    const b = stop.getBoundingClientRect();
    const [right, left, below, above] = [b.left - a.right, a.left - b.right, b.top - a.bottom, a.top - b.bottom];
    const ahead = dx > 0 ? right : dx < 0 ? left : dy > 0 ? below : above;
    const aside = Math.max(0, ...(dx === 0 ? [right, left] : [below, above]));
    const cost = ahead + SIDEWAYS_COST * aside;
    if (ahead > -1 && cost < least) [best, least] = [stop, cost];
  }
  return best;
}
