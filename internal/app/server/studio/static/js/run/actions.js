// Ways to change a thread's past. None erases anything: each adds a branch or a copy.
/** @import { Message, Step, Thread } from "../../../types" */
/** @import { Session } from "./session.js" */
import { call, path } from "../api.js";
import { schemaOf } from "../catalog.js";
import { confirmLoss, dialog } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { field, form } from "../lib/form.js";
import { shortID } from "../lib/format.js";
import { same } from "../lib/json.js";
import { go } from "../lib/route.js";
import { toast } from "../lib/widgets.js";
import { edit, requireCurrent, resume } from "./requests.js";
import { varsOf } from "./vars.js";

/**
 * @param {Session} session
 * @param {string} [checkpoint]
 */
export async function fork(session, checkpoint) {
  /** @type {Thread} */
  const copy = await call(path`POST threads/${session.id}/copy`, { checkpoint_id: checkpoint === session.head ? null : checkpoint });
  go("run", { thread: copy.thread_id });
  toast(`Forked. You are now in the copy, ${shortID(copy.thread_id)}.`);
}

/**
 * @param {string} id
 * @param {() => unknown} then
 */
export const deleteThread = (id, then) =>
  confirmLoss(`Delete thread ${shortID(id)}?`, "Its messages and checkpoints are erased for good. Memories stay if its runs named a user.", "Delete", async () => {
    await call(path`DELETE threads/${id}`);
    await then();
  });

/**
 * Returns the messages at a checkpoint that the user has reworded since, so that going back keeps that.
 * @param {Session} session
 * @param {string} checkpoint
 * @returns {Promise<Message[]>}
 */
async function rewordedSince(session, checkpoint) {
  const { line, flow: { conversation } } = session;
  const later = line.slice(0, Math.max(0, line.findIndex((step) => step.checkpoint === checkpoint))).reverse();
  /** @type {Map<string, string>} */
  const texts = new Map(later.flatMap(({ source, writes }) => writes.flatMap(({ field, op, value }) => {
    if (field !== conversation) return [];
    if (source === "input" && op === "replace") return value.slice(0, -1); // the last is that run's own message
    return source === "update" && ["replace", "set"].includes(op) ? value : [];
  })).map((m) => [m.id, m.content]));
  if (texts.size === 0) return [];
  /** @type {Message[]} */
  const then = (await session.stateAt(checkpoint)).values[conversation ?? ""] ?? [];
  return then.flatMap((m) => ((texts.get(m.id) ?? m.content) === m.content ? [] : [{ ...m, content: texts.get(m.id) ?? "" }]));
}

/**
 * Goes on from a checkpoint, with the user's vars and saved edits of messages.
 * @param {Session} session
 * @param {string} checkpoint
 * @param {string} [answer] to the question that comes next
 */
export async function rerun(session, checkpoint, answer) {
  await requireCurrent(session);
  const reworded = await rewordedSince(session, checkpoint);
  const update = reworded.length > 0 ? { [session.flow.conversation ?? ""]: reworded } : undefined;
  await resume(session, { checkpoint_id: checkpoint, context: varsOf(session.flow), command: { update, resume: answer } });
}

/**
 * @param {Session} session
 * @param {string} checkpoint
 */
export async function editState(session, checkpoint) {
  const seen = session.head;
  const { values, next, interrupts } = await session.stateAt(checkpoint);
  const fields = form({ ...schemaOf(session.flow.fields), required: [] }, values);
  async function save() {
    const replace = fields.changes();
    if (checkpoint !== seen) return edit(session, { replace }, checkpoint);
    // After a refusal the page has caught up, and the edit can go on top if its fields are as they were.
    const moved = session.head === seen ? undefined : Object.keys(replace).find((name) => !same(values[name], session.state.values[name]));
    if (moved) throw new Error(`${moved} has changed since you began, and saving would undo that. Cancel, and edit it anew.`);
    return edit(session, { replace });
  }
  const andRun = { label: "Save and run", run: () => save().then(() => rerun(session, session.head)) };
  const effect = checkpoint === seen ? "The edit becomes a new checkpoint." : "The edit starts a new branch here; the later checkpoints are kept.";
  const then = interrupts.length > 0 ? " The waiting step then asks again, with the new values." : next.length > 0 && ` Next to run: ${next.join(", ")}.`;
  const actions = next.length > 0 && interrupts.length === 0 ? [andRun] : [];
  return dialog("Edit the state", [h("p", { class: "hint" }, effect, then), ...fields.elements], ...actions, { label: "Save", run: save });
}

/**
 * Finds the step that added a message, reading older steps if need be.
 * @param {Session} session
 * @param {Message} message
 * @returns {Promise<Step | undefined>}
 */
export async function originOf(session, message) {
  const adds = (/** @type {Step} */ step) =>
    [...step.writes, ...step.runs.flatMap((run) => run.writes)].some(({ field, op, value }) => field === session.flow.conversation &&
      (op === "append" ? value.some((/** @type {Message} */ m) => m.id === message.id) : op === "replace" && step.source === "input" && value.at(-1).id === message.id));
  while (!session.line.some(adds) && session.hasOlderSteps) await session.readOlderSteps();
  return session.line.find(adds);
}

/**
 * @param {Session} session
 * @param {Message} message
 */
export async function answerAgain(session, message) {
  const step = await originOf(session, message);
  if (step?.source !== "step" || !step.parent) throw new Error("No step that the thread still has wrote this message.");
  await rerun(session, step.parent);
}

/**
 * A rerun asks a step's questions from the first, so it can change only that one's answer.
 * @param {Step} step
 * @param {Message} message
 */
function isFirstAnswer(step, message) {
  const added = step.runs.flatMap((run) => run.writes).flatMap((write) => (write.op === "append" ? write.value : []));
  return added.find((m) => m?.role === "user")?.id === message.id;
}

/**
 * Returns what an input gave to the fields that a new run resets.
 * @param {Session} session
 * @param {Step} step
 */
async function perRunInput(session, step) {
  const { values } = await session.stateAt(step.checkpoint);
  const given = session.flow.fields.filter((f) => session.flow.per_run.includes(f.name) && (f.required || !same(values[f.name], f.default)));
  return Object.fromEntries(given.map((f) => [f.name, values[f.name]]));
}

/**
 * @param {Session} session
 * @param {Message} message
 */
export async function editMessage(session, message) {
  const step = message.type === "human" ? await originOf(session, message) : undefined;
  const text = field("Message", { type: "string" }, message.content, true);
  const withEdit = (/** @type {Message[]} */ others) => ({ [session.flow.conversation ?? ""]: [...others, { ...message, content: text.read() }] });
  function save() {
    if (session.messages.find((m) => m.id === message.id)?.content !== message.content) throw new Error("This message has been changed or removed since you began.");
    return edit(session, { values: withEdit([]) });
  }
  /** @param {Step} from */
  async function saveAndRerun(from) {
    if (from.source !== "input") return rerun(session, from.parent ?? "", text.read());
    await requireCurrent(session);
    const [given, reworded] = await Promise.all([perRunInput(session, from), rewordedSince(session, from.checkpoint)]);
    const input = { ...given, ...withEdit(reworded.filter((m) => m.id !== message.id)) };
    return resume(session, { checkpoint_id: from.checkpoint, input, context: varsOf(session.flow) });
  }
  const actions = [{ label: "Save", run: save }];
  if (step && (step.source === "input" || isFirstAnswer(step, message))) actions.unshift({ label: "Save and rerun", run: () => saveAndRerun(step) });
  const hint = `Save changes only this message.${actions.length > 1 ? " A rerun answers it anew, on a new branch." : ""}`;
  return dialog("Edit the message", [text.element, h("p", { class: "hint" }, hint)], ...actions);
}
