/** @import { Session } from "./session.js" */
import { schemaOf } from "../catalog.js";
import { composing, fill, focusWithin, h } from "../lib/dom.js";
import { form } from "../lib/form.js";
import { reason } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { button } from "../lib/widgets.js";
import { attachments } from "./files.js";

/**
 * The message box, under a form of the state's other fields. What the server refuses stays in them.
 * @param {Session} session
 * @param {() => void} sent
 */
export function composer(session, sent) {
  const chats = Boolean(session.flow.conversation);
  const text = h("textarea", { rows: 1, dir: "auto", "aria-label": "Message", "data-focus": true });
  const submit = h("button", { class: "primary", "aria-label": chats ? "Send" : "Run" }, icon(chats ? "send" : "play"), !chats && "Run");
  const stop = button("Stop", () => session.stop(), { icon: "stop" });
  const problem = h("p", { class: "problem", role: "alert" });
  const inputs = h("div", { class: "fields" });
  const drawer = h("details", { class: "inputs" }, h("summary", {}, "Values for the state"), inputs);
  const files = attachments();
  const box = h("div", { class: "box" }, files.pick, files.picker, text, submit, stop);
  const element = h("form", { class: "composer", novalidate: true, onsubmit, onkeydown }, drawer, problem, files.list, box);
  if (chats) text.addEventListener("paste", onpaste);
  let fields = form({}, {});
  let made = "";

  function resetFields() {
    const own = session.flow.fields.filter((f) => f.name !== session.flow.conversation);
    const schema = schemaOf(own.map((f) => ({ ...f, required: f.required && !session.head })));
    fields = form(schema, {});
    fill(inputs, fields.elements);
    drawer.hidden = own.length === 0;
    drawer.open = !session.id && (!chats || Boolean(schema.required?.length));
  }

  /** @param {ClipboardEvent} event Office programs put a picture of copied text beside it */
  function onpaste({ clipboardData: pasted }) {
    if (pasted && !pasted.getData("text/plain")) files.add([...pasted.files]);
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
    if (session.busy || (chats && !typed.trim() && attached.length === 0 && !fields.changed())) return;
    try {
      for (const input of inputs.querySelectorAll(/** @type {"input"} */ ("textarea, [type=file]"))) if (!input.reportValidity()) return;
      await session.start(typed.trim(), fields.changes(), attached);
      files.remove(attached);
      if (text.value.startsWith(typed)) text.value = text.value.slice(typed.length);
      problem.textContent = "";
      sent();
    } catch (error) {
      problem.textContent = reason(error);
    }
  }

  session.watch(() => {
    const version = `${session.flow.loaded_at} ${session.live.run} ${Boolean(session.head)}`;
    if (version !== made) resetFields();
    made = version;
    const stoppable = session.busy && session.live.run !== "";
    if (document.activeElement === (stoppable ? submit : stop)) focusWithin(element);
    stop.hidden = !stoppable;
    submit.hidden = stoppable;
    const [question, ...others] = session.state.interrupts;
    const asks = typeof question?.value === "string" && others.length === 0;
    files.pick.hidden = !chats && !asks; // otherwise files go in the form
    text.placeholder = asks ? "Type your answer" : chats ? `Message ${session.flow.name}` : "Message, read as input";
  });
  return element;
}
