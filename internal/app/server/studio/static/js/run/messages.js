/** @import { Field, Line, Message, Passage, ToolCall } from "../../../types" */
/** @import { Session } from "./session.js" */
import { dialog } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { language } from "../lib/format.js";
import { readable, same, stringify } from "../lib/json.js";
import { markdown } from "../lib/markdown.js";
import { button, disclosure } from "../lib/widgets.js";
import { answerAgain, editMessage, originOf } from "./actions.js";
import { filesView } from "./files.js";
import { valuesView } from "./values.js";

const speakers = { human: "You", ai: "Assistant", system: "System", tool: "Tool" };

/**
 * @param {Session} session
 * @param {Message} message
 * @param {boolean} stored
 */
export function messageView(session, message, stored) {
  const { type, content, sources = [], files = [], tool_calls: calls = [] } = message;
  const actions = stored && content && !session.flow.unserved && h("div", { class: "tools" },
    button("Edit this message", () => editMessage(session, message), { icon: "edit", kind: "bare" }),
    type === "ai" && button("Answer again", () => answerAgain(session, message), { icon: "back", kind: "bare" }));
  return h("article", { class: `message ${type}`, "aria-label": speakers[type] },
    type === "ai" && message.author && session.flow.agents.includes(message.author) && h("p", { class: "author" }, message.author),
    files.length > 0 && filesView(session.id, files),
    content && h("div", { class: "body", lang: language(content) }, bodyOf(message)),
    calls.map(callView),
    sources.length > 0 && h("div", { class: "sources", role: "group", "aria-label": "Sources" },
      sources.map((source) => button(source, () => showSource(session, message, source), { icon: "file", kind: "chip" }))),
    actions);
}

/**
 * Shows what the state does not hold as a message, with the values that an input gave.
 * @param {Session} session
 * @param {Line} line
 */
export function lineView(session, { type, content, tool, refusal, first, values = {} }) {
  const { fields, per_run: perRun, unserved } = session.flow;
  const isDefault = (/** @type {Field} */ f) => (unserved ? !values[f.name] : (first || perRun.includes(f.name)) && !f.required && same(values[f.name], f.default));
  const given = fields.filter((f) => f.name in values && !isDefault(f));
  const element = messageView(session, { type, id: "", content: tool ? decision(tool, content) : content }, false);
  if (given.length > 0) element.append(h("div", { class: "given" }, valuesView(session, Object.fromEntries(given.map((f) => [f.name, values[f.name]])))));
  if (refusal) element.append(h("p", { class: "problem" }, `Not accepted: ${refusal}`));
  if (element.childElementCount === 0) element.append(h("p", { class: "hint" }, "A run with no new input"));
  return element;
}

/**
 * Words the answers that the buttons of an approval give. Any other is shown as it was typed.
 * @param {string} tool
 * @param {string} answer
 */
function decision(tool, answer) {
  const [, word, rest = ""] = /^(yes|no|edit)(: .*)?$/s.exec(answer) ?? [];
  const verb = { yes: !rest && "Approved", no: "Rejected", edit: "Edited" }[word];
  return verb ? `${verb} ${tool}${rest}` : answer;
}

/** @param {Message} message */
function bodyOf({ type, content }) {
  if (type === "ai") return markdown(content);
  if (type === "human") return h("p", { class: "plain", dir: "auto" }, content);
  return disclosure([h("b", {}, type === "tool" ? "Result" : "System"), h("span", { class: "clip" }, content)], () => h("pre", {}, content), "aside");
}

/** @param {ToolCall} call */
const callView = ({ name, args }) =>
  disclosure([h("b", {}, "Calls"), h("code", { class: "clip" }, `${name} ${stringify(args)}`)], () => h("pre", {}, readable(args)), "aside");

/**
 * Shows the passages that the state held when the message was written.
 * @param {Session} session
 * @param {Message} message
 * @param {string} source
 */
async function showSource(session, message, source) {
  const { values } = await session.stateAt((await originOf(session, message))?.checkpoint ?? session.head);
  /** @type {Passage[]} */
  const passages = session.flow.fields.filter((f) => f.type === "documents").flatMap((f) => values[f.name] ?? []);
  const cited = passages.filter((p) => p.source === source).map((p) =>
    h("section", { class: "passage", lang: language(p.text) },
      h("h3", {}, p.title, h("span", { class: "hint" }, `score ${p.score.toFixed(2)}`)), markdown(p.text)));
  return dialog(source, cited.length > 0 ? cited : [h("p", {}, "The thread no longer holds this passage.")]);
}
