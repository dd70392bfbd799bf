// State values, each shown as suits its type.
/** @import { Values } from "../../../types" */
/** @import { Session } from "./session.js" */
import { h } from "../lib/dom.js";
import { count, language } from "../lib/format.js";
import { readable, stringify } from "../lib/json.js";
import { disclosure } from "../lib/widgets.js";
import { filesView } from "./files.js";

const shownAtOnce = 6;
const longestInline = 26;

/**
 * @param {Session} session
 * @param {Values} values
 */
export function valuesView({ id, flow }, values) {
  const view = (/** @type {any} */ value, /** @type {string} */ type) => {
    if (type !== "file" && type !== "list<file>") return valueView(value, type);
    const files = [value].flat().filter((file) => file?.name || file?.id);
    return files.length > 0 && files[0].id ? filesView(id, files) : valueView(files.map((file) => file.name).join(", ")); // an upload has no id yet
  };
  return h("dl", { class: "values" }, flow.fields.filter((f) => f.name in values).map((f) =>
    h("div", {}, h("dt", { title: f.description }, h("span", { class: "name" }, f.name), h("span", { class: "type" }, f.type)), h("dd", {}, view(values[f.name], f.type)))));
}

/** @type {Record<string, (record: Values) => [label: string, text: string]>} */
const records = {
  messages: (m) => [
    { human: "user", ai: "assistant" }[String(m.type)] ?? m.type ?? m.role,
    [m.content, ...(m.files ?? []).map((/** @type {Values} */ file) => `[${file.name}]`), ...(m.tool_calls ?? []).map((/** @type {Values} */ call) => `${call.name} ${stringify(call.args)}`)].filter(Boolean).join("\n"),
  ],
  documents: (d) => [`${d.source} · ${Number(d.score).toFixed(2)}`, d.text],
  memories: (m) => [m.key, m.text || stringify(m.value)],
};

/**
 * @param {any} value
 * @param {string} [type] as the flow names it
 * @returns {HTMLElement}
 */
export function valueView(value, type = "") {
  if (value === "" || (Array.isArray(value) && value.length === 0)) return h("span", { class: "none" }, "empty");
  // A thread may be older than the flow's present types.
  if (type in records && Array.isArray(value) && value.every((v) => v && typeof v === "object")) {
    const view = (/** @type {Values} */ record) => labelled(...records[type](record));
    const older = value.slice(0, -shownAtOnce);
    return h("div", { class: "records" },
      older.length > 0 && disclosure([count(older.length, "earlier element")], () => older.map(view)),
      value.slice(-shownAtOnce).map(view));
  }
  if (typeof value === "string") return h("p", { class: "plain long", dir: "auto", lang: language(value) }, value);
  const brief = stringify(value);
  return brief.length > longestInline ? h("pre", { class: "long" }, readable(value)) : h("code", { class: "scalar" }, brief);
}

/**
 * @param {string} label
 * @param {string} text
 */
const labelled = (label, text) =>
  h("div", { class: "record" }, h("span", { class: "label" }, label), h("p", { class: "plain long", dir: "auto", lang: language(text) }, text));
