// The form of the state's fields. It shows the values with which the next run will begin.
/** @import { Field, Values } from "../../../types" */
/** @import { NamedField } from "../lib/form.js" */
/** @import { Session } from "./session.js" */
import { schemaOf } from "../catalog.js";
import { h, keyedList } from "../lib/dom.js";
import { form } from "../lib/form.js";
import { stringify } from "../lib/json.js";

/** @param {Session} session */
export function stateInputs(session) {
  const list = h("div", { class: "fields" });
  const element = h("details", { class: "inputs" }, h("summary", {}, "Values for the state"), list);
  const show = keyedList(list);
  let fields = form({}, {});
  let made = "";

  /**
   * @param {Values} held by the thread
   * @param {NamedField[]} edited
   */
  function build(held, edited) {
    const { flow } = session;
    const answers = Boolean(flow.conversation) && session.status === "waiting";
    /** @type {Values} */
    const values = {};
    const own = flow.fields.filter((f) => f.name !== flow.conversation).map((f) => {
      const lasts = Object.hasOwn(held, f.name) && (answers || !flow.per_run.includes(f.name));
      const [now, required] = lasts ? [held[f.name], false] : [f.default, f.required];
      // Showing the present value would add it to itself.
      if (flow.reduced.includes(f.name) && !f.schema.properties) return { ...noted(f, `What you give is combined with ${brief(now)}.`), required, default: undefined };
      if (lasts) values[f.name] = now;
      const names = f.type.includes("file") ? [now].flat().map((file) => file?.name).filter(Boolean).join(", ") : "";
      return { ...(names ? noted(f, `Now ${names}.`) : f), required };
    });
    fields = form(schemaOf(own), values, edited);
    show(fields.elements.map((field) => [field, () => field]));
    element.hidden = own.length === 0;
    return own;
  }

  session.watch(() => {
    const { flow, head, status } = session;
    const version = `${flow.loaded_at} ${head} ${status}`;
    if (version === made || (session.busy && made)) return;
    const own = build(session.startsThread ? {} : session.state.values, fields.edited());
    if (!made) element.open = !session.id && (!flow.conversation || own.some((f) => f.required));
    made = version;
  });

  return {
    element,
    changed: () => fields.changed(),
    changes: () => fields.changes(),
    /**
     * A form keeps what was typed for one run, so that it can be varied for the next.
     * @param {Values} values
     */
    sent(values) {
      const { flow, state } = session;
      build({ ...state.values, ...values }, fields.edited().filter((f) => !flow.conversation && flow.per_run.includes(f.name)));
      [made, element.open] = ["sent", false];
    },
  };
}

/**
 * @param {Field} f
 * @param {string} text
 */
const noted = (f, text) => ({ ...f, description: `${f.description} ${text}`.trim() });

/** @param {unknown} value */
function brief(value) {
  const text = stringify(value);
  return text.length > 60 ? `${text.slice(0, 60)}…` : text;
}
