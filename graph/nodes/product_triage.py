"""The part of the `triage` node that decides whether the catalog's record answers a question."""

from dataclasses import replace

from graph.domain.intent import ACTION_INTENTS
from graph.llm.schemas import ProductTriageResult, SplitTriageResult, TriageResult
from graph.products import ProductQuery, can_quote, find_clear_match
from graph.state import CustomerRequest
from graph.text.language import REPLY_LANGUAGES
from graph.text.product_words import is_price_or_stock_question

MAX_OPTIONS = 10


def may_concern_products(result: TriageResult, text: str) -> bool:
    """Return True if the answer to `text`, which was classified as `result`, may need the catalog."""
    intents = {request.intent for request in (result, *result.other_requests)}
    return not intents.isdisjoint(("question", "other")) or is_price_or_stock_question(text)


def apply_clear_match(result: TriageResult, query: ProductQuery, text: str, *, may_be_answer: bool) -> TriageResult:
    """Return the offline `result` as a question about one product, if `text` is clearly that and nothing else.

    With `may_be_answer`, a bare product name is not such a question, because it may point at an order.
    """
    may_be_answer |= result.intent in (*ACTION_INTENTS, "human", "complaint")
    if (may_be_answer and not is_price_or_stock_question(text)) or not (product := find_clear_match(query, text)):
        return result
    question = {"intent": "question", "order_ids": [], "other_requests": [], "faq": "", "about_own_order": False}
    product_ids = [query.candidates.index(product) + 1]
    product_fields = {"product_ids": product_ids, "product_options": []}
    return ProductTriageResult.model_validate(result.model_dump() | question | product_fields)


def apply_product_ids(
    requests: list[CustomerRequest], result: TriageResult, query: ProductQuery, *, is_offline: bool
) -> ProductQuery:
    """Return `query` with the products that `result` selects, and mark the question that they settle as answered."""
    questions = [request for request in requests if request["intent"] == "question"]
    if len(questions) != 1:
        return query
    if isinstance(result, SplitTriageResult):  # the question is one part of the message
        result = apply_clear_match(result, query, "\n".join(questions[0]["messages"]), may_be_answer=True)
    if not isinstance(result, ProductTriageResult) or not result.product_ids:
        return query
    candidates = dict(enumerate(query.candidates, 1))
    options = [option for option in result.product_options if option.strip()][:MAX_OPTIONS]
    if not all(index in candidates and can_quote(candidates[index], options) for index in result.product_ids):
        return query
    # The record is rendered only in the bot's own languages, so a model words it in any other.
    if not is_offline and questions[0]["language"] not in REPLY_LANGUAGES:
        return query
    questions[0].update({"needs_order": False, "needs_draft": False, "order_numbers": []})
    products = [candidates[index] for index in dict.fromkeys(result.product_ids)]
    return replace(query, quoted_products=products, options=options, unlisted_subject="")
