"""Predicts, without a model, that a message is a general question that needs a draft, and starts that draft."""

from langgraph.runtime import Runtime

from graph.context import TurnContext
from graph.errors import UnavailableError
from graph.evidence_query import GatherInput, build_evidence_query
from graph.llm.schemas import Evidence, TriageInput
from graph.nodes.draft import build_evidence
from graph.nodes.gather import fetch_history, fetch_policies, fetch_products
from graph.offline.general_questions import is_likely_general_question
from graph.offline.reasoner import OfflineReasoner
from graph.products import ProductQuery, find_clear_match
from graph.request import create_request
from graph.state import GraphState, TurnInput
from graph.text.product_words import is_price_or_stock_question


def start_predicted_draft(
    turn_input: TurnInput, triage_input: TriageInput, product_query: ProductQuery, runtime: Runtime[TurnContext]
) -> None:
    """Start the draft for `turn_input` if one is likely. A general question's draft reads nothing from triage."""
    context = runtime.context
    if isinstance(context.reasoner, OfflineReasoner) or not _is_draft_likely(triage_input, product_query, context):
        return

    async def predict_evidence() -> Evidence:
        request = create_request(turn_input, "question")
        gather_input = GatherInput(requests=[request], product_query=product_query, handoff_reason=None)
        query = build_evidence_query(gather_input, context.previous_customer_texts)
        await context.query_embedder.get_vector(query["search_text"])
        # A late vector or the catalog's first load may arrive before triage ends, and `gather` would then find more.
        is_reusable = not (context.query_embedder.is_pending or (context.catalog and not context.catalog.has_products))
        output = await fetch_history(query, runtime) | await fetch_policies(query, runtime)
        if context.catalog:
            output |= await fetch_products(query, runtime)
        if is_reusable:
            context.speculative_draft.record_gather_output(query, output)
        state = GraphState(
            turn_input=turn_input,
            request=request,
            orders=[],
            history=output["history"],
            passages=output["passages"],
            products=output.get("products", []),
        )
        return build_evidence(state, context)

    context.speculative_draft.start_request(context.reasoner, predict_evidence)


def _is_draft_likely(triage_input: TriageInput, product_query: ProductQuery, context: TurnContext) -> bool:
    """Return False if the record, the catalog or an approved answer may settle it, since an unused draft is billed."""
    text = triage_input.latest_text
    if not is_likely_general_question(text) or (triage_input.products and is_price_or_stock_question(text)):
        return False
    # A follow-up about a product, such as "and in red?", is mostly answered from the catalog.
    if product_query.recent_products or find_clear_match(product_query, text):
        return False
    try:
        best_matches = context.knowledge.search_passages(text, 1)
    except UnavailableError:
        return False
    return bool(triage_input.products or (best_matches and not best_matches[0].is_approved))
