/** @import { ListedThread, Page } from "../../../types" */
/** @import { Parameters } from "../lib/route.js" */
import { call, path } from "../api.js";
import { catalog, flowNamed } from "../catalog.js";
import { h } from "../lib/dom.js";
import { language, moment, shortID, spending } from "../lib/format.js";
import { href, note } from "../lib/route.js";
import { badge, button, empty, loader, searchBox, statuses } from "../lib/widgets.js";
import { deleteThread } from "../run/actions.js";

const pageSize = 50;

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
  const status = choice("Status", [["", "Any status"], ...Object.entries(statuses)], parameters.status);
  const user = searchBox("Find a user", parameters.user, filter);
  const list = h("div");
  const load = loader(list, async () => {
    /** @type {ListedThread[]} */
    const threads = await call(path`GET threads?limit=${limit + 1}&flow=${flow.value}&status=${status.value}&user=${user.value.trim()}`);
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
 * @param {ListedThread} thread
 * @param {() => unknown} reload
 */
function threadView(thread, reload) {
  const { thread: id, flow, gist } = thread;
  const facts = [flow && !flowNamed(flow) ? `${flow} (not served)` : flow, thread.user, spending(thread.usage)];
  return h("li", {},
    h("a", { class: "grow", href: href("run", { thread: id }) },
      h("span", { class: "title clip", lang: language(gist) }, gist || shortID(id)),
      h("span", { class: "hint clip" }, facts.filter(Boolean).join(" · "), " · ", moment(thread.updated_at), " · ", h("code", {}, shortID(id)))),
    badge(thread.status),
    button("Delete this thread", () => deleteThread(id, reload), { icon: "trash", kind: "bare" }));
}
