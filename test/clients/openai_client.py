"""Drives a server with the official OpenAI client. clients_test.go starts it."""

import os
import unittest
import uuid
from typing import Any

import openai
from openai.types.chat import ChatCompletionMessageParam

client = openai.OpenAI(
    base_url=os.environ["SERVER_URL"] + "/v1", api_key=os.environ["SERVER_KEY"]
)


def say(text: str) -> list[ChatCompletionMessageParam]:
    return [{"role": "user", "content": text}]


def reply(flow: str, text: str, **options: Any) -> Any:
    completion = client.chat.completions.create(
        model=flow, messages=say(text), **options
    )
    return completion.choices[0].message.content


class Completions(unittest.TestCase):
    def test_models(self) -> None:
        self.assertIn("echo", [model.id for model in client.models.list()])
        self.assertEqual(client.models.retrieve("echo").id, "echo")

    def test_whole(self) -> None:
        completion = client.chat.completions.create(
            model="chat",
            temperature=0.5,
            messages=[
                {"role": "developer", "content": "Be brief."},
                {"role": "user", "content": "one"},
                {"role": "assistant", "content": "two"},
                {"role": "user", "content": [{"type": "text", "text": "你好"}]},
            ],
        )
        self.assertEqual(completion.choices[0].message.content, "You said 你好")
        self.assertEqual(completion.usage and completion.usage.completion_tokens, 3)

    def test_streamed(self) -> None:
        with client.chat.completions.stream(
            model="chat", messages=say("a b"), stream_options={"include_usage": True}
        ) as stream:
            pieces = [e.delta for e in stream if e.type == "content.delta"]
            final = stream.get_final_completion()
        self.assertGreater(len(pieces), 2)
        self.assertEqual(final.choices[0].message.content, "You said a b")
        self.assertEqual(final.choices[0].finish_reason, "stop")
        self.assertEqual(final.usage and final.usage.completion_tokens, 4)

    def test_a_named_thread_is_kept(self) -> None:
        thread = {"X-Thread-Id": str(uuid.uuid4())}
        self.assertEqual(reply("ask", "book", extra_headers=thread), "Which city?")
        self.assertEqual(reply("ask", "York", extra_headers=thread), "Booked York")

    def test_only_a_named_user_is_remembered(self) -> None:
        reply("notes", "I like rain", user="openai")
        reply("notes", "I like snow")
        self.assertEqual(reply("notes", "hi", user="openai"), 'Known ["Likes rain"]')
        self.assertEqual(reply("notes", "hi"), "Known []")

    def test_errors(self) -> None:
        self.assertRaises(openai.NotFoundError, reply, "nothing", "x")
        self.assertRaisesRegex(
            openai.BadRequestError, "n must", reply, "echo", "x", n=2
        )
        with self.assertRaisesRegex(openai.InternalServerError, "out of order"):
            reply("chat", "fail")
        with self.assertRaisesRegex(openai.APIError, "out of order"):
            list(
                client.chat.completions.create(
                    model="chat", messages=say("fail"), stream=True
                )
            )
        with self.assertRaises(openai.AuthenticationError):
            client.with_options(api_key="wrong").models.list()


if __name__ == "__main__":
    unittest.main()
