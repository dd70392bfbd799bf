// One thread as the server has it, and the run that is under way on it.
/** @import { Flow, Message, State, Step, Thread, Values } from "../../../types" */
/** @import { Upload } from "../lib/upload.js" */
import { Refusal, call, events, path, send } from "../api.js";
import { reason } from "../lib/format.js";
import { Live } from "./live.js";

const modes = ["values", "messages-tuple", "progress"];
const pageOfSteps = 100;
const rejoinDelay = 1000;

/** @type {Map<string, Values>} by flow, so that they outlast a thread */
const overrides = new Map();

export class Session {
  id = "";
  /** @type {Thread | undefined} */
  thread;
  /** @type {State} */
  state = { values: {}, next: [], tasks: [], interrupts: [] };
  /** @type {Step[]} of all branches, the newest first */
  steps = [];
  head = "";
  /** The checkpoint that the user is looking at, or "" to follow the head. */
  selected = "";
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

  /** The values in place of the flow's vars, as far as it still has those after a reload. */
  get vars() {
    const given = Object.entries(overrides.get(this.flow.name) ?? {});
    return Object.fromEntries(given.filter(([name]) => this.flow.vars.some((v) => v.name === name)));
  }

  set vars(values) {
    overrides.set(this.flow.name, values);
    this.changed();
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

  /** @param {string} checkpoint */
  select(checkpoint) {
    this.selected = checkpoint;
    this.changed();
  }

  /** Reads the thread, and joins a run that is under way on it. */
  async refresh() {
    if (!this.id) return;
    this.thread = /** @type {Thread} */ (await call(path`GET threads/${this.id}`));
    const [state] = await Promise.all([call(path`GET threads/${this.id}/state`), this.#readSteps()]);
    Object.assign(this, { state, user: this.thread.user_id ?? this.user, trouble: "" });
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
    if (!open) return this.#refreshSoon(); // it has just ended, or the command line is running it
    await this.#run(path`GET threads/${this.id}/runs/${open.run_id}/stream?stream_mode=` + modes.join("&stream_mode="));
  }

  #refreshSoon() {
    setTimeout(() => this.#closed.signal.aborted || this.#refreshQuietly(), rejoinDelay);
  }

  async #refreshQuietly() {
    try {
      await this.refresh();
    } catch (error) {
      this.trouble = reason(error);
      if (!(error instanceof Refusal)) this.#refreshSoon();
      this.changed();
    }
  }

  /**
   * Sends a message, values for the state, or both.
   * @param {string} message
   * @param {Values} values
   * @param {Upload[]} files of the message
   */
  start(message, values, files) {
    const whole = files.length > 0 ? { role: "user", content: [message, ...files] } : message;
    const input = whole ? { ...values, [this.flow.conversation ?? "messages"]: [whole] } : values;
    const shown = this.state.interrupts.map((q) => q.id); // the message must answer no other
    if (this.id) return this.#request(path`POST threads/${this.id}/runs/stream`, { input, context: this.vars, interrupt_ids: shown }, message);
    return this.#request("POST runs/stream", { input, context: { ...this.vars, user_id: this.user }, on_completion: "keep" }, message);
  }

  /**
   * Resumes, answers, or branches off.
   * @param {Values} body
   * @param {string} [said] by the user, to show until the state has it
   */
  resume(body, said) {
    return this.#request(path`POST threads/${this.id}/runs/stream`, { ...body, multitask_strategy: "reject" }, said);
  }

  /**
   * @param {string} route
   * @param {Values} body
   * @param {string} [said]
   */
  #request(route, body, said) {
    if (this.busy) throw new Error("A run is under way. Wait for it, or stop it first.");
    return this.#run(route, { ...body, assistant_id: this.flow.name, stream_mode: modes }, said);
  }

  /**
   * Settles once the server has accepted the run, and follows it from there.
   * @param {string} route
   * @param {Values} [body]
   * @param {string} [said]
   */
  async #run(route, body, said) {
    this.busy = true;
    this.changed();
    try {
      const response = await send(route, body, this.#closed.signal);
      const branches = Boolean(body?.checkpoint_id);
      const answers = body?.command?.resume;
      const asked = branches ? [] : this.state.interrupts.filter((q) => !answers || answers[q.id] !== undefined);
      this.live = this.live.next({ said, asked, branches, stored: Boolean(this.flow.conversation) });
      this.live.marksHold = !body || (!branches && this.state.interrupts.length > 0);
      this.state = { ...this.state, next: [], tasks: [], interrupts: [] };
      this.select("");
      this.#follow(response);
    } catch (error) {
      this.busy = false;
      this.changed();
      if (error instanceof Refusal && error.status === 409) await this.#refreshQuietly(); // the page was behind
      throw error;
    }
  }

  /** @param {Response} response */
  async #follow(response) {
    for await (const [name, data] of events(response)) {
      if (name === "metadata") this.id = data.thread_id;
      if (name === "values" && !data.__interrupt__) {
        this.state.values = data;
        this.live.settle(this.messages);
      }
      if (name === "progress" && data.event === "checkpoint") this.#readStepsInTurn();
      this.live.hear(name, data);
      this.changed();
    }
    if (this.#closed.signal.aborted) return;
    await this.#refreshQuietly();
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
   * Saves an edit as a new checkpoint.
   * @param {{values?: Values, replace?: Values}} edit
   * @param {string} [checkpoint] by default the head
   */
  async edit(edit, checkpoint) {
    await call(path`POST threads/${this.id}/state`, { ...edit, checkpoint_id: checkpoint === this.head ? null : checkpoint });
    this.live = new Live();
    this.selected = "";
    await this.refresh();
  }

  /**
   * @param {string} checkpoint
   * @returns {Promise<State>}
   */
  stateAt(checkpoint) {
    return call(path`GET threads/${this.id}/state/${checkpoint}`);
  }
}

/**
 * Returns a function that does work, once more if it is called meanwhile, and ignores its failure.
 * @param {() => Promise<unknown>} work
 */
function coalesced(work) {
  let calls = 0;
  return async () => {
    if (calls++ > 0) return;
    while (calls > 0) {
      calls = 1;
      await work().catch(() => {});
      calls--;
    }
  };
}
