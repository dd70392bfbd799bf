/** @import { Session } from "./session.js" */
import { h } from "../lib/dom.js";
import { button, empty, loader } from "../lib/widgets.js";
import { editState } from "./actions.js";
import { valuesView } from "./values.js";

/**
 * The state at the selected checkpoint, or else as it is now.
 * @param {Session} session
 */
export function statePane(session) {
  const element = h("div", { class: "scroll state" });
  const load = loader(element, async () => {
    const { selected, head } = session;
    if (!head) return empty("No state yet", h("p", {}, "The first run gives each field its value."));
    const { values } = selected ? await session.stateAt(selected) : session.state;
    return [
      h("div", { class: "row" },
        h("span", { class: "hint grow" }, selected ? "At the selected checkpoint" : "Now"),
        selected && button("Show the latest", () => session.select("")),
        !session.flow.unserved && button("Edit state", () => editState(session, selected || session.head), { icon: "edit" })),
      valuesView(session, values),
    ];
  });
  /** @type {unknown[]} */
  let shown = [];
  session.watch(() => {
    const wanted = [session.flow, session.selected || session.state.values, Boolean(session.head)];
    if (wanted.some((part, i) => part !== shown[i])) load();
    shown = wanted;
  });
  return element;
}
