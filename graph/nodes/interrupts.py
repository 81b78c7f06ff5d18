"""The nodes that wait for a person. An interrupted node runs again on resume, so none of them has side effects.

Checkpoints store the names of these nodes: renaming one escalates every thread that is paused there.
"""

from langgraph.runtime import Runtime
from langgraph.types import interrupt

from graph.context import TurnContext
from graph.state import GraphState


async def wait_for_customer(state: GraphState, runtime: Runtime[TurnContext]) -> GraphState:
    return {"turn_input": interrupt("customer")}


async def wait_for_review(state: GraphState, runtime: Runtime[TurnContext]) -> GraphState:
    return {"turn_input": interrupt("reviewer")}


async def wait_for_operator(state: GraphState, runtime: Runtime[TurnContext]) -> GraphState:
    return {"turn_input": interrupt("operator")}
