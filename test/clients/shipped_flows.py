"""Runs helpdesk and research with the official LangGraph client. clients_test.go starts it."""

import os
import unittest
from typing import Any

from httpx import HTTPStatusError
from langgraph_sdk import get_sync_client

client: Any = get_sync_client(url=os.environ["SERVER_URL"], api_key=None)


def say(text: str) -> dict[str, Any]:
    return {"messages": [{"role": "user", "content": text}]}


def edit(name: str, args: dict[str, Any]) -> dict[str, Any]:
    decision = {"type": "edit", "edited_action": {"name": name, "args": args}}
    return {"resume": {"decisions": [decision]}}


class ShippedFlows(unittest.TestCase):
    def setUp(self) -> None:
        self.thread: str = client.threads.create()["thread_id"]

    def test_helpdesk(self) -> None:
        def wait(**options: Any) -> Any:
            return client.runs.wait(self.thread, "helpdesk", **options)

        (approval,) = wait(input=say("My atlas is torn"))["__interrupt__"]
        (request,) = approval["value"]["action_requests"]
        self.assertEqual(request["description"], "Refund 120 for order A-17?")
        self.assertIn("edit", approval["value"]["review_configs"][0]["allowed_decisions"])

        with self.assertRaises(HTTPStatusError) as refusal:
            wait(command=edit("find_order", {"order": "A-17"}))
        self.assertIn("cannot call find_order", refusal.exception.response.text)
        wrong = edit("refund", {"order": "A-17", "amount": "half"})
        (again,) = wait(command=wrong)["__interrupt__"]
        self.assertIn("cannot be used", again["value"]["action_requests"][0]["description"])

        args = {"order": "A-17", "amount": 60}
        call, _, answer = wait(command=edit("refund", args))["messages"][-3:]
        self.assertEqual(call["tool_calls"][0]["args"], args)
        self.assertEqual(answer["content"], "Billing: refunded 60 for order A-17")

        answer = wait(input=say("Thanks"))["messages"][-1]
        self.assertEqual((answer["author"], answer["content"]), ("billing", "Billing: Thanks"))
        edges = client.assistants.get_graph("helpdesk")["edges"]
        self.assertIn(("front", "billing"), [(e["source"], e["target"]) for e in edges])

    def test_research(self) -> None:
        parts = client.runs.stream(
            self.thread,
            "research",
            input=say("What should a buyer know?"),
            stream_mode=["messages-tuple", "values"],
        )
        spoken, values = "", {}
        for part in parts:
            if part.event == "messages":
                spoken += part.data[0]["content"]
            elif part.event == "values":
                values = part.data
        self.assertEqual(spoken, "Shipping is four pounds, and the warranty two years.")
        self.assertEqual(values["findings"]["Is there a warranty?"]["sources"], ["orders.md"])


if __name__ == "__main__":
    unittest.main()
