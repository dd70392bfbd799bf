// Panes that stand side by side as far as the window has room, and else share tabs.
import { h } from "./dom.js";

/**
 * @param {[label: string, content: HTMLElement][]} contents the first get a column of their own first
 */
export function panes(contents) {
  const tabs = contents.map(([label], i) => h("button", { type: "button", role: "tab", "aria-controls": `pane-${i}`, onclick: () => choose(label) }, label));
  const panels = contents.map(([label, content], i) => h("section", { class: "pane", id: `pane-${i}`, "aria-label": label }, content));
  const bar = h("div", { class: "tabs", role: "tablist", onkeydown }, tabs);
  const element = h("div", { class: "panes" }, panels);
  let chosen = 0;
  let pinned = 0;

  function arrange() {
    pinned = [860, 1240].filter((width) => innerWidth >= width).length;
    element.dataset.columns = String(pinned + 1);
    if (bar.nextElementSibling !== panels[pinned]) panels[pinned].before(bar); // so that Tab reaches it in its place
    const active = Math.max(chosen, pinned);
    panels.forEach((panel, i) => {
      panel.hidden = i >= pinned && i !== active;
      panel.role = i < pinned ? null : "tabpanel";
      Object.assign(tabs[i], { hidden: i < pinned, ariaSelected: String(i === active), tabIndex: i === active ? 0 : -1 });
    });
  }

  /** @param {string} label */
  function choose(label) {
    chosen = contents.findIndex(([own]) => own === label);
    arrange();
  }

  /** @param {KeyboardEvent} event */
  function onkeydown({ key }) {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (!move) return;
    const shared = tabs.length - pinned;
    chosen = pinned + ((Math.max(chosen, pinned) - pinned + move + shared) % shared);
    arrange();
    tabs[chosen].focus();
  }

  arrange();
  addEventListener("resize", arrange);
  return { element, choose, close: () => removeEventListener("resize", arrange) };
}
