/** @import { Message, Passage, Question, ToolCall } from "../../../types" */
/** @import { Session } from "./session.js" */
import { h } from "../lib/dom.js";
import { form } from "../lib/form.js";
import { language } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { readable, stringify } from "../lib/json.js";
import { markdown } from "../lib/markdown.js";
import { dialog } from "../lib/dialog.js";
import { attempt, button, disclosure } from "../lib/widgets.js";
import { answerAgain, editMessage, originOf } from "./actions.js";
import { filesView } from "./files.js";

const speakers = { human: "You", ai: "Assistant", system: "System", tool: "Tool" };

/**
 * @param {Session} session
 * @param {Message} message
 * @param {boolean} stored
 */
export function messageView(session, message, stored) {
  const { type, content, sources = [], files = [], tool_calls: calls = [] } = message;
  const actions = stored && content && h("div", { class: "tools" },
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

/**
 * A lone question is answered in the message box; each of several has a box of its own.
 * @param {Session} session
 * @param {Question} question
 * @param {boolean} alone
 */
export function questionView(session, { id, node, value, uncertain }, alone) {
  const answer = (/** @type {string} */ text, said = text) => session.resume({ command: { resume: { [id]: text } } }, said);
  if (typeof value !== "string") {
    const [{ name, args, description }] = value.action_requests;
    const isWorded = !description.endsWith("? (yes/no)") || description.includes("edit cannot be used");
    const decide = (/** @type {string} */ text, /** @type {string} */ verb) => () => answer(text, session.flow.conversation ? "" : `${verb} ${name}`);
    return h("section", { class: "question", "aria-label": "Approval" },
      h("header", {}, h("code", {}, node), " needs your approval"),
      uncertain && h("p", { class: "notice warn", role: "alert" }, "This call was approved before and did not finish. It may have taken effect, so check before you approve it again."),
      isWorded && h("p", { class: "plain", dir: "auto" }, description),
      h("p", {}, "Call ", h("code", {}, name), " with these arguments?"),
      h("pre", {}, readable(args)),
      h("div", { class: "row" },
        deliberate(button("Approve", decide("yes", "Approved"), { icon: "check", kind: "primary" })),
        deliberate(button("Edit", () => editCall(name, args, (text) => decide(text, "Edited")()), { icon: "edit" })),
        deliberate(button("Reject", decide("no", "Rejected"), { icon: "close" }))));
  }
  const input = h("input", { required: true, "aria-label": `Answer to ${node}`, dir: "auto" });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(() => answer(input.value));
  };
  return h("section", { class: "question", "aria-label": "Question" },
    h("header", {}, h("code", {}, node), " asks"),
    h("div", { lang: language(value) }, markdown(value)),
    !alone && h("form", { class: "row", onsubmit }, input, h("button", { class: "primary" }, icon("send"), "Answer")));
}

/**
 * @param {string} name
 * @param {Record<string, unknown>} args
 * @param {(text: string) => unknown} answer
 */
function editCall(name, args, answer) {
  const kinds = { string: "string", number: "number", boolean: "boolean" };
  const schemaOf = (/** @type {unknown} */ v) => ({ type: kinds[/** @type {keyof typeof kinds} */ (typeof v)] });
  const fields = form({ properties: Object.fromEntries(Object.entries(args).map(([key, v]) => [key, schemaOf(v)])) }, args);
  return dialog(`Edit the call to ${name}`, fields.elements, { label: "Approve with these", run: () => void answer(`edit: ${stringify(fields.changes())}`) });
}

const glance = 700; // ms
let decidedAt = -Infinity;

/**
 * The next card appears where the last one was, so its buttons must not take
 * the rest of a double click, or a click that was meant for that one.
 * @param {HTMLButtonElement} element
 */
function deliberate(element) {
  const wait = decidedAt + glance - performance.now();
  element.disabled = wait > 0;
  setTimeout(() => (element.disabled = false), Math.max(wait, 0));
  element.addEventListener("click", (event) => {
    if (event.detail > 1) event.stopImmediatePropagation();
    else decidedAt = performance.now();
  }, { capture: true });
  return element;
}
