// Forms made from a JSON Schema.
/** @import { Schema } from "../../../types" */
import { control, isFile, kindOf, nullable } from "./controls.js";
import { h } from "./dom.js";
import { reason } from "./format.js";
import { same } from "./json.js";
import { button } from "./widgets.js";

/** @typedef {{element: HTMLElement, read: () => any, changed: () => boolean}} Field */
/** @typedef {Field & {name: string, shape: unknown}} NamedField */

const mostRows = 50;
const recordTypes = ["messages", "documents", "memories"]; // their schemas leave keys out
let fieldsMade = 0;

/**
 * Returns a field for each property. changes gives those that differ from values, and
 * those that are required. A required one that has no value starts blank.
 * @param {Schema} schema
 * @param {Record<string, unknown>} values
 * @param {NamedField[]} [edited] of an earlier form, which stay as typed unless their type has changed
 */
export function form(schema, values, edited = []) {
  const fields = Object.entries(schema.properties ?? {}).map(([name, property]) => {
    const required = Boolean(schema.required?.includes(name));
    const start = Object.hasOwn(values, name) ? values[name] : required ? undefined : startOf(property);
    const shape = [property.title, property.type, property.enum, Object.keys(property.properties ?? {})];
    const kept = edited.find((f) => f.name === name && same(f.shape, shape));
    return { ...(kept ?? field(name, property, start, required)), name, shape, required, start };
  });
  const read = (/** @type {typeof fields} */ some) => Object.fromEntries(some.map((f) => [f.name, f.read()]));
  return {
    elements: fields.map((f) => f.element),
    changes: () => read(fields.filter((f) => f.required || !same(f.read(), f.start))),
    values: () => read(fields),
    changed: () => fields.some((f) => f.changed()),
    edited: () => fields.filter((f) => f.changed()),
  };
}

/**
 * @param {string} name
 * @param {Schema} schema
 * @param {any} value
 * @param {boolean} [required]
 * @returns {Field}
 */
export function field(name, schema, value, required = false) {
  const id = `field-${++fieldsMade}`;
  const caption = [h("span", { class: "name" }, name), h("span", { class: "type" }, schema.title ?? typeName(schema), required && ", required")];
  const help = schema.description && h("p", { class: "hint", id: `${id}-help` }, schema.description);
  const { element, ...access } = editor(name, schema, value, required);
  if (help) element.setAttribute("aria-describedby", help.id);
  if (element instanceof HTMLFieldSetElement) {
    element.prepend(h("legend", {}, caption), help || "");
    return { element, ...access };
  }
  element.id = id;
  return { element: h("div", { class: "field" }, h("label", { for: id }, caption), element, help), ...access };
}

/**
 * A field without its caption. Until it is changed it reads as the value that it was
 * given, since a text box would change the line ends.
 * @param {string} name
 * @param {Schema} schema
 * @param {any} value
 * @param {boolean} required
 * @returns {Field}
 */
function editor(name, schema, value, required) {
  if (schema.properties && !nullable(schema) && !isFile(schema)) {
    const inner = form({ ...schema, required: required ? schema.required : [] }, value ?? {});
    return { element: h("fieldset", {}, inner.elements), changed: inner.changed, read: () => (required || inner.changed() ? inner.values() : value) };
  }
  if (schema.items?.type && !isFile(schema.items) && !recordTypes.includes(schema.title ?? "") && (value?.length ?? 0) <= mostRows) {
    return rows(name, schema.items, value, required);
  }
  const { input, read } = control(schema, value);
  const shown = () => (input instanceof HTMLInputElement && input.type === "checkbox" ? String(input.checked) : input.value);
  const before = shown();
  const changed = () => shown() !== before;
  Object.assign(input, { name, ariaRequired: required ? "true" : null });
  input.addEventListener("input", () => (input.ariaInvalid = null));
  return {
    element: input,
    changed,
    read() {
      try {
        if (required && shown().trim() === "" && (changed() || value === undefined)) throw new Error("a value is required");
        return changed() ? read() : value;
      } catch (error) {
        throw faultIn(input, name, error);
      }
    },
  };
}

/**
 * @param {HTMLElement} input
 * @param {string} name
 * @param {unknown} cause
 */
function faultIn(input, name, cause) {
  input.ariaInvalid = "true";
  input.closest("details")?.setAttribute("open", "");
  input.focus();
  return new Error(`${name}: ${reason(cause)}`, { cause });
}

/**
 * A list, with a row for each element. A new row that is left blank does not count.
 * @param {string} name
 * @param {Schema} schema of an element
 * @param {unknown[] | null | undefined} value
 * @param {boolean} required
 * @returns {Field}
 */
function rows(name, schema, value, required) {
  /** @type {Field[]} */
  let items = [];
  const more = button("Add", () => add(undefined).querySelector(/** @type {"input"} */ ("[name]"))?.focus(), { icon: "plus", kind: "chip" });
  more.ariaLabel = `Add to ${name}`;
  const element = h("fieldset", { class: "rows" }, more);

  /** @param {unknown} start */
  function add(start) {
    const item = editor(name, schema, start, false);
    item.element.ariaLabel = `Element of ${name}`;
    const remove = () => {
      items = items.filter((other) => other !== item);
      row.remove();
      more.focus();
    };
    /** @type {HTMLElement} */
    const row = h("div", {}, item.element, button(`Remove from ${name}`, remove, { icon: "close", kind: "bare" }));
    items.push(item);
    more.before(row);
    return row;
  }

  for (const start of value?.length ? value : [undefined]) add(start);
  const first = [...items];
  const changed = () => items.some((item) => item.changed()) || (Boolean(value?.length) && first.some((item) => !items.includes(item)));
  function read() {
    const list = changed() ? items.map((item) => item.read()).filter((v) => v !== undefined) : value;
    if (required && !list?.length) throw faultIn(element.querySelector("[name]") ?? more, name, "at least one element is required");
    return list;
  }
  return { element, changed, read };
}

/**
 * Names a type as a flow writes it.
 * @param {Schema} schema
 * @returns {string}
 */
function typeName(schema) {
  const kind = kindOf(schema) ?? "any";
  let name = schema.format ?? { integer: "int", boolean: "bool" }[kind] ?? kind;
  if (schema.items) name = `list<${typeName(schema.items)}>`;
  if (typeof schema.additionalProperties === "object") name = `map<${typeName(schema.additionalProperties)}>`;
  return nullable(schema) ? `${name} or null` : name;
}

/** @param {Schema} schema */
function startOf(schema) {
  if (schema.default !== undefined) return schema.default;
  if (nullable(schema)) return null;
  return schema.enum?.[0] ?? { string: "", integer: 0, number: 0, boolean: false, array: [], object: {} }[kindOf(schema) ?? ""] ?? null;
}
