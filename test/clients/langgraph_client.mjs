// Drives a server with the official LangGraph client. clients_test.go starts it.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import process from "node:process";
import test from "node:test";
import { setTimeout } from "node:timers/promises";

import { Client } from "@langchain/langgraph-sdk";

const apiUrl = process.env.SERVER_URL ?? assert.fail("SERVER_URL is not set");
const client = new Client({ apiUrl, apiKey: process.env.SERVER_KEY });

/** @param {string} text */
const say = (text) => ({ input: { messages: [{ type: "human", content: [{ type: "text", text }] }] } });

/** @param {any} values */
const contents = (values) => values.messages.map((/** @type {{content: string}} */ m) => m.content);

const newThread = async () => (await client.threads.create()).thread_id;

/**
 * Returns the data of a stream's events, by their name.
 * @param {AsyncIterable<{event: string, data: unknown}>} stream
 */
async function collect(stream) {
  /** @type {Record<string, any[]>} */
  const byEvent = {};
  for await (const { event, data } of stream) (byEvent[event] ??= []).push(data);
  return byEvent;
}

test("assistants", async () => {
  assert.equal(await client.assistants.count(), 6);
  assert.equal((await client.assistants.search({ graphId: "echo" }))[0].assistant_id, "echo");
  assert.equal((await client.assistants.get("echo")).graph_id, "echo");
  assert.deepEqual((await client.assistants.getGraph("echo")).nodes.map((n) => n.id), ["__start__", "count", "say", "__end__"]);
  assert.deepEqual((await client.assistants.getSchemas("double")).state_schema?.required, ["number"]);
});

test("threads", async () => {
  const metadata = { tag: randomUUID() };
  const { thread_id: thread } = await client.threads.create({ metadata, graphId: "echo" });
  await client.threads.updateState(thread, { values: { turns: 4 } });
  await client.runs.wait(thread, "echo", say("one"));
  assert.equal((await client.threads.update(thread, { metadata: { n: 1 } })).metadata?.n, 1);
  const [found] = await client.threads.search({ metadata: { ...metadata, graph_id: "echo" }, values: { turns: 5 } });
  assert.deepEqual(contents(found.values), ["one", "echo one"]);
  assert.deepEqual((await client.threads.copy(thread)).values, found.values);
  assert.equal(await client.threads.count({ metadata }), 2);
  await client.threads.delete(thread);
  await assert.rejects(client.threads.get(thread), /404/);
});

test("history and branches", async () => {
  const thread = await newThread();
  await client.runs.wait(thread, "echo", say("one"));
  const head = await client.threads.getState(thread);
  await client.runs.wait(thread, "echo", say("two"));
  const checkpointId = head.checkpoint.checkpoint_id ?? "";
  assert.deepEqual(await client.threads.getState(thread, checkpointId), head);
  assert.deepEqual(await client.threads.getState(thread, head.checkpoint), head);
  const branch = await client.runs.wait(thread, "echo", { ...say("deux"), checkpoint: head.checkpoint });
  assert.deepEqual(contents(branch), ["one", "echo one", "deux", "echo deux"]);
  assert.equal((await client.threads.getHistory(thread, { limit: 100 })).length, 10);
  assert.equal((await client.threads.getHistory(thread, { before: { configurable: { checkpoint_id: checkpointId } } })).length, 3);

  const first = (await client.threads.getHistory(thread)).findLast((/** @type {any} */ state) => state.values.messages);
  const edited = await client.runs.wait(thread, "echo", { ...say("un"), checkpoint: first?.parent_checkpoint ?? undefined });
  assert.deepEqual(contents(edited), ["un", "echo un"]);
});

test("a turn as Agent Chat UI sends it", async () => {
  const thread = await newThread();
  let created = "";
  const events = await collect(client.runs.stream(thread, "chat", {
    input: { ...say("a b").input, context: { artifact: 1 } },
    streamMode: ["values", "messages-tuple", "custom"],
    streamSubgraphs: true,
    streamResumable: true,
    onDisconnect: "continue",
    onRunCreated: (run) => { created = run.run_id; },
  }));
  assert.equal(events.metadata[0].run_id, created);
  assert.equal(events.messages.map(([chunk]) => chunk.content).join(""), "You said a b");
  assert.equal(events.messages[0][0].id, events.values.at(-1).messages[1].id);
});

test("questions and approvals", async () => {
  const [asking, agent] = [await newThread(), await newThread()];
  const { values } = await collect(client.runs.stream(asking, "ask", say("book")));
  assert.match(values.at(-1).__interrupt__[0].id, /^[0-9a-f]{32}$/);
  assert.equal(contents(await client.runs.wait(asking, "ask", { command: { resume: "York" } })).at(-1), "Booked York");

  await client.runs.wait(agent, "agent", say("refund"));
  const refused = await client.runs.wait(agent, "agent", { command: { resume: { decisions: [{ type: "reject" }] } } });
  assert.match(contents(refused).at(-1), /not approved/);
});

test("background runs", async () => {
  const thread = await newThread();
  const endless = await client.runs.create(thread, "chat", say("hang"));
  const queued = await client.runs.create(thread, "chat", say("next"));
  const joined = collect(client.runs.joinStream(thread, queued.run_id, { streamMode: ["values", "updates"] }));
  while ((await client.threads.getState(thread)).next.length === 0) await setTimeout(10);
  assert.deepEqual((await client.runs.list(thread)).map((run) => run.status), ["pending", "running"]);
  await client.runs.cancel(thread, endless.run_id, true);
  assert.deepEqual(contents((await joined).values.at(-1)), ["hang", "next", "You said next"]);
  assert.equal(contents(await client.runs.join(thread, queued.run_id)).length, 3);
  assert.equal((await client.runs.get(thread, endless.run_id)).status, "interrupted");
  await client.runs.delete(thread, endless.run_id);
  assert.equal((await client.runs.list(thread)).length, 1);
});

test("runs without a thread", async () => {
  assert.deepEqual(await client.runs.wait(null, "double", { input: { number: 2 } }), { number: 4 });
  const { updates } = await collect(client.runs.stream(null, "double", { input: { number: 2 }, streamMode: "updates" }));
  assert.deepEqual(updates, [{ double: { number: 4 } }]);
  await assert.rejects(client.runs.wait(null, "double", { input: { number: "two" } }), /state\.number/);
  await assert.rejects(client.runs.wait(null, "chat", say("fail")), /out of order/);
});

test("the store", async () => {
  const home = ["js", "ann"];
  await client.store.putItem(home, "k", { text: "Likes tea" });
  assert.deepEqual((await client.store.getItem(home, "k"))?.value, { text: "Likes tea" });
  assert.equal((await client.store.searchItems(["js"], { query: "tea" })).items[0].key, "k");
  assert.deepEqual((await client.store.listNamespaces({ prefix: ["js"] })).namespaces, [home]);
  await client.store.deleteItem(home, "k");
  assert.equal(await client.store.getItem(home, "k"), null);
});
