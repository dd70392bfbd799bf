"""LangGraph's side of the benchmark, with its default settings.

With no arguments it does the job on standard input (see bench/job). With FILE
and MESSAGE it adds one turn to a stored thread and prints the reply. A saver
is imported only where it is used, as the start-up is measured.
"""

import hashlib
import json
import operator
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypedDict

from langchain_core.messages import AIMessage, HumanMessage
from langgraph.channels.delta import DeltaChannel
from langgraph.graph import END, START, StateGraph, add_messages
from langgraph.pregel._messages import _messages_delta_reducer
from langgraph.types import Send

State = dict[str, Any]


class Job(TypedDict):
    work: str
    size: int
    messages: list[str]
    db: str
    delta: bool
    model: str


class Counter(TypedDict):
    count: int
    limit: int


class Numbers(TypedDict):
    limit: int
    results: Annotated[list[int], operator.add]


class Chat(TypedDict):
    messages: Annotated[list[Any], add_messages]
    turns: Annotated[int, operator.add]
    seen: int


class DeltaChat(TypedDict):
    # The reducer is private, but DeltaChannel has a fast path for this one alone.
    messages: Annotated[list[Any], DeltaChannel(_messages_delta_reducer)]
    turns: Annotated[int, operator.add]
    seen: int


def loop_graph() -> Any:
    """Count up. LangGraph saves every step, so a tool would change nothing."""
    graph = StateGraph(Counter)
    graph.add_node("step", lambda state: {"count": state["count"] + 1})
    graph.add_edge(START, "step")
    graph.add_conditional_edges(
        "step", lambda state: "step" if state["count"] < state["limit"] else END
    )
    return graph


def fanout_graph() -> Any:
    graph = StateGraph(Numbers)
    graph.add_node("double", lambda item: {"results": [item * 2]})
    graph.add_conditional_edges(
        START, lambda state: [Send("double", i + 1) for i in range(state["limit"])]
    )
    return graph


def chat_graph(*, delta: bool) -> Any:
    def answer(state: State) -> str:
        return f"{state['turns']} {state['messages'][-1].content.upper()}"

    graph = StateGraph(DeltaChat if delta else Chat)
    graph.add_node("count", lambda _: {"turns": 1})
    graph.add_node("answer", lambda state: {"messages": [AIMessage(answer(state))]})
    graph.add_node("note", lambda state: {"seen": len(state["messages"])})
    graph.add_edge(START, "count")
    graph.add_edge("count", "answer")
    graph.add_edge("answer", "note")
    return graph


@contextmanager
def open_saver(db: str) -> Iterator[Any]:
    if not db:
        yield None
    elif db == ":memory:":
        from langgraph.checkpoint.memory import InMemorySaver

        yield InMemorySaver()
    elif db.startswith(("postgres://", "postgresql://")):
        from langgraph.checkpoint.postgres import PostgresSaver

        address = db.replace("schema=", "options=-csearch_path%3D")
        with PostgresSaver.from_conn_string(address) as saver:
            saver.setup()
            yield saver
    else:
        from langgraph.checkpoint.sqlite import SqliteSaver

        with SqliteSaver.from_conn_string(db) as saver:
            yield saver


def on(thread: str) -> dict[str, Any]:
    return {"configurable": {"thread_id": thread}, "recursion_limit": 1_000_000}


def digest(lines: list[Any]) -> str:
    return hashlib.sha256("\n".join(map(str, lines)).encode()).hexdigest()


times: dict[str, float] = {}


@contextmanager
def timer() -> Iterator[None]:
    began, cpu = time.perf_counter(), time.process_time()
    yield
    times.update(seconds=time.perf_counter() - began, cpu=time.process_time() - cpu)


def count_to(job: Job, saver: Any) -> str:
    fans_out = job["work"] == "fanout"
    graph = (fanout_graph() if fans_out else loop_graph()).compile(saver)
    graph.invoke({"count": 0, "limit": 1}, on("warm-up"))
    with timer():
        state = graph.invoke({"count": 0, "limit": job["size"]}, on("0"))
    if saver:
        state = graph.get_state(on("0")).values
    return digest(state["results"]) if fans_out else str(state["count"])


def say(graph: Any, thread: str, message: str) -> str:
    state = graph.invoke({"messages": [HumanMessage(message)]}, on(thread))
    return str(state["messages"][-1].content)


def chat(job: Job, saver: Any) -> str:
    graph = chat_graph(delta=job["delta"]).compile(saver)
    say(graph, "warm-up", "hello")
    with timer():
        for thread in range(job["size"]):
            for message in job["messages"]:
                say(graph, str(thread), message)
    state = graph.get_state(on(str(job["size"] - 1))).values
    texts = [message.content for message in state["messages"]]
    return digest([state["turns"], state["seen"], *texts])


def run_agent(job: Job, saver: Any) -> str:
    """Give each message to the agent, in a thread of its own."""
    from langchain.agents import create_agent
    from langchain_core.tools import tool
    from langchain_openai import ChatOpenAI

    def after(n: int) -> int:
        """The number after n."""
        return n + 1

    model = ChatOpenAI(model="mock", base_url=job["model"], api_key="none")
    agent = create_agent(model, [tool("next")(after)], checkpointer=saver)
    say(agent, "warm-up", "hello")
    with timer():
        for thread, message in enumerate(job["messages"]):
            say(agent, str(thread), message)
    states = [agent.get_state(on(str(n))).values for n in range(len(job["messages"]))]
    return digest([m.content for state in states for m in state["messages"]])


def versions() -> str:
    from importlib.metadata import version

    return (
        f"Python {sys.version.split()[0]}, LangGraph {version('langgraph')} "
        f"(SQLite saver {version('langgraph-checkpoint-sqlite')}, "
        f"Postgres saver {version('langgraph-checkpoint-postgres')}), "
        f"LangChain {version('langchain')}"
    )


def main() -> None:
    match sys.argv[1:]:
        case ["--versions"]:
            print(versions())
        case [db, message]:
            with open_saver(db) as saver:
                print(say(chat_graph(delta=False).compile(saver), "0", message))
        case []:
            job: Job = json.load(sys.stdin)
            with open_saver(job["db"]) as saver:
                work = {"chat": chat, "agent": run_agent}.get(job["work"], count_to)
                result = work(job, saver)
            print(json.dumps({**times, "result": result}))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
