// Drives a server with the official LangGraph client, as users who have signed in. signin_test.go starts it.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import process from "node:process";
import test from "node:test";

import { Client } from "@langchain/langgraph-sdk";

const [ann, bo] = [process.env.ANN, process.env.BO].map(
  (token) => new Client({ apiUrl: process.env.SERVER_URL, defaultHeaders: { Authorization: `Bearer ${token}` } }),
);

test("a chat page's turns, each from the checkpoint that it shows", async () => {
  const { thread_id: thread } = await ann.threads.create();
  for (const content of ["one", "two"]) {
    const [head] = await ann.threads.getHistory(thread);
    const input = { messages: [{ id: randomUUID(), type: "human", content }] };
    let said = "";
    for await (const part of ann.runs.stream(thread, "chat", { input, checkpoint: head?.checkpoint, streamMode: ["values", "messages-tuple"] })) {
      if (part.event === "messages") said += part.data[0].content;
    }
    assert.equal(said, `You said ${content}`);
  }
  assert.equal(/** @type {any} */ (await ann.threads.getState(thread)).values.messages.length, 4);
  await assert.rejects(bo.threads.getHistory(thread), { status: 404 });
  assert.deepEqual(await bo.threads.search(), []);
});
