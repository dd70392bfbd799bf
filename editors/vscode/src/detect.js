import { templateStart } from "./names.js";

const template = new RegExp(templateStart);
const flowKeys = ["use", "vars", "types", "models", "knowledge", "tools", "state", "nodes", "edges"];

/**
 * Guesses whether a document is worth starting the server for. The server then decides for itself.
 * @param {string} path
 * @param {string} language
 * @param {string} text
 */
export function mayBelongToFlow(path, language, text) {
  if (language !== "yaml") return template.test(text);
  const keys = new Set(Array.from(text.matchAll(/(?:^|[{,] *)["']?(\w+)["']? *:/gm), (match) => match[1]));
  if (/\.test\.ya?ml$/i.test(path) && keys.has("tests")) return true;
  if (/\.eval\.ya?ml$/i.test(path) && (keys.has("cases") || keys.has("scores"))) return true;
  if (keys.has("nodes") && keys.has("edges")) return true;
  // A new flow begins with its version alone.
  return /^version: *1\b(?!\.)/m.test(text) && (keys.size === 1 || flowKeys.some((key) => keys.has(key)));
}
