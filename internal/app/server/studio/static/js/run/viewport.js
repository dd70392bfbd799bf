// A picture that can be zoomed and dragged. It fits its pane until it is zoomed.
import { fill, h } from "../lib/dom.js";
import { button } from "../lib/widgets.js";

const margin = 40;
const smallestFit = 0.55; // any smaller, and names cannot be read
const clamp = (/** @type {number} */ n, /** @type {number} */ low, /** @type {number} */ high) => Math.min(high, Math.max(low, n));

export function viewport() {
  const element = h("div", { class: "viewport", tabindex: 0, role: "group", "aria-label": "Graph of the flow", onkeydown, onpointermove });
  /** @type {SVGSVGElement | undefined} */
  let picture;
  /** @type {Element | undefined} */
  let wanted;
  let scale = 1;
  /** @type {number | null} The least scale to fit it at, or null once the user has chosen one. */
  let least = smallestFit;

  function resize() {
    if (!picture || element.offsetWidth === 0) return;
    const { width, height } = picture.viewBox.baseVal;
    if (least !== null) scale = clamp(Math.min((element.offsetWidth - margin) / width, (element.offsetHeight - margin) / height), least, 1.1);
    Object.assign(picture.style, { width: `${width * scale}px`, height: `${height * scale}px` });
  }

  /** @param {number} factor */
  function zoom(factor) {
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = element;
    const before = scale;
    [least, scale] = [null, clamp(scale * factor, 0.1, 3)];
    resize();
    const middle = (/** @type {number} */ offset, /** @type {number} */ size) => ((offset + size / 2) * scale) / before - size / 2;
    element.scrollTo(middle(scrollLeft, clientWidth), middle(scrollTop, clientHeight));
  }

  function fit() {
    least = 0.1;
    resize();
  }

  /** @param {KeyboardEvent} event */
  function onkeydown({ key, ctrlKey, metaKey }) {
    if (ctrlKey || metaKey) return;
    if (key === "+" || key === "=") zoom(1.25);
    if (key === "-") zoom(0.8);
    if (key === "0") fit();
  }

  /** @param {PointerEvent} event */
  function onpointermove(event) {
    if (event.buttons === 1 && event.pointerType === "mouse") element.scrollBy(-event.movementX, -event.movementY);
  }

  element.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // a pinch on a touchpad also sets ctrlKey
    event.preventDefault();
    zoom(Math.exp(-clamp(event.deltaY, -25, 25) / 120));
  }, { passive: false });
  new ResizeObserver(() => {
    resize();
    if (least !== null) reveal(wanted);
  }).observe(element);

  /** @param {Element | undefined} part is kept in view as the pane changes size */
  function reveal(part) {
    wanted = part;
    if (!part?.isConnected) return;
    const [box, frame] = [part.getBoundingClientRect(), element.getBoundingClientRect()];
    if (box.left >= frame.left && box.right <= frame.right && box.top >= frame.top && box.bottom <= frame.bottom) return;
    element.scrollBy((box.left + box.right - frame.left - frame.right) / 2, (box.top + box.bottom - frame.top - frame.bottom) / 2);
  }

  return {
    element,
    controls: h("div", { class: "zoom" },
      button("Zoom out", () => zoom(0.8), { icon: "minus", kind: "bare" }),
      button("Fit the graph", fit, { icon: "fit", kind: "bare" }),
      button("Zoom in", () => zoom(1.25), { icon: "plus", kind: "bare" })),
    /** @param {SVGSVGElement} next */
    show(next) {
      fill(element, (picture = next));
      resize();
      element.scrollTo((element.scrollWidth - element.clientWidth) / 2, 0);
    },
    reveal,
  };
}
