// What a run's events tell that the thread's state does not hold, or not yet.
/** @import { Message, Question } from "../../../types" */

let echoes = 0;

export class Live {
  run = "";
  /** @type {(Message & {node?: string})[]} Those with a node were streamed; the others echo the user's turn. */
  messages = [];
  /** @type {Map<string, {status: string, running: number}>} the flow's own nodes */
  nodes = new Map();
  /** @type {string[]} */
  notices = [];
  failure = "";
  cancelled = false;
  /** Whether the thread's stored path is this run's, and not still that of the one before. */
  marksHold = true;

  /** @type {string | undefined} */
  #lastStored;

  /**
   * Returns what is known as the next run begins.
   * @param {{said?: string, asked: Question[], branches: boolean, stored: boolean}} turn stored says that the flow keeps messages
   */
  next({ said, asked, branches, stored }) {
    const live = new Live();
    live.#lastStored = this.#lastStored;
    if (!branches && !stored) live.messages = [...this.messages];
    // An ask stores its questions and answers only once it accepts one.
    if (stored && asked.length > 0) live.messages = this.messages.filter((m) => !m.node);
    if (said && asked.length === 1 && typeof asked[0].value === "string") live.#echo("ai", asked[0].value);
    if (said) live.#echo("human", said);
    return live;
  }

  /**
   * @param {Message["type"]} type
   * @param {string} content
   */
  #echo(type, content) {
    this.messages.push({ type, content, id: `echo-${++echoes}` });
  }

  /**
   * Drops what the state now has.
   * @param {Message[]} stored
   */
  settle(stored) {
    const ids = new Set(stored.map((m) => m.id));
    const grown = stored.at(-1)?.id !== this.#lastStored;
    this.messages = this.messages.filter((m) => (m.node ? !ids.has(m.id) : !grown));
    this.#lastStored = stored.at(-1)?.id;
  }

  /**
   * @param {string} name
   * @param {any} data
   */
  hear(name, data) {
    if (name === "metadata") this.run = data.run_id;
    if (name === "error") this.failure = data.message;
    if (name === "messages") this.#token(data[0], data[1].langgraph_node);
    if (name === "progress") this.#progress(data);
  }

  /**
   * @param {Message | {type: "remove", id: string, content: string}} piece
   * @param {string} node
   */
  #token({ type, id, content }, node) {
    if (type === "remove") this.messages = this.messages.filter((m) => m.id !== id);
    if (type !== "ai" || !content) return;
    const begun = this.messages.find((m) => m.id === id);
    if (begun) begun.content += content;
    else this.messages.push({ type, id, content, node });
  }

  /** @param {{event: string, node?: string, error?: string, text?: string, status?: string}} line */
  #progress({ event, node = "", error, text = "", status }) {
    if (event === "notice") this.notices.push(text);
    if (event === "end") this.cancelled = status === "cancelled";
    if (event === "retry") this.notices.push(`${node} is tried again: ${error}`);
    const outcome = { node_start: "running", node_end: error ? "failed" : "ran", node_wait: "waiting", skip: "skipped" }[event];
    if (!outcome || node.includes("/")) return;
    // The items of a for_each start and end one by one.
    const running = Math.max(0, (this.nodes.get(node)?.running ?? 0) + ({ running: 1, skipped: 0 }[outcome] ?? -1));
    this.nodes.set(node, { running, status: running > 0 ? "running" : outcome });
  }
}
