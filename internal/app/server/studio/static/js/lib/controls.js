// The input for one value of a JSON Schema. With the value undefined, it starts blank.
/** @import { Schema } from "../../../types" */
import { h } from "./dom.js";
import { parse, stringify } from "./json.js";
import { upload } from "./upload.js";

/** @typedef {{input: HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement, read: () => unknown}} Control */

/** @param {Schema} schema */
export const kindOf = (schema) => [schema.type].flat()[0];

/** @param {Schema | undefined} schema */
export const isFile = (schema) => schema?.title === "file";

/** @param {Schema} schema */
export const nullable = (schema) => Array.isArray(schema.type);

/**
 * @param {Schema} schema
 * @param {any} value
 * @returns {Control}
 */
export function control(schema, value) {
  const kind = kindOf(schema);
  if (isFile(schema) || isFile(schema.items)) return filePicker(kind === "array");
  if (schema.enum) return choice(schema.enum, value);
  if (kind === "boolean" && nullable(schema)) return choice([true, false, null], value);
  if (kind === "boolean") return value === undefined ? choice([true, false], value) : checkbox(value);
  const placeholder = nullable(schema) && "null";
  const numeric = kind === "integer" || kind === "number";
  const input = numeric ? h("input", { placeholder, autocomplete: "off" }) : h("textarea", { placeholder, rows: 1, dir: "auto" });
  if (kind === "string" || numeric) {
    input.value = String(value ?? "");
  } else {
    Object.assign(input, { value: stringify(value, 2) ?? "", className: "code", spellcheck: false });
  }
  const convert = { string: String, integer: toInteger, number: toNumber }[kind ?? ""] ?? parse;
  return { input, read: () => (placeholder && input.value === "" ? null : convert(input.value)) };
}

/**
 * @param {unknown[]} given
 * @param {unknown} value
 * @returns {Control}
 */
function choice(given, value) {
  const options = given.includes(value) ? given : [value, ...given];
  const input = h("select", {}, options.map((option) => h("option", { selected: option === value }, option === undefined ? "" : String(option))));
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
