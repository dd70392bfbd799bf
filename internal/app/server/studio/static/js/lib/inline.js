// The spans of Markdown. Every pattern is bounded, so no text can stall the page.
import { h } from "./dom.js";

/** @type {[RegExp, (match: string[]) => Node | string][]} */
const rules = [
  [/\\([!-/:-@[-`{-~])/y, ([, character]) => character],
  [/(`{1,3})(?!`)(.{1,1000}?)(?<!`)\1(?!`)/y, ([, , code]) => h("code", {}, code)],
  [/!?\[([^[\]\n]{0,500})\]\(((?:[^\s()]|\([^\s()]{0,200}\)){1,2000})(?: "[^"\n]{0,200}")?\)/y, ([all, text, url]) => link(url, text || url) ?? all],
  [/<((?:https?|mailto):[^\s<>]{1,2000})>/y, ([all, url]) => link(url, url) ?? all],
  [/https?:\/\/[!#-&+-;=?-Z_a-z~]{0,2000}[\w/#=]/y, ([url]) => link(url, url) ?? url],
  [/\*\*\*(?!\s)(.{1,1000}?)(?<!\s)\*\*\*/y, ([, text]) => h("strong", {}, h("em", {}, inline(text)))],
  [/\*\*(?!\s)(.{1,1000}?)(?<!\s)\*\*(?!\*)/y, ([, text]) => h("strong", {}, inline(text))],
  [/(?<!\w)\*(?![\s*])([^*\n]{1,1000})(?<!\s)\*/y, ([, text]) => h("em", {}, inline(text))],
  [/(?<![\p{L}\p{N}_])_(?!\s)([^_\n]{1,1000})(?<!\s)_(?![\p{L}\p{N}_])/uy, ([, text]) => h("em", {}, inline(text))],
  [/~~(?!\s)([^~\n]{1,1000})~~/y, ([, text]) => h("del", {}, inline(text))],
];

/**
 * @param {string} text
 * @returns {(Node | string)[]}
 */
export function inline(text) {
  const parts = [];
  const opener = /[\\`![<*_~]|http/g;
  let done = 0;
  for (let found; (found = opener.exec(text)); ) {
    for (const [pattern, build] of rules) {
      pattern.lastIndex = found.index;
      const match = pattern.exec(text);
      if (!match) continue;
      parts.push(text.slice(done, found.index), build(match));
      done = opener.lastIndex = found.index + match[0].length;
      break;
    }
  }
  return [...parts, text.slice(done)];
}

/**
 * Returns a link, unless its scheme could run code. An image is only ever a
 * link: loading it would send its address, which a model chose, to a stranger.
 * @param {string} address
 * @param {string} text
 */
function link(address, text) {
  const url = URL.parse(address);
  if (!url || !["http:", "https:", "mailto:"].includes(url.protocol)) return null;
  return h("a", { href: url.href, title: url.href, target: "_blank", rel: "noopener noreferrer" }, text);
}
