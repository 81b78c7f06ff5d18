"""Runs or resumes the graph for one turn, and returns its result as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from langchain_core.runnables import RunnableConfig
from langgraph.types import Command, Interrupt

from graph.builder import END_NAME, SupportGraph
from graph.context import TurnContext
from graph.domain.intent import Intent, RequestDetail
from graph.domain.order import Order
from graph.domain.passage import Passage
from graph.domain.product import ProductAnswer, ProductMention
from graph.llm.schemas import DraftAttempt
from graph.products import build_mention
from graph.state import GraphState, Prompt, Reason, ReplyKind, Stage, StatusAnswer, TurnInput
from graph.trace import Trace

MAX_STEPS = 20  # the longest route, with three drafts, takes 11 steps


class ResumePoint(NamedTuple):
    """The interrupt at which a thread is paused.

    The caller commits it with the turn's result, so the checkpoints of an uncommitted turn are never resumed.
    """

    checkpoint_id: str
    interrupt_id: str


@dataclass(frozen=True)
class TurnResult:
    """What a turn decided. It may have a reply, a hand-off and a prompt, in any combination."""

    stage: Stage
    intent: Intent
    messages: list[str]  # of the requests that were answered or handed off, including the answers to prompts
    reason: Reason | None = None
    language: str | None = None
    detail: RequestDetail = "none"
    reply_kind: ReplyKind | None = None
    reply_text: str = ""  # an approved answer or a draft; the caller renders the other reply kinds
    status_answers: list[StatusAnswer] = field(default_factory=list)  # a draft that is sent replaces them
    product_answers: list[ProductAnswer] = field(default_factory=list)  # likewise
    product_mentions: list[ProductMention] = field(default_factory=list)
    is_reply_withheld: bool = False  # only operators may see the reply
    prompt: Prompt | None = None
    has_dropped_request: bool = False
    has_pending_requests: bool = False
    missing_order_numbers: list[str] = field(default_factory=list)  # nonexistent, or not the customer's
    orders: list[Order] = field(default_factory=list)  # that the reply or the hand-off is about
    cited_passages: list[Passage] = field(default_factory=list)
    draft_attempts: list[DraftAttempt] = field(default_factory=list)  # oldest first
    trace: Trace = field(default_factory=Trace)
    resume_point: ResumePoint | None = None  # None unless the graph was interrupted

    @property
    def needs_operators(self) -> bool:
        return self.stage == "escalate" or self.reason == "review_first"


async def run_turn(
    graph: SupportGraph, chat_id: int, turn_input: TurnInput, context: TurnContext, resume_point: ResumePoint | None
) -> TurnResult:
    """Run `graph` on the thread of `chat_id`, from `resume_point` if there is one and otherwise from the start.

    If `resume_point` no longer exists, the result is an escalation with the reason "failure".
    """
    configurable = {"thread_id": str(chat_id)}
    # A new run overwrites the checkpointed keys, so any state that an uncommitted turn left on the thread is ignored.
    graph_input: Any = {"turn_input": turn_input, "stage": "working", "pending_requests": []}
    if resume_point:
        configurable |= {"checkpoint_id": resume_point.checkpoint_id, "checkpoint_ns": ""}
        graph_input = Command(resume={resume_point.interrupt_id: turn_input})
    config = RunnableConfig(configurable=configurable, recursion_limit=MAX_STEPS)

    try:
        if resume_point and not await _can_resume(graph, config, resume_point):
            if not turn_input["messages"] and turn_input.get("action_updates"):  # nothing is lost by starting afresh
                return await run_turn(graph, chat_id, turn_input, context, None)
            return TurnResult(stage="escalate", intent="other", messages=turn_input["messages"], reason="failure")
        # Any other durability persists the first resume value, and a retried turn would receive that value again.
        output = await graph.ainvoke(
            graph_input, config, context=context, durability="exit" if graph.checkpointer else None, version="v2"
        )
    finally:
        context.order_access.close()
        context.speculative_draft.cancel_request()
    if not output.interrupts:
        context.trace.node_timings.append((END_NAME, 0.0))
    return _build_result(output.value, output.interrupts, context.trace)


async def _can_resume(graph: SupportGraph, config: RunnableConfig, resume_point: ResumePoint) -> bool:
    """Check for the interrupt, since LangGraph silently ignores a resume of a deleted checkpoint or a renamed node."""
    snapshot = await graph.aget_state(config)
    return any(interrupt.id == resume_point.interrupt_id for interrupt in snapshot.interrupts)


def _list_product_mentions(state: GraphState) -> list[ProductMention]:
    """Return the products of the reply or, if neither a product nor a passage answered it, what was asked for."""
    if answers := state.get("product_answers"):
        return list(map(build_mention, answers))
    subject = state["product_query"].unlisted_subject
    is_unanswered = not (state.get("cited_passages") or state.get("orders") or state.get("reply_kind") == "off_topic")
    is_question = state["request"]["intent"] in ("question", "other")
    return [ProductMention(subject, "not_listed")] if subject and is_unanswered and is_question else []


def _build_result(state: GraphState, interrupts: Sequence[Interrupt], trace: Trace) -> TurnResult:
    request = state["request"]
    return TurnResult(
        stage=state["stage"],
        intent=request["intent"],
        messages=request["messages"],
        reason=state.get("reason"),
        language=request["language"],
        detail=request["detail"],
        reply_kind=state.get("reply_kind"),
        reply_text=state.get("reply_text", ""),
        status_answers=state["status_answers"],
        product_answers=[] if "draft" in state else state.get("product_answers", []),
        product_mentions=_list_product_mentions(state),
        is_reply_withheld=state["is_reply_withheld"],
        prompt=state["prompt"],
        has_dropped_request=state["has_dropped_request"],
        has_pending_requests=bool(state["pending_requests"]),
        missing_order_numbers=[
            lookup.number for lookup in state.get("lookups", []) if lookup.number and lookup.result == "missing"
        ],
        orders=state.get("orders", []),
        cited_passages=state.get("cited_passages", []),
        draft_attempts=state.get("draft_attempts", []),
        trace=trace,
        resume_point=ResumePoint(trace.checkpoint_id, interrupts[0].id) if interrupts and trace.checkpoint_id else None,
    )
