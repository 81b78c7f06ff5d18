"""Reruns turns from the ledger with the current documents, prompts and models, without writing or sending anything."""

from dataclasses import dataclass, field
from datetime import date, datetime
from functools import partial
from typing import Literal
from zoneinfo import ZoneInfo

from bot.llm.models import ModelSet
from bot.services.dialogue import build_dialogue
from bot.services.turns import MAX_DIALOGUE_MESSAGES
from graph.builder import SupportGraph, build_graph
from graph.context import TurnContext
from graph.domain.access import Identity, OrderAccess
from graph.domain.grant import OrderGrant
from graph.domain.intent import Intent
from graph.domain.order import Order
from graph.llm.schemas import DialogueMessage
from graph.ports import KnowledgeSearch, ProductSearch
from graph.query_embedder import QueryEmbedder
from graph.runner import run_turn
from graph.state import Reason, ReplyKind, Stage, TurnInput
from graph.text.language import detect_language
from graph.trace import ModelCall
from storage.db.database import Transaction
from storage.orders.numbers import find_unique_match
from storage.repositories import ledger, messages, tickets
from storage.schema import Turn

# The members of both types are values in the output of `deskhand eval replay --json`.
Route = Literal["answered", "asked", "approval", "person"]
ChangeKind = Literal["route", "intent", "sources", "wording"]

# These outcomes depend on transient conditions or on data that the ledger does not store, so they cannot be reproduced.
UNREPRODUCIBLE_REASONS = (
    "attachment",
    "paused",
    "no_order",
    "unproven",
    "unconfirmed",
    "guessing",
    "orders_down",
    "failure",
    "suggestion",
)


@dataclass(frozen=True)
class TurnSummary:
    """The parts of a turn's result that a replay compares."""

    route: Route
    intent: Intent
    reply_text: str  # a draft or an approved answer; empty for a templated reply, such as a status or a greeting
    cited_titles: list[str]
    ran_without_model: bool


@dataclass(frozen=True)
class StoredTurn:
    """A ledger row with the inputs that rerunning it needs, and a summary of its original result."""

    turn: Turn
    orders: list[Order]  # those of `turn`, in TIME_ZONE; the ledger may have them in another zone
    previous_messages: list[DialogueMessage]
    recent_order_numbers: list[str]
    recent_product_ids: list[str]
    language: str
    local_date: date
    summary: TurnSummary


@dataclass(frozen=True)
class _RecordedOrderReader:
    """Serves the orders that the original turn read, so that later changes at the shop do not affect the replay."""

    orders: list[Order]

    async def get_order(self, number: str) -> Order | None:
        return find_unique_match(number, self.orders, lambda order: order.number)

    async def find_by_telegram_id(self, telegram_id: int) -> list[Order]:
        return self.orders

    async def find_by_phone(self, phone: str) -> list[Order]:
        return self.orders


def load_stored_turns(
    transaction: Transaction, time_zone: ZoneInfo, limit: int, ticket_id: int | None
) -> list[StoredTurn]:
    """Return the replayable turns of `ticket_id`, or else those among the latest `limit`, oldest first."""
    if ticket_id:
        turns = ledger.list_ticket_turns(transaction, ticket_id)
    else:
        turns = ledger.list_recent_turns(transaction, limit)[::-1]
    return [_load_stored_turn(transaction, turn, time_zone) for turn in turns if _can_replay(turn)]


def _can_replay(turn: Turn) -> bool:
    # A button or a command requested an operator, so neither model triage nor offline triage ran.
    has_skipped_triage = turn.reason == "human" and not turn.model_calls and not turn.is_offline
    if has_skipped_triage or turn.recall_id:
        return False
    return bool(turn.messages) and turn.reason not in UNREPRODUCIBLE_REASONS


def _load_stored_turn(transaction: Transaction, turn: Turn, time_zone: ZoneInfo) -> StoredTurn:
    customer = tickets.get_customer(transaction, tickets.get_ticket(transaction, turn.ticket_id).customer_id)
    ticket_turns = ledger.list_ticket_turns(transaction, turn.ticket_id)
    previous_turns = [other_turn for other_turn in reversed(ticket_turns) if other_turn.id < turn.id]
    return StoredTurn(
        turn=turn,
        orders=[order.to_time_zone(time_zone) for order in turn.orders],
        previous_messages=_load_previous_messages(transaction, turn),
        recent_order_numbers=_find_recent_order_numbers(previous_turns),
        recent_product_ids=_find_recent_product_ids(previous_turns),
        language=detect_language("\n".join(turn.messages)) or customer.language,
        local_date=datetime.fromtimestamp(turn.created_at, time_zone).date(),
        summary=_summarize_turn(
            stage=turn.stage,
            reason=turn.reason,
            intent=turn.intent,
            reply_kind=turn.reply_kind,
            reply_text=turn.reply,
            cited_titles=[passage.title for passage in ledger.list_cited_passages(transaction, turn)],
            is_offline=turn.is_offline,
        ),
    )


def _load_previous_messages(transaction: Transaction, turn: Turn) -> list[DialogueMessage]:
    """Return the dialogue that preceded `turn`, without the messages that `turn` answered."""
    limit = MAX_DIALOGUE_MESSAGES + len(turn.messages)
    dialogue = build_dialogue(messages.list_messages_before(transaction, turn.ticket_id, turn.created_at, limit))
    while dialogue and dialogue[-1].author == "customer" and dialogue[-1].text in turn.messages:
        dialogue.pop()
    return dialogue


def _find_recent_order_numbers(previous_turns: list[Turn]) -> list[str]:
    """Return the order numbers of the first of `previous_turns` that had orders and was not a clarification."""
    for turn in previous_turns:
        if turn.stage != "ask_client" and turn.orders:
            return [order.number for order in turn.orders]
    return []


def _find_recent_product_ids(previous_turns: list[Turn]) -> list[str]:
    """Return the product ids of the first of `previous_turns` that had any."""
    for turn in previous_turns:
        if product_ids := [mention.product_id for mention in turn.products if mention.product_id]:
            return product_ids
    return []


@dataclass(frozen=True)
class Replayer:
    models: ModelSet
    knowledge: KnowledgeSearch
    catalog: ProductSearch | None
    has_vectors: bool  # `knowledge` or `catalog` can be searched by meaning
    triage_rules: tuple[str, ...]
    style_rules: tuple[str, ...]
    shop_name: str | None
    calls: list[ModelCall]  # the usage of all turns
    graph: SupportGraph = field(default_factory=build_graph)

    async def replay_turn(self, stored_turn: StoredTurn) -> TurnSummary:
        """Run the graph on the inputs of `stored_turn`, with every intent automated, and summarize the result."""

        async def load_empty_history() -> list[str]:
            return []

        turn = stored_turn.turn
        identity = Identity(0, grants=[OrderGrant.from_order(order) for order in stored_turn.orders])
        client = self.models.embedding_model if self.has_vectors else None
        context = TurnContext(
            reasoner=self.models.create_reasoner(self.calls),
            order_access=OrderAccess(_RecordedOrderReader(stored_turn.orders), identity),
            knowledge=self.knowledge,
            catalog=self.catalog,
            load_history=load_empty_history,
            today=stored_turn.local_date,
            previous_messages=stored_turn.previous_messages,
            triage_rules=self.triage_rules,
            style_rules=self.style_rules,
            shop_name=self.shop_name,
            query_embedder=QueryEmbedder(partial(client.start_query, calls=self.calls) if client else None),
        )
        turn_input = TurnInput(
            messages=turn.messages,
            language=stored_turn.language,
            recent_order_numbers=stored_turn.recent_order_numbers,
            recent_product_ids=stored_turn.recent_product_ids,
        )
        result = await run_turn(self.graph, 0, turn_input, context, None)
        is_offer = result.stage == "ask_client" and result.prompt and result.prompt.offer and not result.reply_kind
        return _summarize_turn(
            stage=result.stage,
            reason="approval" if is_offer else result.reason,
            intent=result.intent,
            reply_kind=result.reply_kind,
            reply_text=result.reply_text,
            cited_titles=[passage.title for passage in result.cited_passages],
            is_offline=result.trace.is_offline,
        )


def classify_change(before: TurnSummary, after: TurnSummary) -> ChangeKind | None:
    """Return the most significant difference between `before` and `after`, or None if there is none."""
    if before.route != after.route:
        return "route"
    if before.intent != after.intent:
        return "intent"
    if before.cited_titles != after.cited_titles:
        return "sources"
    # A stored reply may end with an appended paragraph about an order that was not found.
    has_appended_paragraph = bool(after.reply_text) and before.reply_text.startswith(f"{after.reply_text}\n\n")
    if before.reply_text != after.reply_text and not has_appended_paragraph:
        return "wording"
    return None


def _summarize_turn(
    *,
    stage: Stage,
    reason: Reason | None,
    intent: Intent,
    reply_kind: ReplyKind | None,
    reply_text: str,
    cited_titles: list[str],
    is_offline: bool,
) -> TurnSummary:
    route = _get_route(stage, reason)
    has_comparable_reply = route == "answered" and reply_kind in ("approved", "draft")
    return TurnSummary(
        route=route,
        intent=intent,
        reply_text=reply_text if has_comparable_reply else "",
        cited_titles=sorted(cited_titles) if has_comparable_reply else [],
        ran_without_model=is_offline or reason == "no_model",
    )


def _get_route(stage: Stage, reason: Reason | None) -> Route:
    if reason == "approval":  # the confirmation that leads to one
        return "approval"
    if stage == "ask_client":
        return "asked"
    # A reply that `/mode` held for review counts as answered, because the automation policy is not compared.
    if stage == "reply" or reason == "review_first":
        return "answered"
    return "person"
