"""The runtime context of the graph: the dependencies of one turn, which are never checkpointed."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import date

from graph.domain.access import OrderAccess
from graph.domain.intent import Intent
from graph.llm.schemas import DialogueMessage
from graph.ports import KnowledgeSearch, ProductSearch, Reasoner
from graph.query_embedder import QueryEmbedder
from graph.speculation import SpeculativeDraft
from graph.trace import Trace

# The intents whose replies an admin may switch between automatic and review-first.
SWITCHABLE_INTENTS: tuple[Intent, ...] = ("order_status", "question", "order_problem", "other")


@dataclass(frozen=True)
class AutomationPolicy:
    """Which replies are sent without an operator's review."""

    is_paused: bool = False
    review_first_intents: frozenset[Intent] = frozenset()

    def requires_review(self, intent: Intent) -> bool:
        """Return True if an answer to `intent` must be reviewed. The status of a refund follows that of an order."""
        return ("order_status" if intent == "refund_status" else intent) in self.review_first_intents


@dataclass(frozen=True)
class TurnContext:
    reasoner: Reasoner
    order_access: OrderAccess
    knowledge: KnowledgeSearch
    load_history: Callable[[], Awaitable[list[str]]]  # returns one summary line per earlier ticket of the customer
    today: date
    catalog: ProductSearch | None = None
    previous_messages: Sequence[DialogueMessage] = ()  # this ticket's dialogue before the unanswered messages
    triage_rules: Sequence[str] = ()
    style_rules: Sequence[str] = ()  # the shop's tone of voice, for the draft model only
    shop_name: str | None = None
    automation_policy: AutomationPolicy = AutomationPolicy()
    query_embedder: QueryEmbedder = field(default_factory=QueryEmbedder)
    speculative_draft: SpeculativeDraft = field(default_factory=SpeculativeDraft)
    trace: Trace = field(default_factory=Trace)

    @property
    def previous_customer_texts(self) -> list[str]:
        return [message.text for message in self.previous_messages if message.author == "customer"]

    def build_dialogue(self, new_messages: Sequence[str]) -> list[DialogueMessage]:
        """Return `previous_messages` followed by the customer's `new_messages`."""
        return [*self.previous_messages, *(DialogueMessage("customer", text) for text in new_messages)]
