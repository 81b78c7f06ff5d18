"""The `draft` node, which generates a reply from the evidence."""

from typing import Literal

from langgraph.runtime import Runtime
from langgraph.types import Command

from graph.context import TurnContext
from graph.domain.passage import Passage
from graph.errors import UnavailableError
from graph.llm.schemas import DialogueMessage, DraftResult, Evidence
from graph.products import build_product_answer
from graph.state import GraphState, Reason
from graph.text.markdown import strip_markdown
from graph.text.product_words import is_about_stock
from graph.verification.citations import select_cited_items
from graph.verification.product_evidence import ProductEvidence


async def generate_draft(state: GraphState, runtime: Runtime[TurnContext]) -> Command[Literal["verify", "gate"]]:
    """Generate a draft, with the rejected attempts of this turn as feedback."""
    context = runtime.context
    evidence = build_evidence(state, context)
    previous_attempts = state.get("draft_attempts", [])
    try:
        draft = await context.speculative_draft.take_draft(evidence)
        draft = draft or await context.reasoner.generate_draft(evidence, previous_attempts)
    except UnavailableError:
        if previous_attempts:
            return Command(goto="gate", update={"reason": "unverified"})
        return Command(goto="gate", update={"reason": "no_model", "cited_passages": _find_best_match(state, context)})

    draft = draft.model_copy(update={"reply": strip_markdown(draft.reply)})
    handoff_reason = get_handoff_reason(draft)
    if handoff_reason and not draft.reply:
        return Command(goto="gate", update={"reason": handoff_reason})
    # A request about an order is never off topic, and neither is one that an operator wants a draft for.
    if draft.off_topic and not (handoff_reason or evidence.orders or "suggestion_intent" in state["turn_input"]):
        return Command(goto="gate", update={"reply_kind": "off_topic", "reply_text": "", "cited_passages": []})

    cited_items = select_cited_items(draft.reply, draft.sources, evidence.items)
    # A product is recorded apart from the passages, because a change of its price recalls no answer.
    cited_passages = [
        item.cited_passage for item in cited_items if item.cited_passage and not isinstance(item, ProductEvidence)
    ]
    text = "\n".join(state["request"]["messages"])
    product_answers = [
        build_product_answer(item.product, (), text) for item in cited_items if isinstance(item, ProductEvidence)
    ]
    update = {"draft": draft, "reply_kind": "draft", "reply_text": draft.reply, "cited_passages": cited_passages}
    return Command(goto="verify", update=update | {"product_answers": product_answers})


def get_handoff_reason(draft: DraftResult) -> Reason | None:
    """Return why `draft` asks for an operator, or None if it settles the request."""
    if draft.needs_action:
        return "needs_operator"
    return "no_evidence" if draft.needs_human else None


def build_evidence(state: GraphState, context: TurnContext) -> Evidence:
    """Collect the input that drafting and verification share."""
    request = state["request"]
    dialogue = context.build_dialogue(state["turn_input"]["messages"])
    # A clarification may be answered days later in a new ticket, whose dialogue lacks the original request.
    dialogue_texts = {message.text for message in dialogue}
    missing_messages = [DialogueMessage("customer", text) for text in request["messages"] if text not in dialogue_texts]
    return Evidence(
        dialogue=[*missing_messages, *dialogue],
        intent=request["intent"],
        language=request["language"],
        today=context.today,
        orders=state["orders"],
        # The order does not depend on the query, so that the provider can cache the prompt prefix.
        passages=sorted(state["passages"] or [], key=lambda passage: (passage.source, passage.title, passage.text)),
        history=state["history"],
        products=state.get("products", []),
        style_rules=context.style_rules,
        shop_name=context.shop_name,
        has_pending_request=bool(state.get("pending_requests")),
        is_handed_off=bool(state.get("handoff_reason")),
    )


def _find_best_match(state: GraphState, context: TurnContext) -> list[Passage]:
    """Return at most one passage that matches the request, for the operator who will write the reply."""
    text = " ".join(state["request"]["messages"])
    if is_about_stock(text):  # only the catalog knows that
        return []
    try:
        return context.knowledge.search_passages(text, 1)
    except UnavailableError:
        return []
