"""The `gate` node, which every turn passes. It routes by the cost of a mistake, never by a model's confidence."""

from typing import Any, Literal

from langgraph.graph import END
from langgraph.runtime import Runtime
from langgraph.types import Command

from graph.context import TurnContext
from graph.state import ANSWER_KINDS, GraphState, Reason, Stage

GateCommand = Command[Literal["ask_client", "review", "escalate", "__end__"]]


async def route_reply(state: GraphState, runtime: Runtime[TurnContext]) -> GateCommand:
    """Decide whether the reply is sent, and whom the graph waits for next."""
    reason, turn_input = state.get("reason", "from_record"), state["turn_input"]
    if "suggestion_intent" in turn_input:
        return _end_turn_at("review", "suggestion", is_reply_withheld=True)
    if reason not in ("verified", "from_record"):
        return _end_turn_at("escalate", reason, is_reply_withheld=True)

    policy = runtime.context.automation_policy
    has_answer = state["reply_kind"] in ANSWER_KINDS
    needs_review = has_answer and any(policy.requires_review(request["intent"]) for request in state["requests"])
    if handoff_reason := state["handoff_reason"]:
        return _end_turn_at("escalate", handoff_reason, is_reply_withheld=needs_review)
    if needs_review:
        return _end_turn_at("review", "review_first", is_reply_withheld=True)
    if state["pending_requests"]:
        return _end_turn_at("ask_client", reason)
    if "confirmed" in turn_input.get("action_updates", ()):
        return _end_turn_at("review", "approval")  # an operator's decision resumes the graph from there
    return _end_turn_at("reply", reason)


def _end_turn_at(stage: Stage, reason: Reason, *, is_reply_withheld: bool = False) -> Command[Any]:
    update = {"stage": stage, "reason": reason, "is_reply_withheld": is_reply_withheld}
    return Command(goto=END if stage == "reply" else stage, update=update)
