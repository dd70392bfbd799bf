"""Drives flows as tools with the official MCP client. mcp_test.go starts it.

Every test runs on both transports, with and without a session.
"""

import asyncio
import json
import os
import unittest
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult

PROGRAM, FLOWS = os.environ["PROGRAM"], os.environ["FLOWS"]


class Person:
    """Gives the responses in order, and keeps the forms."""

    def __init__(self, *responses: Any) -> None:
        self.responses = list(responses)
        self.forms: list[Any] = []

    async def __call__(self, context: Any, params: Any) -> ElicitResult:
        self.forms.append(params)
        response = self.responses.pop(0)
        if isinstance(response, dict):
            return ElicitResult(action="accept", content=response)
        return ElicitResult(action=response)


async def call(client: Client, tool: str, **arguments: Any) -> Any:
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return result.structured_content


class Stdio(unittest.IsolatedAsyncioTestCase):
    over_http, mode, version = False, "auto", "2026-07-28"

    @asynccontextmanager
    async def connect(self, person: Person | None = None) -> AsyncIterator[Client]:
        key = {"Authorization": "Bearer " + os.environ["SERVER_KEY"]}
        async with httpx2.AsyncClient(headers=key, timeout=60) as http:
            server: Any = StdioServerParameters(
                command=PROGRAM, args=["mcp", FLOWS], env=dict(os.environ)
            )
            if self.over_http:
                url = os.environ["SERVER_URL"] + "/mcp"
                server = streamable_http_client(url, http_client=http)
            async with Client(
                server, mode=self.mode, elicitation_callback=person
            ) as client:
                self.assertEqual(client.protocol_version, self.version)
                yield client

    async def test_tools_and_results(self) -> None:
        async with self.connect() as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            self.assertEqual(tools["echo"].description, "Repeats what it is told.")
            schema = tools["double"].input_schema
            self.assertEqual(
                list(schema["properties"]), ["message", "thread", "number"]
            )
            self.assertEqual(schema["properties"]["number"], {"type": "integer"})
            self.assertEqual(schema["required"], ["number"])

            doubled = await call(client, "double", number=21)
            self.assertEqual(doubled["state"], {"number": 42})

            steps = []

            async def note(progress: float, total: Any, message: Any) -> None:
                steps.append((progress, message))

            result: Any = await client.call_tool(
                "echo", {"message": "你好"}, progress_callback=note
            )
            self.assertEqual(result.content[0].text, "echo 你好")
            thread = json.loads(result.content[1].text)["thread"]
            self.assertEqual(
                result.structured_content,
                {"reply": "echo 你好", "thread": thread, "status": "done"},
            )
            again = await call(client, "echo", message="more", thread=thread)
            self.assertEqual((again["reply"], again["thread"]), ("echo more", thread))
            self.assertEqual(steps, [(1, "count"), (2, "say")])

    async def test_errors(self) -> None:
        async with self.connect() as client:
            failed: Any = await client.call_tool("chat", {"message": "fail"})
            self.assertTrue(failed.is_error)
            self.assertEqual(failed.structured_content["status"], "failed")
            self.assertIn("out of order", failed.content[0].text)

            refused: Any = await client.call_tool("double", {"number": "many"})
            self.assertTrue(refused.is_error)
            self.assertIn("number: expected int", refused.content[0].text)

            with self.assertRaisesRegex(MCPError, "unknown tool"):
                await client.call_tool("absent", {})

    async def test_elicitation(self) -> None:
        person = Person(
            {"answer": "Oslo"}, "decline", {"approve": True}, "decline", "cancel"
        )
        async with self.connect(person) as client:
            booked = await call(client, "ask", message="book")
            self.assertEqual(booked["reply"], "Booked Oslo")
            self.assertEqual(person.forms[0].message, "Which city?")
            declined = await call(client, "ask", message="book")
            self.assertEqual(declined["status"], "waiting")

            approved = await call(client, "agent", message="refund")
            self.assertEqual(approved["reply"], "You said refunded 7")
            refused = await call(client, "agent", message="refund")
            self.assertIn("not approved", refused["reply"])
            dismissed = await call(client, "agent", message="refund")
            self.assertTrue(dismissed["questions"][0]["needs_person"])
            self.assertEqual(person.responses, [])

    async def test_questions_without_elicitation(self) -> None:
        async with self.connect() as client:
            asked = await call(client, "ask", message="book")
            self.assertEqual(asked["questions"][0]["question"], "Which city?")
            booked = await call(client, "ask", message="Rome", thread=asked["thread"])
            self.assertEqual(booked["reply"], "Booked Rome")

            asked = await call(client, "agent", message="refund")
            thread, question = asked["thread"], asked["questions"][0]["id"]
            for message in ["yes", "no", f"{question}=yes", 'edit: {"order": "8"}']:
                result: Any = await client.call_tool(
                    "agent", {"message": message, "thread": thread}
                )
                self.assertTrue(result.is_error, message)
                self.assertEqual(
                    result.structured_content["questions"], asked["questions"]
                )

        async with self.connect(Person({"approve": True})) as client:
            approved = await call(client, "agent", thread=thread)
            self.assertEqual(approved["reply"], "You said refunded 7")

    async def test_cancellation(self) -> None:
        thread, started = str(uuid.uuid4()), asyncio.Event()

        async def note(progress: float, total: Any, message: Any) -> None:
            started.set()

        async with self.connect() as client:
            arguments = {"message": "hang", "thread": thread}
            hanging = asyncio.create_task(
                client.call_tool("chat", arguments, progress_callback=note)
            )
            await started.wait()
            hanging.cancel()
            status = "running"
            while status == "running":
                await asyncio.sleep(0.01)
                status = (await call(client, "chat", thread=thread))["status"]
            self.assertEqual(status, "cancelled")


class StdioWithSession(Stdio):
    mode, version = "legacy", "2025-11-25"


class HTTP(Stdio):
    over_http = True


class HTTPWithSession(StdioWithSession):
    over_http = True


unittest.main()
