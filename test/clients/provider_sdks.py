"""Checks our requests and our stand-in's replies with the providers' own SDKs.

providers_test.go starts it.
"""

import json
import os
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import anthropic
import openai
import pydantic
from anthropic.types.message_create_params import MessageCreateParams
from openai.types.chat.completion_create_params import CompletionCreateParams
from openai.types.responses.response_create_params import ResponseCreateParams

SENT: dict[str, list[dict[str, Any]]] = json.loads(
    Path(os.environ["REQUESTS"]).read_bytes()
)
PARAMS: dict[str, Any] = {
    "/v1/chat/completions": CompletionCreateParams,
    "/v1/responses": ResponseCreateParams,
    "/v1/messages": MessageCreateParams,
}
FILE_PARTS = {
    "/v1/chat/completions": ["image_url", "file"],
    "/v1/responses": ["input_image", "input_file"],
    "/v1/messages": ["image", "document"],
}
CALLS = [("a", {"city": "北京"}), ("b", {"city": "Rome"})]
QUESTION: Any = [{"role": "user", "content": "Weather?"}]

OPTIONS: dict[str, Any] = {
    "api_key": "a key for tests",
    "max_retries": 0,
    "_strict_response_validation": True,
}
gpt = openai.OpenAI(base_url=os.environ["STAND_IN"] + "/v1", **OPTIONS)
claude = anthropic.Anthropic(base_url=os.environ["STAND_IN"], **OPTIONS)


def settled(value: Any) -> Any:
    """Return a validated value with its iterables, which are checked lazily, read."""
    if isinstance(value, dict):
        return {key: settled(member) for key, member in value.items()}
    if isinstance(value, list | Iterator):
        return [settled(item) for item in value]
    return value


class Requests(unittest.TestCase):
    def check(self, path: str, bodies: list[dict[str, Any]]) -> None:
        # Validation drops the keys that a type lacks, so the result is compared too.
        adapter = pydantic.TypeAdapter(PARAMS[path])
        self.assertTrue(bodies)
        for body in bodies:
            self.assertEqual(settled(adapter.validate_python(body)), body)

    def test_all_fit_the_types(self) -> None:
        self.maxDiff = None
        for body in SENT["/v1/messages"]:
            # Only older models take it. The SDK has dropped it, and we do if refused.
            body.pop("temperature", None)
        for path in PARAMS:
            with self.subTest(path):
                self.check(path, SENT[path])

    def test_files_were_among_them(self) -> None:
        for path, kinds in FILE_PARTS.items():
            for kind in kinds:
                self.assertIn(f'"type": "{kind}"', json.dumps(SENT[path]))

    def test_a_mistake_would_be_found(self) -> None:
        mistakes: list[dict[str, Any]] = [
            {"unknown": 1},
            {"tools": [{"type": "function", "parameters": 1}]},
            {"model": 1},
        ]
        for path in PARAMS:
            for mistake in mistakes:
                with self.assertRaises((AssertionError, pydantic.ValidationError)):
                    self.check(path, [SENT[path][0] | mistake])


class Replies(unittest.TestCase):
    def test_chat(self) -> None:
        function = {"name": "weather", "parameters": {}}
        request: dict[str, Any] = {
            "model": "m",
            "messages": QUESTION,
            "tools": [{"type": "function", "function": function}],
        }
        with gpt.chat.completions.stream(**request) as stream:
            streamed = stream.get_final_completion()
        for reply in gpt.chat.completions.create(**request), streamed:
            message = reply.choices[0].message
            calls = [
                (call.id, json.loads(call.function.arguments))
                for call in message.tool_calls or []
            ]
            self.assertEqual((message.content, calls), ("Let me look.", CALLS))

    def test_responses(self) -> None:
        request: dict[str, Any] = {
            "model": "m",
            "input": QUESTION,
            "tools": [{"type": "function", "name": "weather", "parameters": {}}],
            "include": ["reasoning.encrypted_content"],
        }
        with gpt.responses.stream(**request) as stream:
            text = "".join(
                event.delta
                for event in stream
                if event.type == "response.output_text.delta"
            )
            streamed: Any = stream.get_final_response()
        for reply in gpt.responses.create(**request), streamed:
            calls = [
                (item.call_id, json.loads(item.arguments))
                for item in reply.output
                if item.type == "function_call"
            ]
            self.assertEqual(reply.output[0].type, "reasoning")
            self.assertEqual((reply.output_text, calls), (text, CALLS))

    def test_messages(self) -> None:
        request: dict[str, Any] = {
            "model": "m",
            "max_tokens": 100,
            "messages": QUESTION,
            "tools": [{"name": "weather", "input_schema": {"type": "object"}}],
        }
        with claude.messages.stream(**request) as stream:
            text = "".join(stream.text_stream)
            streamed: Any = stream.get_final_message()
        for reply in claude.messages.create(**request), streamed:
            calls = [(b.id, b.input) for b in reply.content if b.type == "tool_use"]
            self.assertEqual(reply.content[0].type, "thinking")
            self.assertEqual((text, calls), ("Let me look.", CALLS))


if __name__ == "__main__":
    unittest.main()
