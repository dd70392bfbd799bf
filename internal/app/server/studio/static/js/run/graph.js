// The flow as the server draws it. The server marks the path that is stored;
// the run's events light the nodes that are at work.
/** @import { Step } from "../../../types" */
/** @import { Session } from "./session.js" */
import { path, send } from "../api.js";
import { fill, h } from "../lib/dom.js";
import { empty, failure } from "../lib/widgets.js";
import { viewport } from "./viewport.js";

const marks = ["ran", "skipped", "caught", "waiting", "failed", "next", "taken"];
const legend = { ran: "ran", running: "running", waiting: "waiting or next", failed: "failed" };

/**
 * @param {Session} session
 * @param {() => void} showTimeline
 */
export function graphPane(session, showTimeline) {
  const view = viewport();
  const problem = h("div", { class: "cover" });
  const key = h("p", { class: "legend" }, Object.entries(legend).map(([status, label]) => h("span", { class: status }, label)));
  /** @type {Promise<SVGSVGElement> | undefined} */
  let plain;
  let drawn = "";
  let wanted = "";
  let lit = "";

  async function load() {
    const { flow, id, selected, head, live, busy } = session;
    const at = selected || (live.marksHold || !busy ? head : "");
    // A question or a failure changes the marks, but leaves no checkpoint.
    const version = `${flow.loaded_at} ${flow.unserved} ${at} ${busy} ${session.status}`;
    if (version === wanted) return;
    wanted = version;
    if (flow.unserved) return void fill(problem, empty("No graph", h("p", {}, "It is drawn from the flow's file, which this server does not have.")));
    if (drawn !== flow.loaded_at) [drawn, plain] = [flow.loaded_at, undefined];
    plain ??= fetchPicture(path`GET assistants/${flow.name}/graph.svg`);
    try {
      const picture = await plain;
      if (!view.element.contains(picture)) {
        view.show(picture);
        lit = "";
      }
      const marked = at ? await fetchPicture(path`GET threads/${id}/graph.svg?checkpoint=${selected}`) : null;
      if (version !== wanted) return;
      copyMarks(marked, picture);
      picture.classList.toggle("marked", marked !== null || busy);
      fill(problem);
      light();
    } catch (error) {
      drawn = "";
      if (version === wanted) fill(problem, failure(error, () => ((wanted = ""), load())));
    }
  }

  function light() {
    for (const node of view.element.querySelectorAll(/** @type {"g"} */ ("[data-node]"))) {
      node.dataset.live = (!session.selected && session.live.nodes.get(node.dataset.node ?? "")?.status) || "";
    }
    const focus = view.element.querySelector("[data-live=running]") ?? view.element.querySelector(".node.waiting, .node.failed, .node.next");
    const name = focus?.getAttribute("data-node") ?? "";
    if (name !== lit) view.reveal(focus ?? undefined);
    lit = name;
  }

  view.element.addEventListener("click", ({ target }) => {
    const name = target instanceof Element && target.closest("[data-node]")?.getAttribute("data-node");
    const ran = (/** @type {Step} */ step) => step.runs.some((run) => run.node === name);
    const step = session.line.find((one) => ran(one) || one.failed.some(ran));
    if (!step) return;
    const tries = step.failed.findLastIndex(ran) + 1;
    session.select(tries > 0 ? `${step.checkpoint}/${tries}` : step.checkpoint);
    showTimeline();
  });
  session.watch(() => {
    key.hidden = !session.head;
    load();
    light();
  });
  return h("div", { class: "graph" }, view.element, h("div", { class: "footer" }, key, view.controls), problem);
}

/** @param {string} route */
async function fetchPicture(route) {
  const text = await (await send(route)).text();
  return /** @type {SVGSVGElement} */ (new DOMParser().parseFromString(text, "image/svg+xml").querySelector("svg"));
}

/**
 * A marked picture has the same groups, but laid out around longer captions.
 * Showing it would make the graph jump at every step.
 * @param {SVGSVGElement | null} marked
 * @param {SVGSVGElement} picture
 */
function copyMarks(marked, picture) {
  const models = marked?.querySelectorAll("g") ?? [];
  picture.querySelectorAll("g").forEach((group, i) => {
    for (const mark of marks) group.classList.toggle(mark, models[i]?.classList.contains(mark) ?? false);
  });
}
