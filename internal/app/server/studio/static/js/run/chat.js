// The conversation, or for a flow without one its form and results.
/** @import { Session } from "./session.js" */
import { focusWithin, h, keyedList } from "../lib/dom.js";
import { stringify } from "../lib/json.js";
import { button, empty } from "../lib/widgets.js";
import { rerun } from "./actions.js";
import { composer } from "./composer.js";
import { lineView, messageView } from "./messages.js";
import { questionView } from "./questions.js";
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
  if (!session.head && !session.busy && live.echo.length === 0) {
    const how = flow.conversation ? "Send a message to start a thread." : "This flow keeps no conversation. Give it a message, values, or both.";
    return [[`welcome ${flow.loaded_at}`, () => empty(flow.name, h("p", {}, flow.description), !flow.unready && h("p", { class: "hint" }, how))]];
  }
  const { lines, has_earlier: hasEarlier } = session.dialogue;
  // A question is said as well as asked, and a run that has ended or was joined streams what its lines have.
  const latest = lines.slice(Math.max(0, lines.findLastIndex((line) => line.values)));
  const known = new Set([...session.state.interrupts.map((q) => q.value), ...(live.echo.length > 0 ? [] : latest.map((line) => line.content.trim()))]);
  const earlier = () => button("Show earlier runs", () => session.readOlderSteps().then(() => session.refresh()));
  return [
    ...(hasEarlier ? [/** @type {Entry} */ (["earlier", earlier])] : []),
    ...messages.map((m) => /** @type {Entry} */ ([`stored ${m.id} ${m.content} ${stringify(m.tool_calls ?? [])} ${flow.unserved}`, () => messageView(session, m, true)])),
    ...[...lines, ...live.echo].map((line, i) => /** @type {Entry} */ ([`line ${i} ${stringify(line)}`, () => lineView(session, line)])),
    ...live.messages.filter((m) => !known.has(m.content.trim()))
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
  const { flow, live, state, status } = session;
  if (session.trouble) return [notice("bad", session.trouble)];
  const obstacle = flow.unserved ? `This server does not serve the flow ${flow.name}, so nothing can be run or edited here.` : flow.unready && `This flow cannot run on this server: ${flow.unready}`;
  const goOn = (/** @type {string} */ label, from = state.next.length > 0 && session.head) =>
    from && !obstacle ? () => button(label, () => rerun(session, from), { icon: "play" }) : undefined;
  const entries = obstacle ? [notice(flow.unserved ? "warn" : "bad", obstacle)] : [];
  const failure = state.tasks.find((task) => task.error)?.error ?? live.failure;
  if (failure) entries.push(notice("bad", failure, status === "failed" ? goOn("Try again") : undefined));
  const next = state.next.join(", ");
  if (state.interrupts.length > 0) entries.push(...questions(session));
  else if (status === "running") entries.push(notice("", "Another run holds this thread."));
  else if (status === "paused") entries.push(notice("warn", `Paused before ${next}.`, goOn("Continue")));
  else if (status === "unfinished") entries.push(notice("warn", `The run was cut short at ${next}, as its process ended.`, goOn("Continue")));
  else if (status === "cancelled") {
    const from = session.line.find((step) => step.next.length > 0);
    entries.push(notice("warn", `The run was stopped.${from ? ` Trying again runs ${from.next.join(", ")} anew, with any calls.` : ""}`, goOn("Try again", from?.checkpoint ?? false)));
  }
  return status === "done" ? [...result(session), ...entries] : entries;
}

/**
 * @param {Session} session
 * @returns {Entry[]}
 */
function questions(session) {
  const { flow, state: { interrupts } } = session;
  const alone = interrupts.length === 1;
  if (flow.unserved) return interrupts.map(({ node, value }) => notice("", `${node} asks: ${typeof value === "string" ? value : value.action_requests[0].description}`));
  return interrupts.map((q) => [`question ${stringify(q)} ${alone}`, () => questionView(session, q, alone)]);
}

/**
 * @param {Session} session
 * @returns {Entry[]}
 */
function result(session) {
  const { flow, state } = session;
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
