// What a run's events tell that the thread's state does not hold, or not yet.
/** @import { Line, Message } from "../../../types" */

export class Live {
  run = "";
  /** @type {Line[]} the user's turn, until the server has it */
  echo = [];
  /** @type {Message[]} as they were streamed */
  messages = [];
  /** @type {Map<string, {status: string, running: number}>} the flow's own nodes */
  nodes = new Map();
  /** @type {string[]} */
  notices = [];
  failure = "";
  refused = false;
  /** Whether the thread's stored path is this run's, and not still that of the one before. */
  marksHold = true;

  /**
   * Drops what the state now has.
   * @param {Message[]} stored
   */
  settle(stored) {
    const ids = new Set(stored.map((m) => m.id));
    this.messages = this.messages.filter((m) => !ids.has(m.id));
  }

  /**
   * @param {string} name
   * @param {any} data
   */
  hear(name, data) {
    if (name === "metadata") this.run = data.run_id;
    if (name === "error") [this.failure, this.refused] = [data.message, data.error === "refused"];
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
    else this.messages.push({ type, id, content, author: node });
  }

  /** @param {{event: string, node?: string, error?: string, text?: string}} line */
  #progress({ event, node = "", error, text = "" }) {
    if (event === "notice") this.notices.push(text);
    if (event === "retry") this.notices.push(`${node} is tried again: ${error}`);
    const outcome = { node_start: "running", node_end: error ? "failed" : "ran", node_wait: "waiting", skip: "skipped" }[event];
    if (!outcome || node.includes("/")) return;
    // The items of a for_each start and end one by one.
    const running = Math.max(0, (this.nodes.get(node)?.running ?? 0) + ({ running: 1, skipped: 0 }[outcome] ?? -1));
    this.nodes.set(node, { running, status: running > 0 ? "running" : outcome });
  }
}
