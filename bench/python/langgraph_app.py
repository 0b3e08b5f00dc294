"""The user's process under LangGraph, whose tasks queue in memory: langgraph_app.py PORT DATABASE"""

import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from queue import SimpleQueue
from typing import Any, TypedDict
from uuid import uuid4

from langgraph.checkpoint.postgres import PostgresSaver  # type: ignore[import-not-found]
from langgraph.graph import END, START, StateGraph  # type: ignore[import-not-found]

from task_server import serve, value_of

THREADS = 4


class State(TypedDict):
    left: int
    value: dict[str, object]


builder = StateGraph(State)
builder.add_node("step", lambda state: {"left": state["left"] - 1, "value": value_of(state["left"])})
builder.add_edge(START, "step")
builder.add_conditional_edges("step", lambda state: "step" if state["left"] else END)

# A saver does one thing at a time, so each thread needs its own.
graphs: SimpleQueue[Any] = SimpleQueue()
threads = ThreadPoolExecutor(THREADS)
tasks: dict[str, Future[str]] = {}


def run(task: str, steps: int) -> str:
    graph = graphs.get()
    try:
        graph.invoke({"left": steps}, {"configurable": {"thread_id": task}}, durability="sync")
    finally:
        graphs.put(graph)
    return "succeeded"


def submit(steps: int) -> str:
    task = str(uuid4())
    tasks[task] = threads.submit(run, task, steps)
    return task


port, database = sys.argv[1:]
with ExitStack() as connections:
    for _ in range(THREADS):
        saver = connections.enter_context(PostgresSaver.from_conn_string(database))
        saver.setup()
        graphs.put(builder.compile(checkpointer=saver))
    serve(int(port), submit, lambda task: tasks.pop(task).result())
