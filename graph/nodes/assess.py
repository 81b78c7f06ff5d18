"""The `assess` node, which resolves each request, and chooses what to answer and the one thing to ask."""

from dataclasses import dataclass, field
from typing import Literal

from langgraph.runtime import Runtime
from langgraph.types import Command

from graph.agenda import defer_requests
from graph.context import TurnContext
from graph.counterparts import (
    Antecedent,
    exclude_other_readings,
    find_antecedent,
    preselect_counterpart,
    replaces_open_request,
)
from graph.domain.intent import STATUS_INTENTS
from graph.domain.order import Order
from graph.fixed_reply import select_fixed_reply
from graph.offers import (
    add_exchange_options,
    build_offer,
    build_offer_record,
    inherit_confirmed_offer,
    is_superseded,
    refine_request,
)
from graph.refund_corrections import may_correct_refund, requests_unrefunded_item
from graph.request import (
    MAX_REQUESTS,
    build_reference,
    create_request,
    is_action_request,
    is_loss_report,
    list_order_queries,
)
from graph.resolution import Resolution, resolve_request
from graph.state import CustomerRequest, GraphState, Prompt, PromptKind, Reason, StatusAnswer

MAX_UNHELPFUL_ANSWERS = 2  # unhelpful answers to prompts about one request, after which it is handed off
MAX_ORDER_CHOICES = 6


@dataclass
class _Assessment:
    """The outcome of the requests that have been assessed so far."""

    handoff_reason: Reason | None
    prompt: Prompt | None = None
    replaced_request: CustomerRequest | None = None  # an earlier request that `prompt` corrects or includes
    pending_requests: list[CustomerRequest] = field(default_factory=list)
    # Read-only requests that can be answered now, and requests that operators are needed for, with their orders.
    answerable: list[tuple[CustomerRequest, list[Order]]] = field(default_factory=list)
    escalated: list[tuple[CustomerRequest, list[Order]]] = field(default_factory=list)

    def escalate_request(self, request: CustomerRequest, orders: list[Order], reason: Reason) -> None:
        self.handoff_reason = self.handoff_reason or reason
        self.escalated.append((request, orders[:MAX_ORDER_CHOICES]))

    def set_prompt(self, prompt: Prompt) -> None:
        """Ask `prompt`, unless the turn already asks something. Its request becomes pending in either case."""
        if self.prompt is None:
            self.prompt = prompt
            self.pending_requests.insert(0, prompt.request | {"prompt_kind": prompt.kind, "is_prompt_current": True})
        else:
            self.pending_requests.append(prompt.request | {"prompt_kind": None, "is_prompt_current": False})

    def remove_unrequested_refunds(self) -> None:
        """Give no refund status for the order of a reminder: "no refund yet" implies that one was requested."""
        if not (self.prompt and self.prompt.is_reminder):
            return
        self.answerable = [
            (request, orders)
            for request, orders in self.answerable
            if request["intent"] != "refund_status"
            or request["needs_draft"]
            or any(order.has_refund_activity or order not in self.prompt.orders for order in orders)
        ]


async def assess_requests(state: GraphState, runtime: Runtime[TurnContext]) -> Command[Literal["gate", "draft"]]:
    """Route to `draft` if a request that can be answered needs one. Otherwise select the reply, if any."""
    assessment = _Assessment(state["handoff_reason"])
    for request in state["requests"]:
        if request is not assessment.replaced_request:
            _assess_request(assessment, request, state, runtime.context)

    deferred_requests = [request for request in state["pending_requests"] if request is not assessment.replaced_request]
    if assessment.prompt:
        # Only the latest offer can be confirmed, so an earlier one is made again when its turn comes.
        is_offer = assessment.prompt.kind == "confirmation"
        deferred_requests = [
            request | {"prompt_kind": None} if is_offer and request["prompt_kind"] == "confirmation" else request
            for request in defer_requests(deferred_requests)
            if not is_superseded(request, assessment.prompt.request)
        ]
    assessment.remove_unrequested_refunds()
    answerable = [] if assessment.escalated else assessment.answerable
    subjects = [*assessment.escalated, *assessment.answerable]
    request = _combine_requests([request for request, _ in subjects] or state["requests"], state)
    update: GraphState = {
        "request": request,
        "orders": list({order.number: order for _, orders in subjects for order in orders}.values()),
        "prompt": await add_exchange_options(assessment.prompt, runtime.context.catalog),
        "pending_requests": [*assessment.pending_requests, *deferred_requests][:MAX_REQUESTS],
        "handoff_reason": assessment.handoff_reason,
        "status_answers": [
            StatusAnswer(
                request["intent"],
                orders,
                detail=request["detail"],
                named_numbers=request["order_numbers"] or request["replied_order_numbers"],
            )
            for request, orders in answerable
            if _needs_status(request, orders)
        ],
    }
    if any(request["needs_draft"] for request, _ in answerable):
        if state["passages"] is not None or "suggestion_intent" in state["turn_input"]:
            return Command(goto="draft", update=update)
        update["handoff_reason"] = "knowledge_down"
    return Command(goto="gate", update=update | select_fixed_reply(state | update, runtime.context))


def _needs_status(request: CustomerRequest, orders: list[Order]) -> bool:
    """Return True if the status of `orders` answers `request`. Of the problems, it answers those with the delivery."""
    if request["intent"] == "order_problem":
        return request["detail"] == "late" or any(order.is_open for order in orders)
    return request["intent"] in STATUS_INTENTS


def _assess_request(assessment: _Assessment, request: CustomerRequest, state: GraphState, context: TurnContext) -> None:
    queries = list_order_queries(request)
    lookups = [lookup for lookup in state.get("lookups", []) if lookup.number in queries]
    orders_by_query = {lookup.number: lookup.orders for lookup in lookups}
    reference = build_reference(request)
    antecedent = find_antecedent(
        request, [*state["requests"], *state["pending_requests"]], state["turn_input"], context.previous_customer_texts
    )
    if antecedent:
        orders = [order for lookup in lookups for order in lookup.orders]
        reference = exclude_other_readings(reference, request, antecedent, orders)
    resolution = resolve_request(request["intent"], reference, orders_by_query, context.today)

    if "suggestion_intent" in state["turn_input"]:
        assessment.answerable.append((request, resolution.orders))
        return
    is_unavailable = any(lookup.result == "unavailable" for lookup in lookups)
    needs_order = request["needs_order"] or (request["intent"] == "question" and bool(queries))
    if needs_order and is_unavailable:
        assessment.escalate_request(request, resolution.orders, "orders_down")
        return

    prompt_kind = _choose_prompt(request, resolution, context) if needs_order else None
    if forced_reason := state["handoff_reason"]:
        assessment.escalate_request(request, resolution.orders, forced_reason)
    if prompt_kind == "confirmation":
        _offer_action(assessment, request, resolution, antecedent, state, context)
    elif prompt_kind:
        _ask_for_clarification(assessment, request, resolution, prompt_kind, can_ask=not forced_reason)
    elif not forced_reason:
        assessment.answerable.append((request, resolution.orders))


def _choose_prompt(request: CustomerRequest, resolution: Resolution, context: TurnContext) -> PromptKind | None:
    """Return what to ask about `request`, or None if it can be answered."""
    if not resolution.orders:
        if not request["order_numbers"]:
            return "number"
        return "recheck" if context.order_access.identity.phone else "proof"
    if resolution.is_ambiguous:
        return "choice"
    if request["detail"] == "address" and not request["new_address"]:
        return "address"
    return "confirmation" if is_action_request(request) else None


def _ask_for_clarification(
    assessment: _Assessment, request: CustomerRequest, resolution: Resolution, kind: PromptKind, *, can_ask: bool
) -> None:
    if kind in ("choice", "address") and kind != request["prompt_kind"]:
        request = request | {"answer_count": 0}  # the earlier answers did help
    if not can_ask or request["answer_count"] >= MAX_UNHELPFUL_ANSWERS:
        if can_ask:
            reason: Reason = "unproven" if request["order_numbers"] else "no_order"
            assessment.escalate_request(request, resolution.orders, "needs_operator" if kind == "address" else reason)
        # It continues if the customer proves the order later, or an operator confirms it.
        assessment.pending_requests.append(request | {"prompt_kind": kind, "is_prompt_current": False})
        return
    orders = resolution.orders[:MAX_ORDER_CHOICES]
    numbers = [order.number for order in orders]
    if kind == "choice":
        request = request | {"listed_order_numbers": numbers}
    elif kind == "address":
        request = request | {"order_numbers": numbers}
    omitted_order_count = len(resolution.orders) - len(orders)
    assessment.set_prompt(
        Prompt(kind, request, orders, omitted_order_count, is_repeated=kind == request["prompt_kind"])
    )


def _offer_action(
    assessment: _Assessment,
    request: CustomerRequest,
    resolution: Resolution,
    antecedent: Antecedent | None,
    state: GraphState,
    context: TurnContext,
) -> None:
    """Offer the action for the first order of `resolution`. Each further order waits as a request of its own."""
    if is_loss_report(request) and request["prompt_kind"] != "confirmation":
        assessment.escalate_request(request, resolution.orders, "problem")
    for order in resolution.orders:
        if antecedent:
            order_request = preselect_counterpart(request, antecedent, order)
            if replaces_open_request(request, antecedent, order):
                assessment.replaced_request = antecedent.open_request
        else:
            order_request = inherit_confirmed_offer(request, order, state["turn_input"].get("confirmed_offers", ()))
        order_request = refine_request(order_request, order, context.previous_customer_texts)
        order_request = order_request | {"order_numbers": [order.number], "discussed_order_numbers": [order.number]}
        order_request["answer_count"] = 0
        offer = build_offer(order_request, order, context.knowledge)
        if request["prompt_kind"] != "confirmation" and may_correct_refund(request, offer):
            assessment.handoff_reason = assessment.handoff_reason or "needs_operator"
            assessment.answerable.append((request | {"intent": "refund_status", "needs_draft": False}, [order]))
            if not requests_unrefunded_item(request, order):
                continue
        record, is_repeated = build_offer_record(order_request, offer), request["prompt_kind"] == "confirmation"
        is_reminder = is_repeated and record == request.get("last_offer")
        order_request["last_offer"] = record
        order_request["reminder_count"] = request.get("reminder_count", 0) + 1 if is_reminder else 0
        if order_request["reminder_count"] >= MAX_UNHELPFUL_ANSWERS:
            assessment.escalate_request(order_request, [order], "unconfirmed")
            assessment.pending_requests.append(order_request | {"is_prompt_current": False})  # its button still works
        else:
            assessment.set_prompt(
                Prompt(
                    "confirmation",
                    order_request,
                    [order],
                    offer=offer,
                    is_repeated=is_repeated,
                    is_reminder=is_reminder,
                )
            )


def _combine_requests(requests: list[CustomerRequest], state: GraphState) -> CustomerRequest:
    """Return one request that stands for all `requests`: the first that needs a draft, with everyone's messages."""
    if not requests:
        return create_request(state["turn_input"], "other")
    can_draft = not state["handoff_reason"]
    main_request = max(
        requests, key=lambda request: (can_draft and request["needs_draft"], request["intent"] != "smalltalk")
    )
    messages = list(dict.fromkeys(text for request in requests for text in request["messages"]))
    return main_request | {"messages": main_request["messages"] if len(requests) == 1 else messages}
