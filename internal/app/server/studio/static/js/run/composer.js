/** @import { Session } from "./session.js" */
import { composing, fill, focusWithin, h } from "../lib/dom.js";
import { reason } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { button } from "../lib/widgets.js";
import { attachments } from "./files.js";
import { stateInputs } from "./inputs.js";
import { start } from "./requests.js";

/**
 * The message box, under a form of the state's other fields. What the server refuses stays in them.
 * @param {Session} session
 * @param {() => void} sent
 */
export function composer(session, sent) {
  const text = h("textarea", { rows: 1, dir: "auto", "aria-label": "Message", "data-focus": true, onpaste });
  const submit = h("button", { class: "primary" });
  const stop = button("Stop", () => session.stop(), { icon: "stop" });
  const problem = h("p", { class: "problem", role: "alert" });
  const aside = h("p", { class: "hint" }, "This thread is waiting, so another run gets a thread of its own.");
  const inputs = stateInputs(session);
  const drawer = h("div", {}, inputs.element);
  const files = attachments();
  const box = h("div", { class: "box" }, files.pick, files.picker, text, submit, stop);
  const element = h("form", { class: "composer", novalidate: true, onsubmit, onkeydown, oninput: () => fill(problem) }, aside, drawer, problem, files.list, box);

  /** @param {ClipboardEvent} event Office programs put a picture of copied text beside it */
  function onpaste({ clipboardData: pasted }) {
    if (pasted && !files.pick.hidden && !pasted.getData("text/plain")) files.add([...pasted.files]);
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const sends = event.target === text ? !event.shiftKey : event.ctrlKey || event.metaKey;
    if (event.key !== "Enter" || !sends || composing(event)) return;
    event.preventDefault();
    element.requestSubmit();
  }

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    const typed = text.value;
    const attached = files.chosen();
    const onlyAnswers = !session.flow.conversation && session.asks;
    const blank = !typed.trim() && attached.length === 0;
    if (session.busy || (blank && (onlyAnswers || (session.flow.conversation && !inputs.changed())))) return;
    try {
      const values = onlyAnswers ? {} : inputs.changes();
      await start(session, typed.trim(), values, attached);
      if (!onlyAnswers) inputs.sent(values);
      files.remove(attached);
      if (text.value.startsWith(typed)) text.value = text.value.slice(typed.length);
      problem.textContent = "";
      sent();
    } catch (error) {
      problem.textContent = reason(error);
    }
  }

  session.watch(() => {
    const { asks, flow } = session;
    const chats = Boolean(flow.conversation);
    const label = chats ? "Send" : asks ? "Answer" : "Run";
    if (submit.ariaLabel !== label) fill(submit, icon(label === "Run" ? "play" : "send"), !chats && label).ariaLabel = label;
    const stoppable = session.busy && session.live.run !== "";
    if (document.activeElement === (stoppable ? submit : stop)) focusWithin(element);
    [stop.hidden, submit.hidden] = [!stoppable, stoppable];
    [element.hidden, drawer.hidden, aside.hidden] = [Boolean(flow.unserved), asks && !chats, !session.id || !session.startsThread];
    files.pick.hidden = !chats && !asks; // otherwise files go in the form
    text.placeholder = asks ? "Type your answer" : chats ? `Message ${flow.name}` : "Message, read as input";
  });
  return element;
}
