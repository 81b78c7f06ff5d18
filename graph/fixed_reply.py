"""Completes a reply that needs no draft."""

from dataclasses import replace

from graph.context import TurnContext
from graph.domain.product import ProductAnswer
from graph.policies import find_policy
from graph.products import build_product_answer
from graph.state import GraphState, ReplyKind, StatusAnswer


def select_fixed_reply(state: GraphState, context: TurnContext) -> GraphState:
    """Select statuses, products, an approved answer or small talk. A turn that only asks has no reply."""
    language = state["request"]["language"]
    status_answers = [_add_policy(answer, language, context) for answer in state["status_answers"]]
    approved_answer = None if state["handoff_reason"] else state.get("approved_answer")
    passages = [approved_answer, *(answer.policy for answer in status_answers)]
    product_answers = [] if state["handoff_reason"] else _build_product_answers(state)
    has_unanswered_product = len(product_answers) < len(state["product_query"].quoted_products)

    reply_kind: ReplyKind | None = None
    if status_answers or approved_answer:
        reply_kind = "approved" if approved_answer else "status"
    elif product_answers:
        reply_kind = "product"
    elif state["request"]["intent"] == "smalltalk" and not state["handoff_reason"]:
        reply_kind = "smalltalk"
    return {
        "reply_kind": reply_kind,
        "reply_text": approved_answer.text if approved_answer else "",
        "status_answers": status_answers,
        "product_answers": product_answers,
        "handoff_reason": state["handoff_reason"] or ("no_evidence" if has_unanswered_product else None),
        "cited_passages": [passage for passage in passages if passage],
    }


def _build_product_answers(state: GraphState) -> list[ProductAnswer]:
    """Return an answer for each product to quote that is still published and has a price or a known stock."""
    query, text = state["product_query"], "\n".join(state["turn_input"]["messages"])
    quoted_ids = {product.id for product in query.quoted_products}
    return [
        build_product_answer(product, query.options, text)
        for product in state.get("products", [])
        if product.id in quoted_ids and any(variant.price or variant.availability for variant in product.variants)
    ]


def _add_policy(answer: StatusAnswer, language: str, context: TurnContext) -> StatusAnswer:
    """Add to the status of a refund the policy that says how long it takes."""
    if answer.intent != "refund_status" or all(order.payment_status == "unpaid" for order in answer.orders):
        return answer
    return replace(answer, policy=find_policy(context.knowledge, "refund_timing", language, answer.orders[0]))
