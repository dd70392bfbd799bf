// Ways to change a thread's past. None erases anything: each adds a branch or a copy.
/** @import { Message, Step, Thread } from "../../../types" */
/** @import { Session } from "./session.js" */
import { call, path } from "../api.js";
import { schemaOf } from "../catalog.js";
import { confirmLoss, dialog } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { field, form } from "../lib/form.js";
import { shortID } from "../lib/format.js";
import { go } from "../lib/route.js";
import { toast } from "../lib/widgets.js";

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
 * @param {Session} session
 * @param {string} checkpoint
 */
export const rerun = (session, checkpoint) => session.resume({ checkpoint_id: checkpoint });

/**
 * @param {Session} session
 * @param {string} checkpoint
 */
export async function editState(session, checkpoint) {
  const { values, next } = await session.stateAt(checkpoint);
  const fields = form({ ...schemaOf(session.flow.fields), required: [] }, values);
  const save = () => session.edit({ replace: fields.changes() }, checkpoint);
  const andRun = { label: "Save and run", run: () => save().then(() => session.resume({})) };
  const effect = checkpoint === session.head ? "The edit becomes a new checkpoint." : "The edit starts a new branch here; the later checkpoints are kept.";
  const hint = h("p", { class: "hint" }, effect, next.length > 0 && ` Next to run: ${next.join(", ")}.`);
  return dialog("Edit the state", [hint, ...fields.elements], ...(next.length > 0 ? [andRun] : []), { label: "Save", run: save });
}

/**
 * Finds the step that added a message, reading older steps if need be.
 * @param {Session} session
 * @param {Message} message
 * @returns {Promise<Step | undefined>}
 */
export async function originOf(session, message) {
  const adds = (/** @type {Step} */ step) =>
    [...step.writes, ...step.runs.flatMap((run) => run.writes)].some((write) =>
      write.field === session.flow.conversation && (write.op === "append" || (write.op === "replace" && step.source === "input")) &&
      write.value.some((/** @type {Message} */ m) => m.id === message.id));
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
  const given = session.flow.fields.filter((f) => session.flow.per_run.includes(f.name) && JSON.stringify(values[f.name]) !== JSON.stringify(f.default));
  return Object.fromEntries(given.map((f) => [f.name, values[f.name]]));
}

/**
 * @param {Session} session
 * @param {Message} message
 */
export async function editMessage(session, message) {
  const step = message.type === "human" ? await originOf(session, message) : undefined;
  const text = field("Message", { type: "string" }, message.content, true);
  const edited = () => ({ [session.flow.conversation ?? ""]: [{ ...message, content: text.read() }] });
  const actions = [{ label: "Save", run: () => session.edit({ values: edited() }) }];
  if (step && (step.source === "input" || isFirstAnswer(step, message))) {
    const given = step.source === "input" ? await perRunInput(session, step) : {};
    const request = () => step.source === "input"
      ? { checkpoint_id: step.checkpoint, input: { ...given, ...edited() }, context: session.vars }
      : { checkpoint_id: step.parent, command: { resume: text.read() } };
    actions.unshift({ label: "Save and rerun", run: () => session.resume(request()) });
  }
  const hint = `Save changes only this message.${actions.length > 1 ? " A rerun answers it anew, on a new branch." : ""}`;
  return dialog("Edit the message", [text.element, h("p", { class: "hint" }, hint)], ...actions);
}

/** @param {Session} session */
export function editVars(session) {
  const fields = form(schemaOf(session.flow.vars), session.vars);
  const hint = h("p", { class: "hint" }, "They apply to your runs of this flow until you reload the page. The flow's file stays as it is.");
  return dialog("Vars", [hint, ...fields.elements],
    { label: "Use", run: () => (session.vars = { ...session.vars, ...fields.changes() }) },
    { label: "Reset", run: () => (session.vars = {}) });
}
