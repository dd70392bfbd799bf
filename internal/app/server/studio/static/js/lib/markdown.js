// The Markdown that models write, as DOM nodes. HTML in it is only text.
import { h } from "./dom.js";
import { inline } from "./inline.js";

/** @typedef {(lines: string[], at: number, depth: number) => [Node, number] | null} Reader a block and the line after it */

const maxDepth = 8;
const fence = /^( {0,3})(`{3,}(?!.*`)|~{3,})/;
const title = /^(#{1,6}) (.*)/;
const ruler = /^ {0,3}([-*_])(?: ?\1){2,200} *$/;
const quoted = /^ {0,3}> ?/;
const wrapped = /\n(?=\p{Ll})(?<=.{60}\n)/gu; // a long line that goes on in the next; other line ends are kept
const bullet = /^ {0,3}(?:[-*+]|(\d{1,9})[.)]) +/;

/** @param {string} text */
export const markdown = (text) => h("div", { class: "prose", dir: "auto" }, blocks(text.split(/\r?\n/), 0));

/**
 * @param {string[]} lines
 * @param {number} depth
 * @returns {Node[]}
 */
function blocks(lines, depth) {
  const nodes = [];
  for (let at = skip(lines, 0, blank); at < lines.length; at = skip(lines, at, blank)) {
    let block = null;
    if (depth < maxDepth) for (const read of [code, heading, rule, quote, list, table]) block ??= read(lines, at, depth);
    block ??= paragraph(lines, at);
    nodes.push(block[0]);
    at = block[1];
  }
  return nodes;
}

/** @param {string} line */
const blank = (line) => line.trim() === "";

/** @param {string} line */
const indentOf = (line) => line.length - line.trimStart().length;

/**
 * @param {string[]} lines
 * @param {number} at
 * @param {(line: string, at: number) => boolean} belongs
 */
function skip(lines, at, belongs) {
  while (at < lines.length && belongs(lines[at], at)) at++;
  return at;
}

/** @type {Reader} */
function code(lines, at) {
  const [, indent, marks] = fence.exec(lines[at]) ?? [];
  if (!marks) return null;
  const end = skip(lines, at + 1, (line) => !line.trimStart().startsWith(marks));
  const text = lines.slice(at + 1, end).map((line) => line.slice(Math.min(indent.length, indentOf(line))));
  return [h("pre", {}, h("code", {}, text.join("\n"))), end + 1];
}

/** @type {Reader} */
function heading(lines, at) {
  const match = title.exec(lines[at]);
  return match && [h(match[1].length < 3 ? "h3" : "h4", {}, inline(match[2])), at + 1];
}

/** @type {Reader} */
const rule = (lines, at) => (ruler.test(lines[at]) ? [h("hr"), at + 1] : null);

/** @type {Reader} */
function quote(lines, at, depth) {
  const end = skip(lines, at, (line) => quoted.test(line));
  const inner = lines.slice(at, end).map((line) => line.replace(quoted, ""));
  return end > at ? [h("blockquote", {}, blocks(inner, depth + 1)), end] : null;
}

/** @type {Reader} */
function list(lines, at, depth) {
  const first = bullet.exec(lines[at]);
  if (!first) return null;
  const element = first[1] ? h("ol", { start: first[1] }) : h("ul");
  for (let marker; (marker = bullet.exec(lines[at] ?? "")) && !marker[1] === !first[1]; ) {
    const width = marker[0].length;
    const end = skip(lines, at + 1, (line) => blank(line) || indentOf(line) >= indentOf(first[0]) + 2);
    const rest = lines.slice(at + 1, end).map((line) => line.slice(Math.min(width, indentOf(line))));
    element.append(h("li", {}, blocks([lines[at].slice(width), ...rest], depth + 1)));
    at = end;
  }
  return [element, at];
}

/** @param {string} line */
const cells = (line) => line.trim().replace(/^\||\|$/g, "").split(/(?<!\\)\|/).map((cell) => cell.trim());

/**
 * @param {string[]} lines
 * @param {number} at
 */
const startsTable = (lines, at) =>
  lines[at].includes("|") && lines[at + 1]?.includes("|") && cells(lines[at + 1]).every((cell) => /^:?-+:?$/.test(cell));

/** @type {Reader} */
function table(lines, at) {
  if (!startsTable(lines, at)) return null;
  const end = skip(lines, at + 2, (line) => line.includes("|"));
  const row = (/** @type {string} */ line, /** @type {"th" | "td"} */ tag) => h("tr", {}, cells(line).map((cell) => h(tag, {}, inline(cell))));
  const body = h("tbody", {}, lines.slice(at + 2, end).map((line) => row(line, "td")));
  return [h("table", {}, h("thead", {}, row(lines[at], "th")), body), end];
}

/**
 * @param {string[]} lines
 * @param {number} at
 * @returns {[Node, number]}
 */
function paragraph(lines, at) {
  const openers = [fence, title, ruler, quoted, bullet];
  const end = skip(lines, at + 1, (line, i) => !blank(line) && !startsTable(lines, i) && !openers.some((opener) => opener.test(line)));
  return [h("p", {}, inline(lines.slice(at, end).join("\n").replace(wrapped, " "))), end];
}
