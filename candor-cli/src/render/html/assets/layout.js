// A layered layout for a tree of boxes, from left to right.
//
// Chains are deep and names are long, so a run of boxes with no branch in it is stacked in one
// layer. If the picture is still too wide, layers are tucked beneath the ones before them.

/**
 * @typedef {object} Box
 * @property {Box[]} children
 * @property {number} width
 * @property {number} x
 * @property {number} y
 */

export const BOX_HEIGHT = 46;
const LAYER_GAP = 44;
const TUCKED_INDENT = 44;
const ROW_GAP = 10;
const STACK_GAP = 20;
/** How far from a box's edge its arrows run. */
const LANE = 18;
const BEND = 8;

/**
 * The box that is stacked beneath this one, if any. Leaves always start a layer.
 * @param {Box} box
 */
const stackedOn = (box) => (box.children.length === 1 && box.children[0].children.length > 0 ? box.children[0] : null);

/**
 * Sets every box's position, and evens out the widths within each layer.
 * @param {Box} root
 * @param {number} room the width to keep to, if that can be done
 * @returns {{width: number, height: number}} the size of the picture
 */
export function layOut(root, room) {
  for (let tucked = 0; ; tucked++) {
    const { width, height, layers } = layOutWith(root, tucked);
    if (width <= room || tucked >= layers) return { width, height };
  }
}

/**
 * @param {Box} root
 * @param {number} tucked how many layers have their branches beneath them, and not beside
 */
function layOutWith(root, tucked) {
  /** @type {{boxes: Box[], layer: number}[]} */
  const stacks = [];
  /** @type {number[]} */
  const widths = [];
  /**
   * @param {Box} first
   * @param {number} layer
   * @param {number} top
   * @returns {number} the bottom of all that hangs from `first`
   */
  const arrange = (first, layer, top) => {
    const boxes = [];
    for (let box = /** @type {Box | null} */ (first); box; box = stackedOn(box)) {
      box.y = top + boxes.length * (BOX_HEIGHT + STACK_GAP);
      boxes.push(box);
      if (box.children.length > 0) widths[layer] = Math.max(widths[layer] ?? 0, box.width);
    }
    stacks.push({ boxes, layer });
    const [last, row] = [boxes[boxes.length - 1], BOX_HEIGHT + ROW_GAP];
    // Branches rise beside the stack where they can, and at least one stays level with its foot.
    let next = layer < tucked ? last.y + row : Math.max(top, last.y - (last.children.length - 1) * row);
    for (const child of last.children) next = arrange(child, layer + 1, next) + ROW_GAP;
    return Math.max(next - ROW_GAP, last.y + BOX_HEIGHT);
  };
  const height = arrange(root, 0, 0);
  const lefts = [0];
  for (const [layer, width] of widths.entries()) {
    lefts.push(lefts[layer] + (layer < tucked ? TUCKED_INDENT : width + LAYER_GAP));
  }
  let width = 0;
  for (const { boxes, layer } of stacks) {
    for (const box of boxes) {
      box.x = lefts[layer];
      if (box.children.length > 0) box.width = widths[layer];
      width = Math.max(width, box.x + box.width);
    }
  }
  return { width, height, layers: widths.length };
}

/**
 * The SVG path of the arrow between two boxes that have been laid out.
 * @param {Box} from
 * @param {Box} to
 */
export function arrowPath(from, to) {
  const foot = `M${from.x + LANE} ${from.y + BOX_HEIGHT}`;
  if (to.x === from.x) return `${foot}V${to.y - 1}m-3.5-5l3.5 5l3.5-5`;
  const [right, y1, y2] = [from.x + from.width, from.y + BOX_HEIGHT / 2, to.y + BOX_HEIGHT / 2];
  const bend = Math.sign(y2 - y1) * Math.min(BEND, Math.abs(y2 - y1) / 2);
  const start = to.x < right ? foot : `M${right} ${y1}h${LANE - BEND}q${BEND} 0 ${BEND} ${bend}`;
  return `${start}V${y2 - bend}q0 ${bend} ${BEND} ${bend}H${to.x - 1}m-5-3.5l5 3.5l-5 3.5`;
}
