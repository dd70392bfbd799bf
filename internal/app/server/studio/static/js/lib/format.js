/** @import { Usage } from "../../../types" */
import { h } from "./dom.js";

/**
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/**
 * Says what some calls cost in all, or nothing if that is unknown or zero.
 * @param {Usage[]} usages
 */
export function cost(...usages) {
  const total = usages.reduce((sum, usage) => sum + (usage.cost ?? NaN), 0);
  return total > 0 ? `cost ${total.toLocaleString("en", total < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 })}` : "";
}

/**
 * Gives the tokens and the cost of some calls, or nothing if they had none.
 * @param {Usage[]} usages
 */
export function spending(...usages) {
  const tokens = usages.reduce((sum, usage) => sum + usage.total_tokens, 0);
  return [tokens > 0 && count(tokens, "token"), cost(...usages)].filter(Boolean).join(" · ");
}

/** @param {number} ms */
export function duration(ms) {
  if (ms < 0.1) return "<0.1 ms";
  return ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

/**
 * Shows the time of day for today, and the date too for other days.
 * @param {string} iso
 */
export function moment(iso) {
  const date = new Date(iso);
  const today = date.toDateString() === new Date().toDateString();
  const text = date.toLocaleString(undefined, today ? { timeStyle: "medium" } : { dateStyle: "medium", timeStyle: "short" });
  return h("time", { datetime: iso, title: date.toLocaleString() }, text);
}

/**
 * Shortens a generated id to its end, since those made together start alike.
 * @param {string} id
 */
export const shortID = (id) => (/^[\da-f-]{32,}$/.test(id) ? `…${id.slice(-8)}` : id);

/** @param {unknown} error */
export const reason = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Guesses whether text is Chinese, so that it gets Chinese glyphs and a Chinese voice.
 * @param {string} text
 */
export const language = (text) => (/\p{sc=Han}/u.test(text) && !/[\p{sc=Hiragana}\p{sc=Katakana}]/u.test(text) ? "zh" : undefined);
