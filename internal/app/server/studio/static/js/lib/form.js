// Forms made from a JSON Schema.
/** @import { Schema } from "../../../types" */
import { h } from "./dom.js";
import { reason } from "./format.js";
import { parse, stringify } from "./json.js";
import { upload } from "./upload.js";

/** @typedef {{input: HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement, read: () => unknown}} Control */
/** @typedef {{element: HTMLElement, read: () => any, changed: () => boolean}} Field */

let fieldsMade = 0;

/**
 * Returns a field for each property. changes gives those that were edited, and
 * those that are required.
 * @param {Schema} schema
 * @param {Record<string, unknown>} values
 */
export function form(schema, values) {
  const fields = Object.entries(schema.properties ?? {}).map(([name, property]) => {
    const required = schema.required?.includes(name);
    return { name, required, ...field(name, property, Object.hasOwn(values, name) ? values[name] : startOf(property), required) };
  });
  const read = (/** @type {typeof fields} */ some) => Object.fromEntries(some.map((f) => [f.name, f.read()]));
  return {
    elements: fields.map((f) => f.element),
    changes: () => read(fields.filter((f) => f.required || f.changed())),
    values: () => read(fields),
    changed: () => fields.some((f) => f.changed()),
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
  if (schema.properties && !nullable(schema) && !isFile(schema)) {
    const inner = form({ ...schema, required: [] }, value ?? {});
    return { element: h("fieldset", {}, h("legend", {}, caption), help, inner.elements), read: inner.values, changed: inner.changed };
  }
  const { input, read } = control(schema, value);
  const shown = () => (input instanceof HTMLInputElement && input.type === "checkbox" ? input.checked : input.value);
  const before = shown();
  const changed = () => shown() !== before;
  Object.assign(input, { id, name, required: required && input.type !== "checkbox" });
  if (help) input.setAttribute("aria-describedby", help.id);
  input.addEventListener("input", () => (input.ariaInvalid = null));
  return {
    element: h("div", { class: "field" }, h("label", { for: id }, caption), input, help),
    changed,
    read() {
      try {
        return changed() ? read() : value; // a text box would change the line ends of an untouched value
      } catch (error) {
        input.ariaInvalid = "true";
        input.focus();
        throw new Error(`${name}: ${reason(error)}`, { cause: error });
      }
    },
  };
}

/** @param {Schema} schema */
const kindOf = (schema) => [schema.type].flat()[0];

/** @param {Schema | undefined} schema */
const isFile = (schema) => schema?.title === "file";

/** @param {Schema} schema */
const nullable = (schema) => Array.isArray(schema.type);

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

/**
 * @param {Schema} schema
 * @param {any} value
 * @returns {Control}
 */
function control(schema, value) {
  const kind = kindOf(schema);
  if (isFile(schema) || isFile(schema.items)) return filePicker(kind === "array");
  if (schema.enum) return choice(schema.enum, value);
  if (kind === "boolean") return nullable(schema) ? choice([true, false, null], value) : checkbox(value);
  const placeholder = nullable(schema) && "null";
  const numeric = kind === "integer" || kind === "number";
  const input = numeric ? h("input", { placeholder, autocomplete: "off" }) : h("textarea", { placeholder, rows: 1, dir: "auto" });
  if (kind === "string" || numeric) {
    input.value = String(value ?? "");
  } else {
    Object.assign(input, { value: stringify(value, 2), className: "code", spellcheck: false });
  }
  const convert = { string: String, integer: toInteger, number: toNumber }[kind ?? ""] ?? parse;
  return { input, read: () => (placeholder && input.value === "" ? null : convert(input.value)) };
}

/**
 * @param {unknown[]} options
 * @param {unknown} value
 * @returns {Control}
 */
function choice(options, value) {
  const input = h("select", {}, options.map((option) => h("option", { selected: option === value }, String(option))));
  return { input, read: () => options[input.selectedIndex] };
}

/**
 * @param {boolean} multiple
 * @returns {Control}
 */
function filePicker(multiple) {
  /** @type {unknown[] | Error} */
  let chosen = [];
  const input = h("input", { type: "file", multiple, onchange });
  async function onchange() {
    chosen = new Error("the file is still being read; try again");
    chosen = await Promise.all([...(input.files ?? [])].map(upload)).catch((error) => error);
  }
  const read = () => {
    if (chosen instanceof Error) throw chosen;
    return multiple ? chosen : chosen[0];
  };
  return { input, read };
}

/**
 * @param {boolean} checked
 * @returns {Control}
 */
function checkbox(checked) {
  const input = h("input", { type: "checkbox", checked });
  return { input, read: () => input.checked };
}

/** @param {string} text may have an input method's full-width digits */
function toInteger(text) {
  const digits = text.normalize("NFKC").trim();
  if (!/^[+-]?\d+$/.test(digits)) throw new Error("expected a whole number");
  const n = BigInt(digits);
  if (BigInt.asIntN(64, n) !== n) throw new Error("this does not fit in 64 bits");
  return n;
}

/** @param {string} text */
function toNumber(text) {
  const n = Number(text.normalize("NFKC").replace("。", "."));
  if (text.trim() === "" || !Number.isFinite(n)) throw new Error("expected a number");
  return n;
}
