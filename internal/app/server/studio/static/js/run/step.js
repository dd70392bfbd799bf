// What one checkpoint holds, and what can be done from it.
/** @import { Call, NodeRun, Step, Write } from "../../../types" */
/** @import { Session } from "./session.js" */
import { catalog } from "../catalog.js";
import { h } from "../lib/dom.js";
import { cost, count, duration, moment } from "../lib/format.js";
import { button, disclosure } from "../lib/widgets.js";
import { editState, fork, rerun } from "./actions.js";
import { edit } from "./requests.js";
import { valueView } from "./values.js";

const verbs = { set: "set", append: "added to", put: "merged into", replace: "replaced in", remove: "removed from", drop: "dropped the oldest of", rename: "renamed to" };

/**
 * @param {Session} session
 * @param {Step} step
 * @param {boolean} current whether it led to the head
 */
export function stepDetails(session, step, current) {
  const { next, error } = step;
  const explained = step.runs.some((run) => run.errors.some(({ message }) => error?.includes(message)));
  return h("div", { class: "details" },
    step.input && !session.flow.conversation && h("div", { class: "write" }, h("span", { class: "hint" }, "input"), valueView(step.input)),
    error && !explained && h("p", { class: "notice bad" }, error),
    step.runs.filter((run) => !run.skipped).map((run) => nodeView(session, step, run)),
    step.writes.map((write) => writeView(session, write)),
    h("p", { class: "hint" }, moment(step.created_at), ` · step ${step.step} · `, error ? "it changed nothing in the state" : next.length > 0 ? `next: ${next.join(", ")}` : "the run ends"),
    !error && !session.flow.unserved && actionsAt(session, step, current));
}

/**
 * @param {Session} session
 * @param {Step} step
 * @param {boolean} current
 */
const actionsAt = (session, { checkpoint, next }, current) =>
  h("div", { class: "row" },
    next.length > 0 && button("Rerun from here", () => rerun(session, checkpoint), { icon: "play" }),
    !current && next.length === 0 && button("Switch to this branch", () => edit(session, {}, checkpoint), { icon: "back" }),
    button("Edit", () => editState(session, checkpoint), { icon: "edit" }),
    button("Fork", () => fork(session, checkpoint), { icon: "fork" }));

/**
 * @param {Session} session
 * @param {Step} step
 * @param {NodeRun} run
 */
function nodeView(session, step, run) {
  const { usage } = run;
  const calls = step.calls.filter((call) => call.node.split(/[/[]/)[0] === run.node);
  const several = step.runs.length > 1; // else the checkpoint's own line has the name and the time
  const cached = usage.cached_tokens > 0 ? ` (${usage.cached_tokens.toLocaleString("en")} cached)` : "";
  const figures = [
    several && duration(run.duration_ms), run.attempts > 1 && count(run.attempts, "attempt"), run.model,
    usage.total_tokens > 0 && `${count(usage.input_tokens, "token")} in${cached}, ${usage.output_tokens} out`, cost(usage),
    run.cached_calls && `${count(run.cached_calls, "call")} answered from the cache`, run.handed_to && `hands on to ${run.handed_to}`,
  ].filter(Boolean).join(" · ");
  return h("section", {},
    several ? h("h3", {}, h("code", {}, run.node), h("span", { class: "figures" }, figures)) : figures && h("p", { class: "figures" }, figures),
    run.errors.map(({ node, index, kind, message }) => h("p", { class: "notice bad" }, node && `${node}: `, `${index === null ? "" : `item ${index}: `}${kind}: ${message}`)),
    run.writes.map((write) => writeView(session, write)),
    run.log && h("div", { class: "records long" }, run.log.map((line) => h("p", { class: "record plain", dir: "auto" }, line))),
    calls.map(callView),
    (usage.calls > 0 || Boolean(run.cached_calls) || run.errors.length > 0) && calls.length === 0 && !catalog.info.trace && h("p", { class: "hint" }, "Serve with --trace to keep requests and replies."));
}

/**
 * @param {Session} session
 * @param {Write} write
 */
function writeView(session, { field, op, value }) {
  const type = session.flow.fields.find((f) => f.name === field)?.type;
  return h("div", { class: "write" }, h("span", { class: "hint" }, `${verbs[op]} `, h("code", {}, field)), valueView(value, type));
}

/** @param {Call} call */
function callView({ kind, name, node, index, request, response }) {
  const title = kind === "model" ? "Prompt" : `${kind[0].toUpperCase()}${kind.slice(1)}`;
  const place = [name, node.includes("/") && node, index !== null && `item ${index}`].filter(Boolean).join(" · ");
  return disclosure([h("b", {}, title), h("span", { class: "clip" }, place)], () => {
    const { messages, ...settings } = kind === "model" ? request : { messages: null };
    const rest = Object.keys(settings).length > 0 && disclosure([Object.keys(settings).join(", ")], () => valueView(settings), "aside");
    const asked = messages ? [valueView(messages, "messages"), rest] : [valueView(request)];
    if (response === null) return [...asked, h("p", { class: "hint" }, "No answer")];
    return [...asked, h("p", { class: "hint" }, "Answer"), messages ? valueView([response].flat(), "messages") : valueView(response)];
  }, "aside");
}
