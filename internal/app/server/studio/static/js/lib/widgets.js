/** @import { Status } from "../../../types" */
/** @import { Child } from "./dom.js" */
/** @import { IconName } from "./icons.js" */
import { fill, h } from "./dom.js";
import { reason } from "./format.js";
import { icon } from "./icons.js";

/**
 * A button that ignores clicks while its action is under way, and reports a failure.
 * @param {string} label
 * @param {() => unknown} action
 * @param {{icon?: IconName, kind?: string}} [look] the kind "bare" shows only the icon
 */
export function button(label, action, { icon: name, kind = "" } = {}) {
  const bare = kind.includes("bare");
  let busy = false;
  const onclick = async () => {
    if (busy) return;
    busy = true;
    await attempt(action);
    busy = false;
  };
  const naming = bare ? { title: label, "aria-label": label } : {};
  return h("button", { type: "button", class: kind, onclick, ...naming }, name && icon(name), !bare && label);
}

/** @param {() => unknown} action */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    toast(reason(error), "bad");
  }
}

/**
 * @param {string} text
 * @param {"good" | "bad"} [tone]
 */
export function toast(text, tone = "good") {
  const element = h("div", { class: `toast ${tone}` }, h("span", {}, text));
  element.append(button("Dismiss", () => element.remove(), { icon: "close", kind: "bare" }));
  document.getElementById("toasts")?.replaceChildren(element);
  if (tone === "good") setTimeout(() => element.remove(), 4000);
}

/**
 * @param {string} title
 * @param {...Child} children
 */
export const empty = (title, ...children) => h("div", { class: "empty" }, h("h2", {}, title), children);

export const loading = () => h("div", { class: "empty loading", role: "status" }, "Loading…");

/**
 * @param {unknown} error
 * @param {() => unknown} retry
 */
export const failure = (error, retry) =>
  empty("This could not be loaded", h("p", { role: "alert" }, reason(error)), button("Try again", retry));

/**
 * A box that searches as one types, but not for an input method's unfinished text.
 * @param {string} label
 * @param {string | undefined} value
 * @param {() => unknown} search
 */
export function searchBox(label, value, search) {
  let timer = 0;
  /** @param {InputEvent} event */
  const soon = (event) => {
    clearTimeout(timer);
    if (!event.isComposing) timer = window.setTimeout(() => box.isConnected && search(), 200);
  };
  /** @type {HTMLInputElement} */
  const box = h("input", { type: "search", value, placeholder: label, "aria-label": label, oninput: soon, oncompositionend: soon });
  return box;
}

/** The studio's words for the statuses of a run. */
export const statuses = { done: "done", running: "running", waiting: "waiting", paused: "paused", failed: "failed", cancelled: "stopped", unfinished: "cut short" };

/** @param {Status | "unknown"} status */
export const badge = (status) => h("span", { class: `badge ${status}` }, status === "unknown" ? status : statuses[status]);

/**
 * A disclosure whose content is built when it is first opened.
 * @param {Child[]} summary
 * @param {() => Child | Child[]} build
 * @param {string} [kind]
 */
export function disclosure(summary, build, kind) {
  const body = h("div");
  const details = h("details", { class: kind }, h("summary", {}, summary), body);
  details.addEventListener("toggle", () => fill(body, build()), { once: true });
  return details;
}

/**
 * Returns a function that fills a container with what build makes, or with its
 * failure. Of two calls that overlap, the later one wins.
 * @param {HTMLElement} container
 * @param {() => Promise<Child | Child[]>} build
 */
export function loader(container, build) {
  let latest = 0;
  fill(container, loading());
  return async function load() {
    const turn = ++latest;
    container.ariaBusy = "true";
    const content = await build().catch((error) => failure(error, load));
    if (turn === latest) fill(container, content).ariaBusy = null;
  };
}
