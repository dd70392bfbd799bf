"""Drives a server with the official LangGraph client. clients_test.go starts it."""

import os
import time
import unittest
import uuid
from collections.abc import Iterable
from typing import Any

from langgraph_sdk import get_client, get_sync_client
from langgraph_sdk.errors import (
    APIStatusError,
    AuthenticationError,
    ConflictError,
    NotFoundError,
)

URL, KEY = os.environ["SERVER_URL"], os.environ["SERVER_KEY"]
# The client's own types are unions that a test of shapes would only narrow away.
client: Any = get_sync_client(url=URL, api_key=KEY)


def say(text: str) -> dict[str, Any]:
    return {"messages": [{"role": "user", "content": text}]}


def contents(values: dict[str, Any]) -> list[str]:
    return [message["content"] for message in values["messages"]]


def data(parts: Iterable[Any], event: str) -> list[Any]:
    return [part.data for part in parts if part.event == event]


class OnThread(unittest.TestCase):
    def setUp(self) -> None:
        self.thread: str = client.threads.create()["thread_id"]

    def wait(self, flow: str, text: str, **options: Any) -> Any:
        return client.runs.wait(self.thread, flow, input=say(text), **options)

    def status(self) -> Any:
        return client.threads.get(self.thread)["status"]

    def start_endless(self) -> Any:
        run = client.runs.create(self.thread, "chat", input=say("hang"))["run_id"]
        while not client.threads.get_state(self.thread)["next"]:
            time.sleep(0.01)
        return run


class Assistants(unittest.TestCase):
    def test_search_and_count(self) -> None:
        self.assertEqual(client.assistants.count(), 6)
        found = client.assistants.search(graph_id="echo", select=["assistant_id"])
        self.assertEqual(found, [{"assistant_id": "echo"}])
        page = client.assistants.search(limit=2, response_format="object")
        self.assertEqual((len(page["assistants"]), page["next"]), (2, "2"))

    def test_get_graph_and_schemas(self) -> None:
        echo = client.assistants.get("echo")
        self.assertEqual(echo["description"], "Repeats what it is told.")
        edges = client.assistants.get_graph("agent")["edges"]
        chosen = [(e["source"], e["target"]) for e in edges if e["conditional"]]
        self.assertEqual(chosen, [("think", "act"), ("think", "__end__")])
        schema = client.assistants.get_schemas("double")["input_schema"]
        self.assertEqual(schema["required"], ["number"])

    def test_a_wrong_key_is_refused(self) -> None:
        with get_sync_client(url=URL, api_key="wrong") as stranger:
            self.assertRaises(AuthenticationError, stranger.assistants.search)


class Threads(OnThread):
    def test_create_update_search_copy_and_delete(self) -> None:
        name, tag = str(uuid.uuid4()), {"tag": self.id()}
        client.threads.create(thread_id=name, metadata=tag)
        self.assertRaises(ConflictError, client.threads.create, thread_id=name)
        client.threads.create(thread_id=name, if_exists="do_nothing")
        client.runs.wait(name, "echo", input=say("one"))
        updated = client.threads.update(name, metadata={"title": "一"})
        stamps = {"graph_id": "echo", "assistant_id": "echo"}
        self.assertEqual(updated["metadata"], tag | stamps | {"title": "一"})

        (found,) = client.threads.search(metadata=tag, status="idle")
        self.assertEqual(contents(found["values"]), ["one", "echo one"])
        self.assertEqual(client.threads.copy(name)["values"], found["values"])
        self.assertEqual(client.threads.count(metadata=tag), 2)
        client.threads.delete(name)
        self.assertRaises(NotFoundError, client.threads.get, name)

    def test_history_and_earlier_states(self) -> None:
        self.wait("echo", "one")
        history = client.threads.get_history(self.thread)
        coming = [[], ["say"], ["count"], ["__start__"]]
        self.assertEqual([s["next"] for s in history], coming)
        middle = history[1]["checkpoint"]
        self.assertEqual(history[0]["parent_checkpoint"], middle)
        for at in ({"checkpoint": middle}, {"checkpoint_id": middle["checkpoint_id"]}):
            self.assertEqual(client.threads.get_state(self.thread, **at), history[1])
        for before in (middle, middle["checkpoint_id"]):
            older = client.threads.get_history(self.thread, before=before)
            self.assertEqual(older, history[2:])

    def test_edit_and_go_on_from_a_checkpoint(self) -> None:
        first = self.wait("echo", "one")["messages"][0]
        start = client.threads.get_history(self.thread)[-2]["checkpoint"]
        edit = {"messages": [first | {"content": "uno"}], "turns": 10}
        branch = client.threads.update_state(self.thread, edit, checkpoint=start)
        values = client.runs.wait(self.thread, "echo", checkpoint=branch["checkpoint"])
        self.assertEqual((contents(values)[0], values["turns"]), ("uno", 11))
        again = client.runs.wait(
            self.thread, "echo", checkpoint_id=start["checkpoint_id"]
        )
        self.assertEqual((contents(again), again["turns"]), (["one", "echo one"], 1))


class Runs(OnThread):
    def test_stream_modes(self) -> None:
        modes = ["values", "updates", "messages-tuple", "messages", "custom"]
        parts = list(
            client.runs.stream(self.thread, "chat", input=say("a b"), stream_mode=modes)
        )
        self.assertEqual((parts[0].event, parts[-1].event), ("metadata", "end"))
        stored = data(parts, "values")[-1]["messages"][-1]
        chunks = [chunk for chunk, _ in data(parts, "messages")]
        self.assertGreater(len(chunks), 1)
        self.assertEqual("".join(c["content"] for c in chunks), "You said a b")
        self.assertEqual({c["id"] for c in chunks}, {stored["id"]})
        self.assertEqual(data(parts, "updates"), [{"answer": {"messages": [stored]}}])
        self.assertEqual(data(parts, "messages/complete"), [[stored]])

    def test_background(self) -> None:
        run = client.runs.create(self.thread, "echo", input=say("x"), metadata={"n": 1})
        at = (self.thread, run["run_id"])
        self.assertEqual(contents(client.runs.join(*at)), ["x", "echo x"])
        self.assertEqual(client.runs.get(*at)["status"], "success")
        self.assertEqual(client.runs.list(self.thread)[0]["metadata"], {"n": 1})
        self.assertEqual(data(client.runs.join_stream(*at), "values")[-1]["turns"], 1)
        client.runs.delete(*at)
        self.assertEqual(client.runs.list(self.thread), [])

    def test_without_a_thread(self) -> None:
        large = 2**60 + 1
        values = client.runs.wait(None, "double", input={"number": large})
        self.assertEqual(values, {"number": 2 * large})
        parts = client.runs.stream(None, "double", input={"number": 2})
        self.assertEqual(data(parts, "values")[-1], {"number": 4})
        run = client.runs.create(None, "double", input={"number": 3})
        self.assertEqual(client.runs.join(run["thread_id"], run["run_id"])["number"], 6)

    def test_user_and_vars(self) -> None:
        self.assertEqual(
            contents(self.wait("echo", "x", context={"word": "回声"}))[-1], "回声 x"
        )
        config = {"configurable": {"user_id": "py"}}
        client.runs.wait(None, "notes", input=say("I like tea"), config=config)
        (item,) = client.store.search_items(["users", "py"])["items"]
        self.assertEqual(item["value"], {"kind": "preference", "text": "Likes tea"})

    def test_question(self) -> None:
        (question,) = self.wait("ask", "book")["__interrupt__"]
        self.assertEqual(question["value"], "Which city?")
        self.assertEqual(self.status(), "interrupted")
        (task,) = client.threads.get_state(self.thread)["tasks"]
        self.assertEqual(task["interrupts"], [question])
        command = {"resume": {question["id"]: "York"}, "update": {"note": "!"}}
        values = client.runs.wait(self.thread, "ask", command=command)
        self.assertEqual(contents(values)[-1], "Booked York!")

    def test_approval(self) -> None:
        (approval,) = self.wait("agent", "refund")["__interrupt__"]
        self.assertEqual(
            approval["value"]["action_requests"][0]["args"], {"order": "7"}
        )
        command = {"resume": {"decisions": [{"type": "approve"}]}}
        values = client.runs.wait(self.thread, "agent", command=command)
        self.assertEqual(contents(values)[-1], "You said refunded 7")

    def test_pause(self) -> None:
        self.assertEqual(
            contents(self.wait("echo", "x", interrupt_before=["say"])), ["x"]
        )
        self.assertEqual(contents(client.runs.wait(self.thread, "echo"))[-1], "echo x")

    def test_cancel(self) -> None:
        run = self.start_endless()
        self.assertEqual(self.status(), "busy")
        self.assertEqual(client.runs.get(self.thread, run)["status"], "running")
        with self.assertRaises(ConflictError):
            client.runs.create(self.thread, "chat", multitask_strategy="reject")
        self.assertRaises(ConflictError, client.threads.update_state, self.thread, {})
        client.runs.cancel(self.thread, run, wait=True)
        self.assertEqual(client.runs.get(self.thread, run)["status"], "interrupted")
        self.assertEqual(self.status(), "idle")

    def test_interrupt_strategy(self) -> None:
        self.start_endless()
        values = self.wait("chat", "now", multitask_strategy="interrupt")
        self.assertEqual(contents(values), ["hang", "now", "You said now"])

    def test_failure(self) -> None:
        with self.assertRaisesRegex(Exception, "out of order"):
            self.wait("chat", "fail")
        self.assertEqual(self.status(), "error")
        (error,) = data(client.runs.stream(self.thread, "chat"), "error")
        self.assertIn("out of order", error["message"])

    def test_what_is_not_supported_says_so(self) -> None:
        for call in (
            lambda: client.runs.create(self.thread, "echo", after_seconds=5),
            lambda: client.assistants.create("echo"),
            lambda: client.crons.search(),
            lambda: client.assistants.get_subgraphs("echo"),
            lambda: client.threads.prune([self.thread]),
            lambda: client.threads.create(ttl=5),
            lambda: client.threads.update_state(self.thread, {}, as_node="say"),
            lambda: list(client.threads.join_stream(self.thread)),
            lambda: client.runs.create_batch([]),
            lambda: client.runs.cancel_many(status="all"),
            lambda: client.runs.create(self.thread, "echo", interrupt_after=["say"]),
        ):
            self.assertRaisesRegex(APIStatusError, "not supported", call)


class Store(unittest.TestCase):
    def test_items(self) -> None:
        home, value = ["shop", "中文"], {"title": "green tea", "price": 3}
        client.store.put_item(home, "tea", value, ttl=60)
        client.store.put_item(home, "cup", {"title": "a cup", "price": 9})
        client.store.put_item(["shopping"], "other", {"title": "green tea"})
        self.assertEqual(client.store.get_item(home, "tea")["value"], value)
        for how in ({"query": "green"}, {"filter": {"price": {"$lt": 5}}}):
            found = client.store.search_items(["shop"], **how)["items"]
            self.assertEqual([item["key"] for item in found], ["tea"])
        listed = client.store.list_namespaces(prefix=["shop"])
        self.assertEqual(listed["namespaces"], [home])
        client.store.delete_item(home, "tea")
        self.assertIsNone(client.store.get_item(home, "tea"))


class Asynchronous(unittest.IsolatedAsyncioTestCase):
    async def test_stream_that_creates_its_thread(self) -> None:
        async with get_client(url=URL, api_key=KEY) as other:
            stream = other.runs.stream(
                str(uuid.uuid4()), "echo", input=say("x"), if_not_exists="create"
            )
            parts = [part async for part in stream]
        self.assertEqual(contents(data(parts, "values")[-1]), ["x", "echo x"])


if __name__ == "__main__":
    unittest.main()
