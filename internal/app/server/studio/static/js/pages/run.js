// A flow and one of its threads.
/** @import { Page, Thread } from "../../../types" */
/** @import { Parameters } from "../lib/route.js" */
import { call, path } from "../api.js";
import { catalog, flowNamed, unservedFlow } from "../catalog.js";
import { fill, h } from "../lib/dom.js";
import { shortID, spending } from "../lib/format.js";
import { same } from "../lib/json.js";
import { panes } from "../lib/panes.js";
import { current, go, href, note, reopen } from "../lib/route.js";
import { saved } from "../lib/saved.js";
import { badge, button, empty } from "../lib/widgets.js";
import { deleteThread, fork } from "../run/actions.js";
import { chatPane } from "../run/chat.js";
import { graphPane } from "../run/graph.js";
import { Session } from "../run/session.js";
import { statePane } from "../run/state.js";
import { timelinePane } from "../run/timeline.js";
import { editVars, varsOf } from "../run/vars.js";

const lastFlow = saved("flow");
const lastUser = saved("user");
const lastThread = saved("thread", () => sessionStorage);
const defaultUser = "default"; // as on the command line

/**
 * @param {Parameters} parameters
 * @returns {Promise<Page>}
 */
export async function runPage(parameters) {
  /** @type {Thread | undefined} */
  let thread;
  if (parameters.thread) thread = await call(path`GET threads/${parameters.thread}`);
  // Coming back from another page, go on where the user was, if that is still there.
  else if (!parameters.flow && lastThread.get()) thread = await call(path`GET threads/${lastThread.get()}`).catch(() => undefined);

  const name = thread?.metadata.graph_id ?? parameters.flow;
  const flow = name ? (flowNamed(name) ?? (thread && unservedFlow(name, thread.values))) : (flowNamed(lastFlow.get()) ?? catalog.flows.find((f) => !f.unready) ?? catalog.flows[0]);
  if (!flow) return { element: missingFlow(name), reloaded: reopen };

  const session = new Session(flow, lastUser.get() || defaultUser);
  session.id = thread?.thread_id ?? "";
  await session.refresh();
  lastFlow.set(flow.name);

  const layout = panes([
    [flow.conversation ? "Chat" : "Form", chatPane(session)],
    ["Graph", graphPane(session, () => layout.choose("Timeline"))],
    ["Timeline", timelinePane(session)],
    ["State", statePane(session)],
  ]);
  /** @type {HTMLSelectElement} */
  const flows = h("select", { "aria-label": "Flow", onchange: () => go("run", { flow: flows.value }) });
  /** @type {string[]} */
  let names = [];
  function listFlows() {
    const { name: own, unserved } = session.flow;
    names = catalog.flows.map((f) => f.name);
    return fill(flows, unserved && h("option", { selected: true, disabled: true }, `${own} (not served)`), names.map((value) => h("option", { value, selected: value === own }, value)));
  }
  return {
    element: h("div", { class: "run" }, toolbar(session, listFlows()), layout.element),
    reloaded() {
      const old = session.flow;
      // A thread stays with the name under which it ran. Without one, the page follows a new name.
      const added = catalog.flows.filter((f) => !names.includes(f.name));
      const renamed = session.id ? undefined : (added.find((f) => f.file === old.file) ?? (added.length === 1 ? added[0] : undefined));
      session.flow = flowNamed(old.name) ?? renamed ?? { ...old, unserved: true };
      if (!old.file && !session.flow.unserved) return reopen(); // it was only a guess
      if (session.flow.name !== old.name) note({ flow: session.flow.name });
      listFlows();
      session.changed();
    },
    close() {
      session.close();
      layout.close();
    },
  };
}

/** @param {string | undefined} name */
function missingFlow(name) {
  if (!name) return empty("No flow to run yet", h("p", {}, "Flows appear here once their files have no errors."));
  return empty(`This server has no flow named ${name}`,
    h("p", {}, "Name its file when you start graphrun serve."),
    catalog.flows.length > 0 && h("a", { href: href("run", { flow: catalog.flows[0].name }) }, `Open ${catalog.flows[0].name}`));
}

/**
 * @param {Session} session
 * @param {HTMLElement} flows
 */
function toolbar(session, flows) {
  const user = h("input", { value: session.user, placeholder: defaultUser, size: 10, autocomplete: "off", spellcheck: "false", oninput });
  const about = h("div", { class: "about" });
  const startAnew = () => go("run", { flow: (flowNamed(session.flow.name) ?? catalog.flows.find((f) => f.file === session.flow.file) ?? catalog.flows[0] ?? session.flow).name });
  const vars = button("Vars", () => editVars(session.flow).then(() => session.changed()), { icon: "form", kind: "bare" });
  const ofThread = [
    button("Fork this thread", () => fork(session), { icon: "fork", kind: "bare" }),
    button("Delete this thread", () => deleteThread(session.id, startAnew), { icon: "trash", kind: "bare" }),
    button("New thread", startAnew, { icon: "plus" }),
  ];
  function oninput() {
    session.user = user.value.trim() || defaultUser;
    lastUser.set(user.value.trim());
  }
  let shown = "";
  session.watch(() => {
    const { id, thread, flow, status } = session;
    const given = varsOf(flow);
    vars.classList.toggle("on", flow.vars.some((v) => v.name in given && !same(given[v.name], v.default)));
    const spent = thread ? spending(thread.usage) : "";
    const version = `${id} ${status} ${spent} ${flow.loaded_at}`;
    if (version === shown) return;
    shown = version;
    if (id && current().parameters.thread && current().parameters.thread !== id) history.pushState(null, ""); // so that Back leads to the thread that waits
    lastThread.set(id);
    if (id) note({ flow: undefined, thread: id });
    Object.assign(user, { readOnly: id !== "", title: id ? "A thread keeps its user" : "Whose memories the flow uses" });
    vars.hidden = flow.vars.length === 0;
    for (const action of ofThread) action.hidden = !id;
    fill(about, id && [h("code", { title: id }, shortID(id)), badge(status), spent && h("span", { class: "hint" }, spent)]);
  });
  return h("div", { class: "toolbar" }, h("label", {}, h("span", {}, "Flow"), flows), h("label", {}, h("span", {}, "User"), user), about, h("div", { class: "row" }, vars, ofThread));
}
