// Draws checkpoints as a tree, beside their list. Each branch has a lane, and the first is the head's.
import { h } from "../lib/dom.js";

/**
 * @typedef {object} Place
 * @property {number} lane
 * @property {boolean} tip whether nothing follows it
 * @property {number[]} passing the lanes of other branches
 * @property {number[]} arriving the lanes of branches that begin here
 * @property {number} toParent the lane that leads on, or -1
 */

/**
 * @param {{id: string, parent: string | null, current: boolean}[]} rows the newest first
 * @returns {Place[]}
 */
export function layOut(rows) {
  /** @type {(string | null)[]} the row that each lane leads down to */
  const awaited = [null];
  const lanesWhere = (/** @type {(id: string | null) => boolean} */ holds) => awaited.flatMap((id, lane) => (holds(id) ? [lane] : []));
  return rows.map(({ id, parent, current }) => {
    const above = lanesWhere((other) => other === id);
    const lane = current ? 0 : (above[0] ?? lanesWhere((other) => other === null).find((free) => free > 0) ?? awaited.length);
    for (const ended of [lane, ...above]) awaited[ended] = null;
    const passing = lanesWhere((other) => other !== null);
    // Siblings share the lane to their parent, so that many tries of one step stay narrow.
    const toParent = !parent ? -1 : !current && awaited.includes(parent) ? awaited.indexOf(parent) : lane;
    if (parent) awaited[toParent] = parent;
    return { lane, tip: !above.includes(lane), passing, arriving: above.filter((other) => other !== lane), toParent };
  });
}

/** @param {Place} place */
export function branchLines({ lane, tip, passing, arriving, toParent }) {
  /**
   * @param {string} shape
   * @param {number} from
   * @param {number} [to]
   */
  function piece(shape, from, to = from) {
    const element = h("i", { class: shape, "data-hue": Math.max(from, to) && 1 + ((Math.max(from, to) - 1) % 4) });
    element.style.setProperty("--from", String(Math.min(from, to)));
    element.style.setProperty("--span", String(Math.abs(to - from)));
    return element;
  }
  return h("div", { class: "lanes", "aria-hidden": "true" },
    arriving.map((other) => piece("arriving", lane, other)),
    !tip && piece("above", lane),
    toParent >= 0 && piece(toParent > lane ? "below right" : "below", lane, toParent),
    passing.map((other) => piece("passing", other)),
    piece("dot", lane));
}
