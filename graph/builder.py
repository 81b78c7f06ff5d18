"""Builds and compiles the support graph."""

from functools import cache
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from graph.context import TurnContext
from graph.nodes.assess import assess_requests
from graph.nodes.draft import generate_draft
from graph.nodes.gate import route_reply
from graph.nodes.gather import build_gather_node
from graph.nodes.interrupts import wait_for_customer, wait_for_operator, wait_for_review
from graph.nodes.timing import NodeFunction, wrap_with_timing
from graph.nodes.triage import triage_request
from graph.nodes.verify import verify_draft
from graph.state import GraphState

SupportGraph = CompiledStateGraph[GraphState, TurnContext, GraphState, GraphState]

# The node names are stored in checkpoints and in the ledger, so they must not follow a function's rename.
_NODES: dict[str, NodeFunction] = {
    "triage": triage_request,
    "ask_client": wait_for_customer,
    "assess": assess_requests,
    "draft": generate_draft,
    "verify": verify_draft,
    "gate": route_reply,
    "review": wait_for_review,
    "escalate": wait_for_operator,
}
PAUSING_NODES = ("ask_client", "review", "escalate")  # each interrupts the run until a person acts
END_NAME = "reply"  # the name of LangGraph's END in traces and diagrams


def build_graph(checkpointer: BaseCheckpointSaver[Any] | None = None) -> SupportGraph:
    """Return the compiled graph. Without a `checkpointer`, its interrupts cannot be resumed."""
    return _compile_graph(has_checkpointer=checkpointer is not None).copy({"checkpointer": checkpointer})


@cache
def _compile_graph(*, has_checkpointer: bool) -> SupportGraph:
    builder = StateGraph(GraphState, TurnContext)
    for node_name, node_function in _NODES.items():
        builder.add_node(node_name, wrap_with_timing(node_name, node_function))
    builder.add_node("gather", build_gather_node(has_checkpointer=has_checkpointer))

    # The nodes that have no edge here route by returning a `Command`.
    builder.add_edge(START, "triage")
    builder.add_edge("gather", "assess")
    for node_name in PAUSING_NODES:
        builder.add_edge(node_name, "triage")
    return builder.compile()
