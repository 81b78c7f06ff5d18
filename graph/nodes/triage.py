"""The `triage` node, which finds the requests in a message: in code where possible, and otherwise with a model."""

from typing import Any, Literal

from langgraph.runtime import Runtime
from langgraph.types import Command

from graph.address_corrections import build_address_correction_agenda, remove_address_fragments
from graph.agenda import Agenda, answer_prompt, defer_requests, merge_requests
from graph.context import TurnContext
from graph.counterparts import build_counterpart_request, find_antecedent
from graph.domain.passage import Passage
from graph.edits import apply_edits, build_replacement_agenda
from graph.errors import UnavailableError
from graph.llm.schemas import TriageInput, TriageResult
from graph.nodes.draft_prediction import start_predicted_draft
from graph.nodes.product_triage import apply_clear_match, apply_product_ids, may_concern_products
from graph.offline.reasoner import OfflineReasoner
from graph.order_corrections import build_order_correction_agenda
from graph.products import ProductQuery, build_product_query
from graph.request import build_requests, create_request, is_action_request, list_draft_requests, list_order_queries
from graph.selection import restore_selected_request
from graph.state import CustomerRequest, GraphState, Reason, TurnInput
from graph.text.courtesy import is_courtesy
from graph.text.language import REPLY_LANGUAGES, detect_language
from graph.text.order_numbers import extract_order_numbers, is_bare_order_number
from graph.text.short_replies import is_consent, is_filler, is_operator_request, is_phone_number
from graph.withdrawal import build_withdrawal_agenda

TriageCommand = Command[Literal["gather", "assess"]]


async def triage_request(state: GraphState, runtime: Runtime[TurnContext]) -> TriageCommand:
    """Merge the turn's input with the pending requests, and write those that this turn works on to `requests`."""
    turn_input, context = state["turn_input"], runtime.context
    if intent := turn_input.get("suggestion_intent"):
        numbers = turn_input["recent_order_numbers"]
        request = create_request(turn_input, intent, numbers) | {"needs_order": False, "needs_draft": True}
        product_query = _build_product_query("\n".join(turn_input["messages"]), turn_input, context)
        return _route_agenda(Agenda([request]), context, None, product_query)

    pending_requests = state.get("pending_requests", [])
    was_offer_settled = any(update != "decided" for update in turn_input.get("action_updates", ()))
    if was_offer_settled:
        pending_requests = [request for request in pending_requests if request["prompt_kind"] != "confirmation"]
    edit_result = apply_edits(pending_requests, turn_input)
    turn_input, replaced_requests = edit_result.turn_input, edit_result.replaced_requests
    pending_requests = restore_selected_request(edit_result.pending_requests, turn_input)
    if reason := _get_forced_escalation_reason(turn_input, context):
        return _route_agenda(_build_escalation(turn_input, pending_requests, reason), context, reason)
    agenda = _build_agenda_in_code(turn_input, pending_requests, was_offer_settled=was_offer_settled)
    agenda = agenda or build_address_correction_agenda(turn_input, pending_requests)
    if agenda and not replaced_requests:
        return _route_agenda(agenda, context, "attachment" if turn_input.get("has_attachment") else None)

    text = "\n".join(turn_input["messages"])
    context.order_access.prefetch_orders(extract_order_numbers(text))
    context.query_embedder.prefetch_vector(text)
    dialogue = context.build_dialogue(turn_input["messages"])
    empty_catalog = context.catalog if context.catalog and not context.catalog.has_products else None
    product_query = _build_product_query(text, turn_input, context)
    approved_answers = _find_approved_answers(text, context)
    triage_input = TriageInput(dialogue, text, approved_answers, context.triage_rules, product_query.candidates)
    if not pending_requests and not turn_input.get("has_attachment"):
        start_predicted_draft(turn_input, triage_input, product_query, runtime)
    result = await _run_triage(triage_input, context)
    if empty_catalog and may_concern_products(result, text):
        # The first load after a start runs in the background, and only such a message waits for it.
        await empty_catalog.wait_until_loaded()
        product_query = _build_product_query(text, turn_input, context)
    if context.trace.is_offline:
        from graph.offline.context import apply_context  # imports the classifier, as `OfflineReasoner` does

        result = apply_clear_match(result, product_query, text, may_be_answer=bool(pending_requests))
        result = apply_context(result, turn_input, next(iter(pending_requests), None), context.previous_customer_texts)
    requests = build_requests(result, triage_input, turn_input, is_offline=context.trace.is_offline)
    if "selected_order_number" in turn_input:
        requests[0]["order_numbers"] = requests[0]["order_numbers"] or [turn_input["selected_order_number"]]
    withdrawable_requests, is_reported = [*replaced_requests[:1], *pending_requests], result.withdraws_request
    agenda = build_order_correction_agenda(requests, withdrawable_requests, turn_input, is_reported=is_reported)
    agenda = agenda or build_withdrawal_agenda(requests, withdrawable_requests, turn_input, is_reported=is_reported)
    if agenda and agenda.needs_operator:
        return _route_agenda(agenda, context, "needs_operator")
    if replaced_requests and not agenda:
        agenda = build_replacement_agenda(requests, edit_result)
    agenda = agenda or _build_counterpart_agenda(requests, pending_requests, turn_input, context)
    agenda = agenda or merge_requests(requests, pending_requests, turn_input)
    remove_address_fragments(agenda.active_requests, turn_input, pending_requests)
    approved_answer = _apply_approved_answer(agenda.active_requests, result, triage_input)
    product_query = apply_product_ids(
        agenda.active_requests, result, product_query, is_offline=context.trace.is_offline
    )
    handoff_reason = _get_handoff_reason(agenda, turn_input)
    return _route_agenda(agenda, context, handoff_reason, product_query, approved_answer=approved_answer)


def _get_forced_escalation_reason(turn_input: TurnInput, context: TurnContext) -> Reason | None:
    """Return the reason to escalate `turn_input` without classifying it, if there is one."""
    if turn_input.get("operator_requested") or is_operator_request(" ".join(turn_input["messages"])):
        return "human"
    if context.automation_policy.is_paused and _has_customer_input(turn_input):
        return "paused"
    return "attachment" if turn_input.get("has_attachment") and not turn_input["messages"] else None


def _has_customer_input(turn_input: TurnInput) -> bool:
    return any(turn_input.get(key) for key in ("messages", "has_attachment", "has_contact", "selected_order_number"))


def _list_typed_numbers(turn_input: TurnInput) -> list[str]:
    if "selected_order_number" in turn_input:
        return [turn_input["selected_order_number"]]
    return extract_order_numbers("\n".join(turn_input["messages"]))


def _build_escalation(turn_input: TurnInput, pending_requests: list[CustomerRequest], reason: Reason) -> Agenda:
    """Return an agenda whose one active request describes the hand-off. Pending requests stay pending."""
    order_numbers = _list_typed_numbers(turn_input)
    if pending_requests and pending_requests[0]["is_prompt_current"]:
        # The operator will be asked about the request that the bot could not settle.
        request = answer_prompt(pending_requests[0], turn_input, order_numbers)
    else:
        request = create_request(turn_input, "human" if reason == "human" else "other", order_numbers)
    return Agenda([request | {"needs_order": False, "needs_draft": False}], defer_requests(pending_requests))


def _build_agenda_in_code(
    turn_input: TurnInput, pending_requests: list[CustomerRequest], *, was_offer_settled: bool
) -> Agenda | None:
    """Return the agenda for a button, a contact, a bare number or a filler message. Return None for other text."""
    if not _has_customer_input(turn_input):
        # Once an offer is settled, the bot asks about the next request. An operator's decision changes none of them.
        return Agenda(pending_requests) if was_offer_settled else Agenda(deferred_requests=pending_requests)
    text = "\n".join(turn_input["messages"])
    if pending_requests:
        prompted_request, *queued_requests = pending_requests
        prompt_kind = prompted_request["prompt_kind"]
        is_typed_phone = prompt_kind in ("number", "proof") and is_phone_number(text)
        is_typed_consent = prompt_kind == "confirmation" and is_consent(text)
        is_uninformative = is_filler(text) or (prompt_kind == "confirmation" and is_courtesy(text))
        if is_typed_phone or is_typed_consent or (text and prompted_request["is_prompt_current"] and is_uninformative):
            return Agenda([answer_prompt(prompted_request, turn_input, [], is_counted=False), *queued_requests])
    if text and not is_bare_order_number(text):
        return None
    order_numbers = _list_typed_numbers(turn_input)
    if pending_requests and (prompt_kind != "confirmation" or prompted_request["is_prompt_current"]):
        return Agenda([answer_prompt(prompted_request, turn_input, order_numbers), *queued_requests])
    return Agenda([create_request(turn_input, "order_status", order_numbers)], pending_requests)


def _build_counterpart_agenda(
    requests: list[CustomerRequest],
    pending_requests: list[CustomerRequest],
    turn_input: TurnInput,
    context: TurnContext,
) -> Agenda | None:
    """Return the agenda if the first of `requests` is for "the other one", which amends no pending request."""
    if pending_requests and pending_requests[0]["prompt_kind"] != "confirmation":
        return None  # it answers the prompt
    antecedent = find_antecedent(requests[0], pending_requests, turn_input, context.previous_customer_texts)
    request = antecedent and build_counterpart_request(requests[0], antecedent, turn_input)
    return Agenda([request, *requests[1:]], defer_requests(pending_requests)) if request else None


def _build_product_query(text: str, turn_input: TurnInput, context: TurnContext) -> ProductQuery:
    if context.catalog is None or not context.catalog.has_products:
        return ProductQuery()
    return build_product_query(context.catalog, text, turn_input.get("recent_product_ids", []))


def _find_approved_answers(text: str, context: TurnContext) -> list[Passage]:
    try:
        return context.knowledge.find_approved_answers(text)
    except UnavailableError:
        return []  # an order status needs no passages, and `gather` reports the outage for requests that do


async def _run_triage(triage_input: TriageInput, context: TurnContext) -> TriageResult:
    """Classify `triage_input` with the turn's reasoner, or offline if that reasoner is unavailable."""
    try:
        result = await context.reasoner.triage_request(triage_input)
    except UnavailableError:
        context.trace.is_offline = True
        return await OfflineReasoner().triage_request(triage_input)
    context.trace.is_offline = isinstance(context.reasoner, OfflineReasoner)
    return result


def _apply_approved_answer(
    requests: list[CustomerRequest], result: TriageResult, triage_input: TriageInput
) -> Passage | None:
    """Return the approved answer that `result.faq` names, and mark the one question that it settles as answered."""
    questions = [request for request in requests if request["intent"] == "question"]
    if len(questions) != 1 or not result.faq:
        return None
    for answer in triage_input.approved_answers:
        is_in_language = detect_language(answer.text) in (None, questions[0]["language"])
        if answer.title.strip() == result.faq.strip() and is_in_language:
            questions[0].update({"needs_order": False, "needs_draft": False, "order_numbers": []})
            return answer
    return None


def _get_handoff_reason(agenda: Agenda, turn_input: TurnInput) -> Reason | None:
    intents = [request["intent"] for request in agenda.active_requests]
    if "complaint" in intents:
        return "complaint"
    if "human" in intents:
        return "human"
    return "attachment" if turn_input.get("has_attachment") else None


def _route_agenda(
    agenda: Agenda,
    context: TurnContext,
    handoff_reason: Reason | None = None,
    product_query: ProductQuery | None = None,
    **update: Any,
) -> TriageCommand:
    """Route through `gather` if a request needs an order, a product or a draft, and otherwise straight to `assess`."""
    requests = agenda.active_requests
    has_model = not context.trace.is_offline and not isinstance(context.reasoner, OfflineReasoner)
    for request in requests:
        # The record is rendered only in the bot's own languages, so a model words it in any other.
        is_foreign = has_model and request["language"] not in REPLY_LANGUAGES and request["detail"] != "subscribe"
        request["needs_draft"] |= is_foreign and request["needs_order"] and not is_action_request(request)

    draft_requests = list_draft_requests(requests, handoff_reason)
    if all(map(list_order_queries, draft_requests)):
        context.speculative_draft.cancel_request()

    # A customer can reply to their own message, so the numbers in a replied message count as guesses too.
    typed_numbers = {
        number for request in requests for number in request["order_numbers"] or request["replied_order_numbers"]
    }
    is_guessing = context.order_access.is_over_lookup_limit(typed_numbers)
    update |= {
        "stage": "working",
        "requests": requests,
        "pending_requests": agenda.deferred_requests,
        "handoff_reason": handoff_reason or ("guessing" if is_guessing else None),
        "has_dropped_request": agenda.has_dropped_request,
        "reply_kind": None,
        "product_query": product_query or ProductQuery(),
    }
    needs_evidence = bool(draft_requests) or any(map(list_order_queries, requests))
    needs_evidence |= bool(update["product_query"].quoted_products)
    return Command(goto="gather" if needs_evidence and not is_guessing else "assess", update=update)
