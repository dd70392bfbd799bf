// A thread's checkpoints, the newest first.
/** @import { Step } from "../../../types" */
/** @import { Session } from "./session.js" */
import { h, keyedList } from "../lib/dom.js";
import { count, duration, moment, spending } from "../lib/format.js";
import { button, empty } from "../lib/widgets.js";
import { stepDetails } from "./step.js";

/** @param {Session} session */
export function timelinePane(session) {
  const list = h("ol", { class: "timeline", "aria-label": "Checkpoints", onkeydown: moveFocus });
  const all = h("input", { type: "checkbox", onchange: () => session.changed() });
  const others = h("span");
  const branches = h("label", { class: "check" }, all, others);
  const none = empty("No checkpoints yet", h("p", {}, "Each step of a run leaves one, with what its nodes wrote."));
  const older = button("Show older checkpoints", () => session.readOlderSteps());
  const show = keyedList(list);
  let selected = "";
  session.watch(() => {
    const line = new Set(session.line);
    const aside = session.steps.length - line.size;
    others.textContent = `Show ${count(aside, "checkpoint")} of other branches`;
    [branches.hidden, none.hidden, older.hidden] = [aside === 0, session.steps.length > 0, !session.hasOlderSteps];
    show(session.steps.filter((step) => all.checked || line.has(step)).map((step) =>
      [`${step.checkpoint} ${line.has(step)} ${step.checkpoint === session.head}`, () => stepView(session, step, line.has(step))]));
    for (const details of list.querySelectorAll(/** @type {"details"} */ (".step"))) {
      details.open = details.dataset.checkpoint === session.selected;
      if (details.open && selected !== session.selected) details.scrollIntoView({ block: "nearest" });
    }
    selected = session.selected;
  });
  return h("div", { class: "scroll steps" }, none, branches, list, older);
}

/** @param {KeyboardEvent} event */
function moveFocus(event) {
  const item = event.target instanceof Element && event.target.matches(".step > summary") ? event.target.closest("li") : null;
  const next = { ArrowDown: item?.nextElementSibling, ArrowUp: item?.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("summary")?.focus();
}

/**
 * @param {Session} session
 * @param {Step} step
 * @param {boolean} current whether it led to the head
 */
function stepView(session, step, current) {
  /** @param {Event} event */
  const onclick = (event) => {
    event.preventDefault();
    session.select(session.selected === step.checkpoint ? "" : step.checkpoint);
  };
  const spent = spending(...step.runs.map((run) => run.usage));
  const took = step.nodes.length > 0 && duration(Math.max(...step.runs.map((run) => run.duration_ms)));
  const summary = h("summary", { onclick },
    h("span", { class: "title" }, titleOf(step)),
    h("span", { class: "figures" }, step.source === "step" ? [spent, took].filter(Boolean).join(" · ") : moment(step.created_at)),
    h("span", { class: "gist clip" }, gistOf(session, step)));
  const details = h("details", { class: "step", "data-checkpoint": step.checkpoint }, summary);
  details.addEventListener("toggle", () => details.append(stepDetails(session, step, current)), { once: true });
  const caught = step.runs.some((run) => run.errors.length > 0);
  return h("li", { class: [step.source, !current && "aside", caught && "caught"].filter(Boolean).join(" ") }, details);
}

/** @param {Step} step */
function titleOf(step) {
  if (step.source === "input") return "Input";
  if (step.source === "update") return step.writes.length > 0 ? "Edit" : "Branch or stop";
  return step.runs.flatMap((run, i) => [i > 0 && ", ", h("code", { class: run.skipped && "skipped", title: run.skipped && "Skipped" }, run.node)]);
}

/**
 * @param {Session} session
 * @param {Step} step
 */
function gistOf(session, step) {
  const writes = [...step.runs.flatMap((run) => run.writes), ...step.writes].filter((w) => w.op !== "drop");
  const said = writes.find((w) => w.field === session.flow.conversation && ["append", "replace"].includes(w.op))?.value.at(-1)?.content;
  if (said) return said.slice(0, 200);
  return writes.length > 0 ? `wrote ${[...new Set(writes.map((w) => w.field))].join(", ")}` : "";
}
