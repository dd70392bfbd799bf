// The frame around the pages: navigation, theme, the key, and reloaded flows.
/** @import { Page } from "../../types" */
/** @import { Parameters } from "./lib/route.js" */
import { Refusal, apiKey, call } from "./api.js";
import { catalog, findings, loadFlows } from "./catalog.js";
import { fill, focusWithin, h } from "./lib/dom.js";
import { current, href } from "./lib/route.js";
import { saved } from "./lib/saved.js";
import { button, empty, failure, loading } from "./lib/widgets.js";
import { memoryPage } from "./pages/memory.js";
import { runPage } from "./pages/run.js";
import { threadsPage } from "./pages/threads.js";

/** @type {Map<string, {label: string, open: (parameters: Parameters) => Page | Promise<Page>}>} */
const pages = new Map([
  ["run", { label: "Run", open: runPage }],
  ["threads", { label: "Threads", open: threadsPage }],
  ["memory", { label: "Memory", open: memoryPage }],
]);

const [top, notes, main] = ["top", "findings", "page"].map((id) => /** @type {HTMLElement} */ (document.getElementById(id)));
const links = new Map([...pages].map(([name, { label }]) => [name, h("a", { href: href(name) }, label)]));
const theme = saved("theme");

/** @type {Page | undefined} */
let shown;
let visits = 0;
let connected = false;

/** @param {() => Page | Promise<Page>} open */
async function show(open) {
  const visit = ++visits;
  shown?.close?.();
  shown = undefined;
  fill(main, loading());
  /** @type {Page} */
  let page;
  try {
    page = await open();
  } catch (error) {
    const gone = error instanceof Refusal && error.status === 404;
    const way = h("a", { href: href("threads") }, "See all threads");
    page = { element: gone ? empty("Not found", h("p", { role: "alert" }, error.message), way) : failure(error, navigate) };
  }
  if (visit !== visits) return page.close?.();
  shown = page;
  fill(main, page.element);
  focusWithin(main);
}

function navigate() {
  const { page, parameters } = current();
  for (const [name, link] of links) link.ariaCurrent = name === page ? "page" : null;
  const { label, open } = pages.get(page) ?? { label: "Not found", open: () => ({ element: empty("There is no such page") }) };
  document.title = `${label} · graphrun studio`;
  return show(async () => {
    if (!connected) {
      [catalog.info] = await Promise.all([call("GET info"), reloadFlows()]);
      connected = true;
    }
    return open(parameters);
  });
}

async function reloadFlows() {
  if (!(await loadFlows())) return;
  fill(notes, findings());
  shown?.reloaded?.();
}

function keyPage() {
  const wrong = apiKey.get() !== "";
  const input = h("input", { type: "password", required: true, autocomplete: "off", "aria-label": "API key", "data-focus": true });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    apiKey.set(input.value.trim());
    navigate();
  };
  return {
    element: empty("This server needs its key",
      h("p", {}, "Enter the key that was given as --api-key. This tab keeps it until it is closed."),
      h("form", { class: "row", onsubmit }, input, h("button", { class: "primary" }, "Open")),
      wrong && h("p", { class: "problem", role: "alert" }, "The server did not accept that key.")),
  };
}

/** Choosing what the system has goes back to following it. */
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (theme.get() || system) === "dark" ? "light" : "dark";
  theme.set(next === system ? "" : next);
  document.documentElement.dataset.theme = theme.get();
}

document.documentElement.dataset.theme = theme.get();
fill(top,
  h("span", { class: "brand" }, h("img", { src: "studio/icon.svg", alt: "", width: 24, height: 24 }), h("span", {}, "graphrun ", h("span", {}, "studio"))),
  h("nav", {}, [...links.values()]),
  button("Switch between light and dark", switchTheme, { icon: "theme", kind: "bare" }));

addEventListener("hashchange", navigate);
addEventListener("unauthorized", () => {
  connected = false;
  show(keyPage);
});
setInterval(() => {
  // A failure here can wait: the next thing that the user does reports it.
  if (connected && catalog.info.watch && !document.hidden) reloadFlows().catch(() => {});
}, 1500);
navigate();
