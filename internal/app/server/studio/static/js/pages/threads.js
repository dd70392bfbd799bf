/** @import { Message, Page, Thread } from "../../../types" */
/** @import { Parameters } from "../lib/route.js" */
import { call } from "../api.js";
import { catalog, flowNamed } from "../catalog.js";
import { h } from "../lib/dom.js";
import { language, moment, shortID, spending } from "../lib/format.js";
import { href, note } from "../lib/route.js";
import { badge, button, empty, loader, searchBox } from "../lib/widgets.js";
import { deleteThread } from "../run/actions.js";

const pageSize = 50;
const statuses = { idle: "done", busy: "running", interrupted: "waiting", error: "failed" };

/** @param {Thread} thread */
export const statusOf = ({ status, interrupts = {} }) =>
  status === "interrupted" && Object.keys(interrupts).length === 0 ? "paused" : statuses[status];

/**
 * @param {Parameters} parameters
 * @returns {Page}
 */
export function threadsPage(parameters) {
  let limit = pageSize;
  const filter = () => {
    note({ flow: flow.value, status: status.value, user: user.value });
    limit = pageSize;
    load();
  };
  /**
   * @param {string} label
   * @param {string[][]} options
   * @param {string | undefined} chosen
   */
  const choice = (label, options, chosen) =>
    h("select", { "aria-label": label, onchange: filter }, options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
  const flow = choice("Flow", [["", "All flows"], ...catalog.flows.map(({ name }) => [name, name])], parameters.flow);
  const status = choice("Status", [["", "Any status"], ...Object.entries({ ...statuses, interrupted: "waiting or paused" })], parameters.status);
  const user = searchBox("User's exact name", parameters.user, filter);
  const list = h("div");
  const load = loader(list, async () => {
    const metadata = flow.value ? { graph_id: flow.value } : {};
    /** @type {Thread[]} */
    const threads = await call("POST threads/search", { limit: limit + 1, metadata, status: status.value, user_id: user.value.trim() });
    if (threads.length === 0 && (flow.value || status.value || user.value)) return empty("No thread matches", h("p", {}, "Try fewer filters."));
    if (threads.length === 0) return empty("No threads yet", h("p", {}, "Every conversation and run is kept as a thread."), h("a", { href: href("run") }, "Run a flow"));
    return [
      h("ul", { class: "cards threads", "aria-label": "Threads" }, threads.slice(0, limit).map((thread) => threadView(thread, load))),
      threads.length > limit && button("Show more", () => ((limit += pageSize), load())),
    ];
  });
  load();
  const refresh = button("Refresh", load, { icon: "back", kind: "bare" });
  return { element: h("div", { class: "scroll" }, h("div", { class: "sheet" }, h("div", { class: "heading" }, h("h1", {}, "Threads"), flow, status, user, refresh), list)) };
}

/**
 * @param {Thread} thread
 * @param {() => unknown} reload
 */
function threadView(thread, reload) {
  const { thread_id: id, metadata: { graph_id: flow }, values = {} } = thread;
  /** @type {Message[]} */
  const messages = values[flowNamed(flow)?.conversation ?? ""] ?? [];
  const texts = (flowNamed(flow)?.fields.map((f) => values[f.name]) ?? Object.values(values)).filter((v) => v && typeof v === "string");
  const gist = messages.find((m) => m.type === "human")?.content ?? texts.join(" · ");
  const facts = [flow, thread.user_id, spending(thread.usage)];
  return h("li", {},
    h("a", { class: "grow", href: href("run", { thread: id }) },
      h("span", { class: "title clip", lang: language(gist) }, gist.slice(0, 200) || shortID(id)),
      h("span", { class: "hint clip" }, facts.filter(Boolean).join(" · "), " · ", moment(thread.updated_at), " · ", h("code", {}, shortID(id)))),
    badge(statusOf(thread)),
    button("Delete this thread", () => deleteThread(id, reload), { icon: "trash", kind: "bare" }));
}
