"""Records each node's execution in the turn's trace."""

import time
from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Any

from langgraph.runtime import Runtime

from graph.context import TurnContext

NodeFunction = Callable[[Any, Runtime[TurnContext]], Awaitable[Any]]


def wrap_with_timing(node_name: str, node_function: NodeFunction) -> Any:
    """Wrap `node_function` so that it records its duration under `node_name`, and the current checkpoint id."""

    @wraps(node_function)  # LangGraph reads a node's destinations from its return annotation
    async def run_node(state: Any, runtime: Runtime[TurnContext]) -> Any:
        trace, started_at = runtime.context.trace, time.perf_counter()
        # The entry is added before the node runs, so that parallel nodes are listed in entry order.
        index = len(trace.node_timings)
        trace.node_timings.append((node_name, 0.0))
        trace.checkpoint_id = runtime.execution_info.checkpoint_id if runtime.execution_info else None
        try:
            return await node_function(state, runtime)
        finally:
            trace.node_timings[index] = (node_name, round((time.perf_counter() - started_at) * 1000, 1))

    return run_node
