"""Drives a server with the official clients, as users who have signed in. signin_test.go starts it."""

import os
import unittest
from typing import Any

import openai
from langgraph.pregel.remote import RemoteGraph
from langgraph.types import Command
from langgraph_sdk import get_sync_client
from langgraph_sdk.errors import (
    AuthenticationError,
    ConflictError,
    NotFoundError,
    PermissionDeniedError,
)

URL = os.environ["SERVER_URL"]


def bearer(name: str) -> dict[str, str]:
    return {"Authorization": "Bearer " + os.environ[name]}


# The client's own types are unions that a test of shapes would only narrow away.
ann: Any = get_sync_client(url=URL, headers=bearer("ANN"))
bo: Any = get_sync_client(url=URL, api_key=os.environ["BO"])
operator: Any = get_sync_client(url=URL, api_key=os.environ["SERVER_KEY"])


def contents(values: Any) -> list[str]:
    return [message["content"] for message in values["messages"]]


class EndUsers(unittest.TestCase):
    def test_a_thread_is_its_users_alone(self) -> None:
        thread = ann.threads.create(metadata={"title": "Mine"})["thread_id"]
        parts = list(ann.runs.stream(thread, "echo", input={"messages": ["hi"]}))
        self.assertEqual(list(parts[-2].data), ["messages"])
        self.assertEqual(contents(parts[-2].data), ["hi", "dear ann hi"])
        self.assertEqual(operator.threads.get(thread)["values"]["turns"], 1)
        self.assertEqual([ann.threads.count(metadata={"title": "Mine"}), bo.threads.count()], [1, 0])
        self.assertRaises(NotFoundError, bo.threads.get_state, thread)
        self.assertRaises(PermissionDeniedError, ann.threads.copy, thread)

    def test_memory(self) -> None:
        ann.store.put_item(["users", "ann"], "k", {"text": "Likes tea"})
        self.assertEqual([len(c.store.search_items([])["items"]) for c in (ann, bo)], [1, 0])

    def test_an_approval_waits_for_the_operator(self) -> None:
        thread = ann.threads.create()["thread_id"]
        self.assertNotIn("__interrupt__", ann.runs.wait(thread, "agent", input={"messages": ["refund"]}))
        self.assertRaises(ConflictError, ann.runs.create, thread, "agent", input={"messages": ["yes"]})
        operator.runs.wait(thread, "agent", command={"resume": "yes"})
        self.assertEqual([m["type"] for m in ann.threads.get(thread)["values"]["messages"]], ["human", "ai"])

    def test_remote_graph_gets_the_messages_with_a_question(self) -> None:
        for client in (ann, operator):
            graph: Any = RemoteGraph("ask", sync_client=client)
            config = {"configurable": {"thread_id": client.threads.create()["thread_id"]}}
            asked = graph.invoke({"messages": ["hello"]}, config)
            self.assertEqual([contents(asked)[0], len(asked["__interrupt__"])], ["hello", 1])
            self.assertIn("7", contents(graph.invoke(Command(resume="7"), config)))

    def test_a_token_for_another_audience(self) -> None:
        self.assertRaises(AuthenticationError, get_sync_client(url=URL, headers=bearer("ID_TOKEN")).threads.search)

    def test_chat_completions(self) -> None:
        chat: Any = openai.OpenAI(base_url=URL + "/v1", api_key=os.environ["BO"]).chat.completions
        messages = [{"role": "user", "content": "one"}]
        pieces = [chunk.choices[0].delta.content or "" for chunk in chat.create(model="chat", messages=messages, stream=True)]
        messages += [{"role": "assistant", "content": "".join(pieces)}, {"role": "user", "content": "two"}]
        self.assertEqual(chat.create(model="chat", messages=messages).choices[0].message.content, "You said two")
        self.assertRaises(openai.PermissionDeniedError, chat.create, model="chat", messages=messages, user="ann")


if __name__ == "__main__":
    unittest.main()
