// The values that the user has put in place of a flow's vars.
/** @import { Flow, Values } from "../../../types" */
import { schemaOf } from "../catalog.js";
import { dialog } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { form } from "../lib/form.js";

const reset = Symbol("the flow's own value");

/** @type {Map<string, Values>} by flow, so that they outlast a thread */
const overrides = new Map();

/**
 * A var that was reset is still named, or a rerun would keep the value that its run had.
 * @param {Flow} flow
 * @returns {Values}
 */
export function varsOf(flow) {
  const given = overrides.get(flow.name) ?? {};
  const named = flow.vars.filter((v) => Object.hasOwn(given, v.name) && !(v.required && given[v.name] === reset));
  return Object.fromEntries(named.map((v) => [v.name, given[v.name] === reset ? v.default : given[v.name]]));
}

/** @param {Flow} flow */
export function editVars(flow) {
  const fields = form(schemaOf(flow.vars), varsOf(flow));
  const before = overrides.get(flow.name) ?? {};
  const hint = h("p", { class: "hint" }, "They apply to your runs and reruns of this flow until you reload the page. The flow's file stays as it is.");
  return dialog("Vars", [hint, ...fields.elements],
    { label: "Use", run: () => overrides.set(flow.name, { ...before, ...fields.changes() }) },
    { label: "Reset", run: () => overrides.set(flow.name, Object.fromEntries(Object.keys(before).map((name) => [name, reset]))) });
}
