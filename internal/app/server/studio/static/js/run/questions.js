// The cards of the questions and approvals that a run waits on.
/** @import { Question, Values } from "../../../types" */
/** @import { Session } from "./session.js" */
import { dialog } from "../lib/dialog.js";
import { composing, h } from "../lib/dom.js";
import { form } from "../lib/form.js";
import { language } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { readable, stringify } from "../lib/json.js";
import { markdown } from "../lib/markdown.js";
import { attempt, button } from "../lib/widgets.js";
import { answerQuestion } from "./requests.js";

/** @type {Map<string, string>} by question, since its card is gone while another's answer is dealt with */
const drafts = new Map();

/**
 * @param {string} id
 * @param {string} label
 * @param {string} [placeholder]
 */
function draftBox(id, label, placeholder) {
  const input = h("input", { value: drafts.get(id), placeholder, "aria-label": label, dir: "auto", autocomplete: "off" });
  input.addEventListener("input", () => drafts.set(id, input.value));
  return input;
}

/**
 * A lone question is answered in the message box; each of several has a box of its own.
 * @param {Session} session
 * @param {Question} question
 * @param {boolean} alone
 */
export function questionView(session, question, alone) {
  const { id, node, value } = question;
  /** @param {string} text */
  async function answer(text) {
    await answerQuestion(session, question, text);
    drafts.delete(id);
  }
  if (typeof value !== "string") return approvalView(question, value.action_requests[0], answer);
  const input = Object.assign(draftBox(id, `Answer to ${node}`), { required: true });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(() => answer(input.value));
  };
  return h("section", { class: "question", "aria-label": "Question" },
    h("header", {}, h("code", {}, node), " asks"),
    h("div", { lang: language(value) }, markdown(value)),
    (!alone || input.value) && h("form", { class: "row", onsubmit }, input, h("button", { class: "primary" }, icon("send"), "Answer")));
}

/**
 * @param {Question} question
 * @param {{name: string, args: Values, description: string}} call
 * @param {(text: string) => Promise<void>} answer
 */
function approvalView({ id, node, uncertain }, { name, args, description }, answer) {
  // The card has its own words for the standard question, and for the warning before it.
  const standard = description.endsWith("? (yes/no)") ? description.indexOf(`Run ${name} with `) : -1;
  const wording = (standard < 0 ? description : description.slice(0, standard)).replace(uncertain ? /^[^.]*\. / : "", "");
  const why = draftBox(id, "Reason for rejecting", "Reason, if any");
  const reject = deliberate(button("Reject", () => answer(why.value.trim() ? `no: ${why.value.trim()}` : "no"), { icon: "close" }));
  why.addEventListener("keydown", (event) => event.key === "Enter" && !composing(event) && reject.click());
  return h("section", { class: "question", "aria-label": "Approval" },
    h("header", {}, h("code", {}, node), " needs your approval"),
    uncertain && h("p", { class: "notice warn", role: "alert" }, "This call was approved before and did not finish. It may have taken effect, so check before you approve it again."),
    wording && h("p", { class: standard < 0 ? "plain" : "plain problem", dir: "auto" }, wording),
    h("p", {}, "Call ", h("code", {}, name), " with these arguments?"),
    h("pre", {}, readable(args)),
    h("div", { class: "row" },
      deliberate(button("Approve", () => answer("yes"), { icon: "check", kind: "primary" })),
      deliberate(button("Edit", () => editCall(name, args, answer), { icon: "edit" }))),
    h("div", { class: "row" }, why, reject));
}

/**
 * @param {string} name
 * @param {Values} args
 * @param {(text: string) => Promise<void>} answer
 */
function editCall(name, args, answer) {
  /** @type {Record<string, string>} */
  const kinds = { string: "string", number: "number", bigint: "integer", boolean: "boolean" };
  const fields = form({ properties: Object.fromEntries(Object.entries(args).map(([key, v]) => [key, { type: kinds[typeof v] }])) }, args);
  return dialog(`Edit the call to ${name}`, fields.elements, { label: "Approve with these", run: () => answer(fields.changed() ? `edit: ${stringify(fields.changes())}` : "yes") });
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
