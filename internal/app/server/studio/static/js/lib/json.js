// State holds 64-bit integers, which a JavaScript number would round. Those
// travel as BigInt, and are written back digit for digit.

/**
 * @param {string} text
 * @returns {any}
 */
export function parse(text) {
  return JSON.parse(text, (/** @type {string} */ _, /** @type {unknown} */ value, /** @type {{source?: string}} */ { source = "" } = {}) => {
    if (typeof value !== "number" || Number.isSafeInteger(value)) return value;
    if (/^-?\d+$/.test(source)) return BigInt(source);
    if (!Number.isFinite(value)) throw new SyntaxError(`${source} is too large`);
    return value;
  });
}

/**
 * @param {unknown} value
 * @param {number} [indent]
 */
export const stringify = (value, indent) =>
  JSON.stringify(value, (_, v) => (typeof v === "bigint" ? (JSON.rawJSON?.(String(v)) ?? Number(v)) : v), indent);

/**
 * Returns text as it is, and any other value as indented JSON.
 * @param {unknown} value
 */
export const readable = (value) => (typeof value === "string" ? value : stringify(value, 2));

/**
 * @param {unknown} a
 * @param {unknown} b
 */
export const same = (a, b) => stringify(a) === stringify(b);
