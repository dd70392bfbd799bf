/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/**
 * Builds an element. Strings become text nodes, so data is never read as markup.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} [attributes] functions listen to the event named after "on"
 * @param {...(Child | Child[])} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @template {Element} T
 * @param {T} element
 * @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat()) if (child) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

/**
 * Returns a function that shows a list in a container. It builds only the items
 * whose key is new, so the others keep their focus, selection and open details.
 * @param {Element} container
 * @returns {(items: [key: unknown, build: () => Element][]) => void}
 */
export function keyedList(container) {
  /** @type {Map<unknown, Element>} */
  let shown = new Map();
  return (items) => {
    const wanted = new Map(items.map(([key, build]) => [key, shown.get(key) ?? build()]));
    for (const [key, element] of shown) if (!wanted.has(key)) element.remove();
    let next = container.firstElementChild;
    for (const element of wanted.values()) {
      if (element === next) next = next.nextElementSibling;
      else container.insertBefore(element, next);
    }
    shown = wanted;
  };
}

/**
 * Reports whether a key belongs to an input method. Safari ends the composition
 * before the keydown of the Enter that confirms it, which only code 229 gives away.
 * @param {KeyboardEvent} event
 */
export const composing = (event) => event.isComposing || event.keyCode === 229;

/**
 * Puts the cursor where typing belongs, unless that would open a keyboard on the screen.
 * @param {Element} container
 */
export function focusWithin(container) {
  if (matchMedia("(pointer: fine)").matches) container.querySelector(/** @type {"input"} */ ("[data-focus]"))?.focus();
}
