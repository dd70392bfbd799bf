// One thread as the server has it, and the run that is under way on it.
/** @import { Dialogue, Flow, Line, Message, State, Step, Thread, Values } from "../../../types" */
import { Refusal, call, events, path, send } from "../api.js";
import { coalesced } from "../lib/coalesced.js";
import { reason } from "../lib/format.js";
import { Live } from "./live.js";

const modes = ["values", "messages-tuple", "progress"];
const pageOfSteps = 100;
const rejoinDelay = 1000;

/** @type {State} */
const blank = { values: {}, next: [], tasks: [], interrupts: [] };
/** @type {Dialogue} */
const silence = { status: "done", lines: [], has_earlier: false };

export class Session {
  id = "";
  /** @type {Thread | undefined} */
  thread;
  state = blank;
  dialogue = silence;
  /** @type {Step[]} of all branches, the newest first */
  steps = [];
  head = "";
  /** The open row of the timeline: a checkpoint, with "/N" for a failed try of the step after it. */
  opened = "";
  live = new Live();
  busy = false;
  /** Why the server could not be read. */
  trouble = "";

  #limit = pageOfSteps;
  #reads = 0;
  #closed = new AbortController();
  /** @type {(() => void)[]} */
  #views = [];
  #frame = 0;

  /**
   * @param {Flow} flow
   * @param {string} user
   */
  constructor(flow, user) {
    this.flow = flow;
    this.user = user;
  }

  /** @returns {Message[]} */
  get messages() {
    return this.state.values[this.flow.conversation ?? ""] ?? [];
  }

  /** Where the latest run stands, which is unknown while the server cannot be read. */
  get status() {
    if (this.busy) return "running";
    if (this.trouble) return "unknown";
    return this.thread?.status === "busy" && this.dialogue.status !== "unfinished" ? "running" : this.dialogue.status;
  }

  /** Whether the message box answers a question. */
  get asks() {
    const [question, ...others] = this.state.interrupts;
    return typeof question?.value === "string" && others.length === 0;
  }

  /** Whether the next input gets a new thread. A waiting one would take a form's next job for its answer. */
  get startsThread() {
    return !this.id || (!this.flow.conversation && this.state.interrupts.length > 0 && !this.asks);
  }

  /** The checkpoint that the user is looking at, or "" to follow the head. */
  get selected() {
    return this.opened.split("/")[0];
  }

  get hasOlderSteps() {
    return this.steps.length === this.#limit;
  }

  /** The steps that led to the head, the newest first. */
  get line() {
    let wanted = /** @type {string | null} */ (this.head);
    return this.steps.filter((step) => step.checkpoint === wanted && ((wanted = step.parent), true));
  }

  /** @param {() => void} view is called now, and at most once a frame after changes */
  watch(view) {
    this.#views.push(view);
    view();
  }

  changed() {
    if (this.#frame) return;
    this.#frame = requestAnimationFrame(() => {
      this.#frame = 0;
      if (!this.#closed.signal.aborted) for (const view of this.#views) view();
    });
  }

  /** Stops listening. A run goes on without its page. */
  close() {
    this.#closed.abort();
  }

  /** @param {string} row */
  select(row) {
    this.opened = row;
    this.changed();
  }

  /** Reads the thread, and joins a run that is under way on it. */
  async refresh() {
    if (!this.id) return;
    this.thread = /** @type {Thread} */ (await call(path`GET threads/${this.id}`));
    const said = path`GET threads/${this.id}/dialogue?limit=${this.flow.conversation ? 0 : this.#limit}`;
    const [state, dialogue] = await Promise.all([call(path`GET threads/${this.id}/state`), call(said), this.#readSteps()]);
    if (!this.live.refused) this.live.echo = [];
    Object.assign(this, { state, dialogue, user: this.thread.user_id ?? this.user, trouble: "" });
    this.live.settle(this.messages);
    this.changed();
    if (this.thread.status === "busy" && !this.busy) await this.#rejoin();
  }

  async #readSteps() {
    const read = ++this.#reads;
    const { head, steps } = await call(path`GET threads/${this.id}/timeline?limit=${this.#limit}`);
    if (read === this.#reads) Object.assign(this, { head: head ?? "", steps });
    this.changed();
  }

  readOlderSteps() {
    this.#limit += pageOfSteps;
    return this.#readSteps();
  }

  async #rejoin() {
    /** @type {{run_id: string, status: string}[]} */
    const runs = await call(path`GET threads/${this.id}/runs`);
    const open = runs.findLast((run) => ["pending", "running"].includes(run.status));
    // It has just ended, the command line is running it, or it waits for a server to take it over.
    if (!open || this.dialogue.status === "unfinished") return this.#refreshSoon();
    await this.run(path`GET threads/${this.id}/runs/${open.run_id}/stream?stream_mode=` + modes.join("&stream_mode="));
  }

  #refreshSoon() {
    setTimeout(() => this.#closed.signal.aborted || this.refreshQuietly(), rejoinDelay);
  }

  /** Shows a failure as the thread's trouble, and tries again. */
  async refreshQuietly() {
    try {
      await this.refresh();
    } catch (error) {
      this.trouble = reason(error);
      if (!(error instanceof Refusal)) this.#refreshSoon();
      this.changed();
    }
  }

  /**
   * Settles once the server has accepted the run, and follows it from there.
   * @param {string} route
   * @param {Values} [body] none to join a run
   * @param {Line[]} [echo]
   */
  async run(route, body, echo = []) {
    if (this.busy) throw new Error("A run is under way. Wait for it, or stop it first.");
    this.busy = true;
    this.changed();
    try {
      const response = await send(route, body && { ...body, assistant_id: this.flow.name, stream_mode: modes }, this.#closed.signal);
      const from = body?.checkpoint_id === this.head ? undefined : body?.checkpoint_id;
      if (body?.on_completion) Object.assign(this, { thread: undefined, steps: [], head: "", dialogue: silence, state: blank });
      if (from) this.dialogue = { ...this.dialogue, lines: this.dialogue.lines.filter((line) => line.checkpoint && line.checkpoint <= from) };
      this.live = Object.assign(new Live(), { echo, marksHold: !body || (!from && this.state.interrupts.length > 0) });
      this.state = { ...blank, values: this.state.values };
      this.select("");
      this.#follow(response);
    } catch (error) {
      this.busy = false;
      this.changed();
      if (error instanceof Refusal && error.status === 409) await this.refreshQuietly(); // the page was behind
      throw error;
    }
  }

  /** @param {Response} response */
  async #follow(response) {
    for await (const [name, data] of events(response)) {
      if (name === "metadata") this.id = data.thread_id;
      if (name === "values" && !data.__interrupt__) {
        const last = this.messages.at(-1)?.id;
        this.state.values = data;
        // An ask stores its questions and answers once it accepts one.
        if (this.messages.at(-1)?.id !== last) [this.live.echo, this.dialogue] = [[], silence];
        this.live.settle(this.messages);
      }
      if (name === "progress" && data.event === "checkpoint") this.#readStepsInTurn();
      this.live.hear(name, data);
      this.changed();
    }
    if (this.#closed.signal.aborted) return;
    await this.refreshQuietly();
    this.busy = false;
    this.live.nodes.clear();
    if (this.thread?.status === "busy") this.#refreshSoon();
    this.changed();
  }

  // If the server cannot be read, the refresh at the end of the run says so.
  #readStepsInTurn = coalesced(async () => {
    const live = this.live;
    await this.#readSteps();
    live.marksHold = true;
  });

  stop() {
    return call(path`POST threads/${this.id}/runs/${this.live.run}/cancel`);
  }

  /**
   * @param {string} checkpoint
   * @returns {Promise<State>}
   */
  stateAt(checkpoint) {
    return call(path`GET threads/${this.id}/state/${checkpoint}`);
  }
}
