/** @import { Child } from "./dom.js" */
import { composing, h } from "./dom.js";
import { reason } from "./format.js";
import { button } from "./widgets.js";

/** @typedef {{label: string, kind?: string, run: () => unknown}} Action */

/**
 * Shows a modal form. It closes once an action succeeds; a failure is shown in
 * it, and what was typed stays. Enter, or Ctrl+Enter in long text, takes the first action.
 * @param {string} title
 * @param {Child[]} content
 * @param {...Action} actions
 * @returns {Promise<void>} settles when it has closed
 */
export function dialog(title, content, ...actions) {
  const problem = h("p", { class: "problem", role: "alert" });
  const buttons = actions.map(({ label, kind }, i) => h("button", { value: i, class: kind ?? (i === 0 && "primary") }, label));
  const form = h("form", { onsubmit, onkeydown },
    h("h2", {}, title),
    h("div", { class: "fields" }, content),
    problem,
    h("div", { class: "actions" }, buttons, button(actions.length > 0 ? "Cancel" : "Close", () => element.close())));
  /** @type {HTMLDialogElement} */
  const element = h("dialog", { "aria-label": title }, form);

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.key === "Enter" && actions.length > 0 && (event.ctrlKey || event.metaKey) && !composing(event)) form.requestSubmit(buttons[0]);
  }

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      await actions[buttons.findIndex((b) => b === event.submitter)].run();
      element.close();
    } catch (error) {
      problem.textContent = reason(error);
    }
    form.ariaBusy = null;
  }

  document.body.append(element);
  element.showModal();
  if (actions[0]?.kind === "danger") form.querySelector(/** @type {"button"} */ ("[type=button]"))?.focus();
  return new Promise((resolve) => element.addEventListener("close", () => resolve(element.remove())));
}

/**
 * Asks before something that cannot be undone.
 * @param {string} title
 * @param {string} consequence
 * @param {string} label
 * @param {() => unknown} run
 */
export const confirmLoss = (title, consequence, label, run) => dialog(title, [h("p", {}, consequence)], { label, kind: "danger", run });
