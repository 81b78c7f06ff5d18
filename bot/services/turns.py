"""Builds the graph's context for one customer, runs the turn and records it in the ledger."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from bot.core.dependencies import Dependencies
from bot.core.handler_context import HandlerContext, PreemptedError
from bot.core.unit_of_work import UnitOfWork
from bot.services.budget import can_use_models, charge_customer
from bot.services.dialogue import build_dialogue
from bot.services.embeddings import create_query_embedder
from bot.services.order_ownership import save_ownership_evidence
from bot.services.order_reader import OrderHistoryReader
from graph.builder import SupportGraph
from graph.context import TurnContext
from graph.domain.access import OrderAccess
from graph.domain.order import Buyer
from graph.errors import UnavailableError
from graph.llm.schemas import DialogueMessage
from graph.offline.reasoner import OfflineReasoner
from graph.query_embedder import QueryEmbedder
from graph.runner import ResumePoint, TurnResult, run_turn
from graph.state import Prompt, TurnInput
from graph.trace import ModelCall
from storage.db.database import StorageError
from storage.repositories import ledger, runtime_state, tickets
from storage.repositories.messages import TicketMessage
from storage.schema import Turn

MAX_DIALOGUE_MESSAGES = 12
MAX_DIALOGUE_MESSAGE_LENGTH = 1500
MAX_MODEL_INPUT_LENGTH = 16_000  # characters of unanswered text; a longer input is handled without models


@dataclass(frozen=True)
class PreparedTurn:
    """Everything that a turn needs, loaded in one transaction so that the graph runs outside any."""

    turn_input: TurnInput
    turn_context: TurnContext
    model_calls: list[ModelCall]  # the reasoner appends to it during the run
    requested_at: float

    @property
    def has_models(self) -> bool:
        return not isinstance(self.turn_context.reasoner, OfflineReasoner)

    async def run_graph(
        self,
        context: HandlerContext,
        graph: SupportGraph,
        resume_point: ResumePoint | None,
        apply_result: Callable[[UnitOfWork, "PreparedTurn", TurnResult], None],
    ) -> TurnResult:
        """Run `graph`, and call `apply_result` in the transaction that completes the inbox entry.

        Raise PreemptedError if a newer event arrives first. The model calls are charged in either case.
        """

        def commit_result(unit_of_work: UnitOfWork) -> None:
            save_ownership_evidence(unit_of_work, self.turn_context.order_access)
            apply_result(unit_of_work, self, result)
            charge_customer(unit_of_work, self.model_calls)  # last, because it locks a row that all turns update

        try:
            result = await context.run_until_preempted(
                run_turn(graph, context.partition_id, self.turn_input, self.turn_context, resume_point)
            )
            await context.complete_entry(commit_result)
        except Exception:
            if self.model_calls:
                with suppress(PreemptedError):
                    await context.run_transaction(lambda unit_of_work: charge_customer(unit_of_work, self.model_calls))
            raise
        return result

    def record_prompt(self, unit_of_work: UnitOfWork, result: TurnResult, prompt: Prompt, text: str) -> Turn:
        """Add to the ledger that the customer was asked `text`. A reply of the same turn has its own row."""
        has_other_row = result.needs_operators or result.reply_kind is not None or result.has_dropped_request
        prompt_result = replace(
            result,
            stage="ask_client",
            reason="approval" if prompt.offer else None,
            intent=prompt.request["intent"],
            messages=prompt.request["messages"],
            reply_kind="request" if prompt.offer else None,
            orders=prompt.orders,
            cited_passages=[prompt.offer.policy] if prompt.offer and prompt.offer.policy else [],
            draft_attempts=[],
            product_mentions=[],
        )
        prepared_turn = replace(self, model_calls=[]) if has_other_row else self
        return prepared_turn.record_turn(unit_of_work, prompt_result, text, is_sent=True)

    def record_turn(self, unit_of_work: UnitOfWork, result: TurnResult, reply: str, *, is_sent: bool) -> Turn:
        """Add `result` to the ledger, without the buyers' contacts. `reply` is the answer, question or draft."""
        turn = Turn(
            ticket_id=unit_of_work.conversation.ticket.id,
            created_at=unit_of_work.now,
            intent=result.intent,
            stage=result.stage,
            reason=result.reason,
            reply_kind=result.reply_kind or ("request" if result.has_dropped_request else None),
            messages=result.messages,
            reply=reply,
            is_sent=is_sent,
            is_offline=result.trace.is_offline,
            latency_seconds=unit_of_work.now - self.requested_at,
            node_timings=result.trace.node_timings,
            orders=[order.model_copy(update={"customer": Buyer()}) for order in result.orders],
            products=result.product_mentions,
            draft_attempts=result.draft_attempts,
            model_calls=self.model_calls,
            cost_usd=sum(map(unit_of_work.dependencies.models.get_call_cost, self.model_calls)),
        )
        ledger.record_turn(unit_of_work.transaction, turn, result.cited_passages)
        return turn


def prepare_turn(
    unit_of_work: UnitOfWork, turn_input: TurnInput, recent_messages: Sequence[TicketMessage]
) -> PreparedTurn:
    """Choose the reasoner for `turn_input` and build its context from the open ticket's `recent_messages`."""
    dependencies, conversation = unit_of_work.dependencies, unit_of_work.conversation
    model_calls: list[ModelCall] = []
    input_length = sum(map(len, turn_input["messages"]))
    has_models = input_length <= MAX_MODEL_INPUT_LENGTH and can_use_models(unit_of_work)
    failed_lookups = list(conversation.get_recent_failed_lookups())
    turn_context = TurnContext(
        reasoner=dependencies.models.create_reasoner(model_calls) if has_models else OfflineReasoner(),
        order_access=OrderAccess(OrderHistoryReader(dependencies), conversation.identity, failed_lookups),
        knowledge=dependencies.knowledge_base,
        catalog=dependencies.catalog if dependencies.catalog.is_configured else None,
        load_history=partial(_load_ticket_history, dependencies, unit_of_work.partition_id, conversation.ticket.id),
        today=unit_of_work.today,
        previous_messages=_list_previous_messages(turn_input, recent_messages),
        triage_rules=dependencies.triage_rules,
        style_rules=dependencies.style_rules,
        shop_name=dependencies.settings.shop_name,
        query_embedder=create_query_embedder(dependencies, model_calls) if has_models else QueryEmbedder(),
        automation_policy=runtime_state.get_automation_policy(unit_of_work.transaction),
    )
    requested_at = recent_messages[-1].created_at if recent_messages and turn_input["messages"] else unit_of_work.now
    return PreparedTurn(turn_input, turn_context, model_calls, requested_at)


def _list_previous_messages(turn_input: TurnInput, recent_messages: Sequence[TicketMessage]) -> list[DialogueMessage]:
    dialogue = [
        DialogueMessage(author, text[:MAX_DIALOGUE_MESSAGE_LENGTH])
        for author, text in build_dialogue(recent_messages)[-MAX_DIALOGUE_MESSAGES:]
    ]
    if "suggestion_intent" in turn_input and not turn_input["messages"]:
        # A suggested reply answers the customer, so the dialogue must not end with the bot's hand-off notice.
        while dialogue and dialogue[-1].author == "shop":
            dialogue.pop()
    return dialogue


async def _load_ticket_history(dependencies: Dependencies, customer_id: int, current_ticket_id: int) -> list[str]:
    """Return one line for each of the customer's recent other tickets, as evidence for a draft."""
    try:
        recent_tickets = await dependencies.database.run_short_read(
            lambda transaction: tickets.list_recent_tickets(transaction, customer_id)
        )
    except StorageError:
        raise UnavailableError(f"Cannot read the ticket history for ticket_id={current_ticket_id}.") from None
    lines = []
    for ticket in recent_tickets:
        if ticket.id != current_ticket_id and ticket.intent not in (None, "smalltalk"):
            opening_date = dependencies.to_local_time(ticket.opened_at).date()
            lines.append(f"{opening_date}: {ticket.intent}, {'by staff' if ticket.handed_off_at else 'by the bot'}")
    return lines
