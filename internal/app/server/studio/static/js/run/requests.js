// What the user asks of a thread: a run, an answer or an edit.
/** @import { Line, Question, Values } from "../../../types" */
/** @import { Upload } from "../lib/upload.js" */
/** @import { Session } from "./session.js" */
import { call, path } from "../api.js";
import { reason } from "../lib/format.js";
import { Live } from "./live.js";
import { varsOf } from "./vars.js";

/**
 * Sends a message, values for the state, or both.
 * @param {Session} session
 * @param {string} message
 * @param {Values} values
 * @param {Upload[]} files of the message
 */
export async function start(session, message, values, files) {
  const whole = files.length > 0 ? { role: "user", content: [message, ...files] } : message;
  const input = whole ? { ...values, [session.flow.conversation ?? "messages"]: [whole] } : values;
  const [context, shown] = [varsOf(session.flow), session.state.interrupts];
  const echo = message ? echoOf(message, session.asks ? shown[0] : undefined) : [];
  if (!session.flow.conversation && !session.asks) echo[0] = { type: "human", content: message, values };
  if (session.startsThread) return session.run("POST runs/stream", { input, context: { ...context, user_id: session.user }, on_completion: "keep" }, echo);
  if (!session.flow.conversation) await requireCurrent(session); // the form shows the thread's values
  return session.run(path`POST threads/${session.id}/runs/stream`, { input, context, interrupt_ids: shown.map((q) => q.id) }, echo);
}

/**
 * Resumes, or branches off.
 * @param {Session} session
 * @param {Values} body
 * @param {Line[]} [echo]
 */
export function resume(session, body, echo) {
  return session.run(path`POST threads/${session.id}/runs/stream`, { ...body, multitask_strategy: "reject" }, echo);
}

/**
 * @param {Session} session
 * @param {Question} question
 * @param {string} text
 */
export function answerQuestion(session, question, text) {
  return resume(session, { command: { resume: { [question.id]: text } } }, echoOf(text, question));
}

/**
 * Fails, and catches up, if the thread has a newer head than the page shows.
 * @param {Session} session
 */
export async function requireCurrent(session) {
  const { head } = await call(path`GET threads/${session.id}/timeline?limit=1`);
  if (session.busy || (head ?? "") === session.head) return;
  await session.refresh();
  throw new Error("The thread had moved on, so nothing was sent. The page has caught up.");
}

/**
 * Saves an edit as a new checkpoint, unless the thread has moved on.
 * @param {Session} session
 * @param {{values?: Values, replace?: Values}} change
 * @param {string} [checkpoint] by default the head
 */
export async function edit(session, change, checkpoint) {
  const seen = session.head;
  try {
    await call(path`POST threads/${session.id}/state`, { ...change, if_head: seen, checkpoint_id: checkpoint });
    [session.live, session.opened] = [new Live(), ""];
  } catch (error) {
    await session.refreshQuietly();
    throw session.head === seen ? error : new Error(`${reason(error)}. The page has caught up, so check it and try again.`);
  }
  await session.refresh();
  if (session.status === "waiting") await resume(session, {}); // its questions were worded from the old state
}

/**
 * Returns the user's turn as the server will list it.
 * @param {string} content
 * @param {Question} [question] that it answers
 * @returns {Line[]}
 */
function echoOf(content, question) {
  if (typeof question?.value === "string") return [{ type: "ai", content: question.value }, { type: "human", content }];
  return [{ type: "human", content, tool: question?.value.action_requests[0].name }];
}
