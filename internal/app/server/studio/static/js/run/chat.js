// The conversation, or for a flow without one its form and results.
/** @import { Session } from "./session.js" */
import { focusWithin, h, keyedList } from "../lib/dom.js";
import { stringify } from "../lib/json.js";
import { button, empty } from "../lib/widgets.js";
import { composer } from "./composer.js";
import { messageView, questionView } from "./messages.js";
import { valuesView } from "./values.js";

/** @typedef {[key: string, build: () => Element]} Entry */

/** @param {Session} session */
export function chatPane(session) {
  const log = h("div", { class: "log", role: "log", "aria-label": "Conversation" });
  const scroller = h("div", { class: "scroll", tabindex: 0 }, log);
  const show = keyedList(log);
  let following = true;
  const follow = () => following && scroller.scrollTo(0, scroller.scrollHeight);
  scroller.addEventListener("scroll", () => (following = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 48));
  new ResizeObserver(follow).observe(scroller);
  const input = composer(session, () => (following = true));
  session.watch(() => {
    const hadFocus = log.contains(document.activeElement);
    log.ariaBusy = String(session.busy);
    show([...conversation(session), ...(session.busy ? [activity(session)] : outcome(session))]);
    follow();
    if (hadFocus && !log.contains(document.activeElement)) focusWithin(input); // a pressed button has gone
  });
  return h("div", { class: `chat ${session.flow.conversation ? "" : "form"}` }, scroller, input);
}

/**
 * @param {Session} session
 * @returns {Entry[]}
 */
function conversation(session) {
  const { flow, live, messages } = session;
  if (!session.head && !session.busy && live.messages.length === 0) {
    const how = flow.conversation ? "Send a message to start a thread." : "This flow keeps no conversation. Give it a message, values, or both.";
    return [[`welcome ${flow.loaded_at}`, () => empty(flow.name, h("p", {}, flow.description), !flow.unready && h("p", { class: "hint" }, how))]];
  }
  // A question is said as well as asked.
  const asked = new Set(session.state.interrupts.map((q) => q.value));
  return [
    ...messages.map((m) => /** @type {Entry} */ ([`stored ${m.id} ${m.content} ${stringify(m.tool_calls ?? [])}`, () => messageView(session, m, true)])),
    ...live.messages.filter((m) => !m.node || !asked.has(m.content))
      .map((m) => /** @type {Entry} */ ([`live ${m.id} ${m.content.length}`, () => messageView(session, m, false)])),
    ...live.notices.map((text) => notice("", text)),
  ];
}

/**
 * @param {Session} session
 * @returns {Entry}
 */
function activity(session) {
  const running = [...session.live.nodes].filter(([, node]) => node.status === "running").map(([name]) => name).join(", ");
  return [`running ${running}`, () => h("p", { class: "activity" }, h("span", { class: "pulse" }), running || "Working")];
}

/**
 * Says where the run stands, and offers the way on.
 * @param {Session} session
 * @returns {Entry[]}
 */
function outcome(session) {
  const { flow, live, state } = session;
  const failure = state.tasks.find((task) => task.error)?.error ?? live.failure;
  const goOn = (/** @type {string} */ label) => (state.next.length > 0 ? () => button(label, () => session.resume({}), { icon: "play" }) : undefined);
  if (session.trouble) return [notice("bad", session.trouble)];
  if (flow.unready) return [notice("bad", `This flow cannot run on this server: ${flow.unready}`)];
  if (failure) return [notice("bad", failure, goOn("Try again"))];
  if (state.interrupts.length > 0) {
    const alone = state.interrupts.length === 1;
    return state.interrupts.map((q) => [`question ${q.id} ${alone}`, () => questionView(session, q, alone)]);
  }
  if (live.cancelled) return [notice("", "The run was stopped.")];
  if (session.thread?.status === "busy") return [notice("", "Another run holds this thread.")];
  if (state.next.length > 0) return [notice("warn", `Paused before ${state.next.join(", ")}.`, goOn("Continue"))];
  if (flow.conversation || !session.head || flow.fields.length === 0) return [];
  return [[`result ${stringify(state.values)}`, () => h("section", { class: "result" }, h("h3", {}, "Result"), valuesView(session, state.values))]];
}

/**
 * @param {string} tone
 * @param {string} text
 * @param {() => Element} [action]
 * @returns {Entry}
 */
const notice = (tone, text, action) => [
  `notice ${text} ${Boolean(action)}`,
  () => h("div", { class: `notice ${tone}`, role: tone === "bad" && "alert" }, h("span", {}, text), action?.()),
];
