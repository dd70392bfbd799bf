// The server's flows, and what is wrong with their files.
/** @import { Diagnostic, Field, Flow, FlowFile, Info, Schema, Values } from "../../types" */
import { call } from "./api.js";
import { h } from "./lib/dom.js";
import { count } from "./lib/format.js";
import { stringify } from "./lib/json.js";

export const catalog = {
  /** @type {Info} */
  info: { version: "", trace: false, watch: false },
  /** @type {FlowFile[]} */
  files: [],
  /** @type {Flow[]} */
  flows: [],
};

/** Reports whether anything has changed. */
export async function loadFlows() {
  /** @type {FlowFile[]} */
  const files = await call("GET flows");
  if (stringify(files) === stringify(catalog.files)) return false;
  catalog.files = files;
  catalog.flows = files.filter((file) => file.name !== null);
  return true;
}

/** @param {string | undefined} name */
export const flowNamed = (name) => catalog.flows.find((flow) => flow.name === name);

/**
 * Describes a flow that is not served, as far as the state of one of its threads tells.
 * @param {string} name
 * @param {Values} values
 * @returns {Flow}
 */
export function unservedFlow(name, values) {
  /** @param {any} value */
  function typeOf(value) {
    const [first] = [value].flat();
    if (first?.media_type && first.id) return Array.isArray(value) ? "list<file>" : "file";
    return Array.isArray(value) && ["human", "ai", "system"].includes(first?.type) && first.id ? "messages" : "";
  }
  const fields = Object.entries(values).map(([field, value]) => ({ name: field, type: typeOf(value), description: "", required: false, default: undefined, schema: {} }));
  const talks = fields.filter((f) => f.type === "messages").map((f) => f.name);
  const conversation = talks.includes("messages") ? "messages" : (talks[0] ?? null);
  return { name, fields, conversation, unserved: true, file: "", description: "", loaded_at: "", unready: null, diagnostics: [], per_run: [], reduced: [], agents: [], vars: [] };
}

/**
 * @param {Field[]} fields
 * @returns {Schema}
 */
export const schemaOf = (fields) => ({
  properties: Object.fromEntries(fields.map((f) => [f.name, { ...f.schema, title: f.type, description: f.description, default: f.default }])),
  required: fields.filter((f) => f.required).map((f) => f.name),
});

export function findings() {
  const all = catalog.files.flatMap((file) => file.diagnostics);
  if (all.length === 0) return null;
  const errors = all.filter((d) => d.severity === "error").length;
  const summary = errors
    ? `${count(errors, "error")} in the flows. A flow that worked before is served in its last good version.`
    : `${count(all.length, "warning")} in the flows`;
  return h("details", { class: `findings ${errors ? "bad" : "warn"}`, open: errors > 0 }, h("summary", {}, summary), all.map(finding));
}

/** @param {Diagnostic} d */
function finding(d) {
  const place = [d.file, d.line, d.column].filter(Boolean).join(":");
  return h("div", {}, h("code", {}, place), ` ${d.message} `, h("span", { class: "hint" }, d.code), d.source && h("pre", {}, d.source));
}
