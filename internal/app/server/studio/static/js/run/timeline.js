// A thread's checkpoints and failed steps, the newest first.
/** @import { Step } from "../../../types" */
/** @import { Session } from "./session.js" */
/** @import { Place } from "./tree.js" */
import { h, keyedList } from "../lib/dom.js";
import { count, duration, moment, spending } from "../lib/format.js";
import { stringify } from "../lib/json.js";
import { button, empty } from "../lib/widgets.js";
import { stepDetails } from "./step.js";
import { branchLines, layOut } from "./tree.js";

/** @typedef {{id: string, parent: string | null, current: boolean, step: Step}} Row */

/** @param {Session} session */
export function timelinePane(session) {
  const list = h("ol", { class: "timeline", "aria-label": "Checkpoints", onkeydown: moveFocus });
  const all = h("input", { type: "checkbox", checked: true, onchange: () => session.changed() });
  const others = h("span");
  const branches = h("label", { class: "check" }, all, others);
  const none = empty("No checkpoints yet", h("p", {}, "Each step of a run leaves one, with what its nodes wrote."));
  const older = button("Show older checkpoints", () => session.readOlderSteps());
  const show = keyedList(list);
  let opened = "";
  session.watch(() => {
    const line = new Set(session.line);
    const aside = session.steps.length - line.size;
    others.textContent = `Show ${count(aside, "checkpoint")} of other branches`;
    [branches.hidden, none.hidden, older.hidden] = [aside === 0, session.steps.length > 0, !session.hasOlderSteps];
    const rows = rowsOf(session.steps.filter((step) => all.checked || line.has(step)), line);
    const places = layOut(rows);
    const lanes = Math.max(0, ...places.map((place) => place.lane)) + 1;
    list.style.setProperty("--lanes", String(lanes));
    let tips = places.filter((place) => place.tip && place.lane > 0).length;
    show(rows.map((row, i) => {
      const { tip, lane } = places[i];
      const name = lanes === 1 || !tip ? "" : lane === 0 ? "current" : `branch ${tips--}`;
      return [`${row.id} ${row.current} ${name} ${stringify(places[i])} ${session.flow.unserved}`, () => rowView(session, row, places[i], name)];
    }));
    for (const details of list.querySelectorAll(/** @type {"details"} */ (".step"))) {
      details.open = details.dataset.row === session.opened;
      if (details.open && opened !== session.opened) details.scrollIntoView({ block: "nearest" });
    }
    opened = session.opened;
  });
  return h("div", { class: "scroll steps" }, none, branches, list, older);
}

/**
 * Puts the failed tries of a step between the checkpoint before it and those that follow.
 * @param {Step[]} steps
 * @param {Set<Step>} line
 * @returns {Row[]}
 */
function rowsOf(steps, line) {
  const idOf = (/** @type {Step} */ step, /** @type {number} */ tries) => (tries > 0 ? `${step.checkpoint}/${tries}` : step.checkpoint);
  const latest = new Map(steps.map((step) => [step.checkpoint, idOf(step, step.failed.length)]));
  return steps.flatMap((step) => {
    const current = line.has(step);
    const failed = step.failed.map((one, i) => ({ id: idOf(step, i + 1), parent: idOf(step, i), current, step: one }));
    return [...failed.reverse(), { id: step.checkpoint, parent: latest.get(step.parent ?? "") ?? step.parent, current, step }];
  });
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
 * @param {Row} row
 * @param {Place} place
 * @param {string} branch the name of the one that ends here
 */
function rowView(session, { id, step, current }, place, branch) {
  /** @param {Event} event */
  const onclick = (event) => {
    event.preventDefault();
    session.select(session.opened === id ? "" : id);
  };
  const spent = spending(...step.runs.map((run) => run.usage));
  const cached = step.runs.some((run) => run.cached_calls) && "cached";
  const took = step.nodes.length > 0 && duration(Math.max(...step.runs.map((run) => run.duration_ms)));
  const summary = h("summary", { onclick },
    h("span", { class: "title" }, titleOf(session, step), step.error && h("span", { class: "badge failed" }, "failed"), branch && h("span", { class: "badge" }, branch)),
    h("span", { class: "figures" }, step.source === "step" ? [cached, spent, took].filter(Boolean).join(" · ") : moment(step.created_at)),
    h("span", { class: "gist clip" }, gistOf(session, step).slice(0, 200)));
  const details = h("details", { class: "step", "data-row": id }, summary);
  details.addEventListener("toggle", () => details.append(stepDetails(session, step, current)), { once: true });
  const caught = step.error || step.runs.some((run) => run.errors.length > 0);
  return h("li", { class: [step.source, !current && "aside", caught && "caught"].filter(Boolean).join(" "), "data-lane": place.lane }, branchLines(place), details);
}

/**
 * @param {Session} session
 * @param {Step} step
 */
function titleOf(session, step) {
  if (step.source === "input") return "Input";
  if (step.source === "step" && step.runs.length === 0) return step.next.join(", "); // it failed before any node began
  if (step.source === "step") return step.runs.flatMap((run, i) => [i > 0 && ", ", h("code", { class: run.skipped && "skipped", title: run.skipped && "Skipped" }, run.node)]);
  if (step.writes.length > 0) return "Edit";
  const stopped = step.next.length === 0 && session.steps.find((other) => other.checkpoint === step.parent)?.next.length;
  return stopped ? "Stopped" : "Went back";
}

/**
 * @param {Session} session
 * @param {Step} step
 */
function gistOf(session, step) {
  const writes = [...step.runs.flatMap((run) => run.writes), ...step.writes].filter((w) => w.op !== "drop");
  const said = writes.find((w) => w.field === session.flow.conversation && ["append", "replace"].includes(w.op))?.value.at(-1)?.content;
  const logged = step.runs.flatMap((run) => run.log ?? []).join(" · ");
  return step.error || said || step.input || logged || (writes.length > 0 ? `wrote ${[...new Set(writes.map((w) => w.field))].join(", ")}` : "");
}
