"""Runs the support graph for one customer, with a scripted reasoner and in-memory orders and passages."""

import asyncio
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from decimal import Decimal

from graph.context import AutomationPolicy, TurnContext
from graph.domain.access import Identity, OrderAccess
from graph.domain.order import Buyer, Item, Order
from graph.domain.passage import Passage
from graph.errors import UnavailableError
from graph.llm.schemas import DialogueMessage, DraftResult, TriageResult, VerificationResult
from graph.query_embedder import QueryEmbedder
from graph.runner import run_turn
from graph.state import OfferRecord

CUSTOMER_ID, OTHER_CUSTOMER_ID = 1001, 1002
TODAY = date(2027, 1, 5)
DELIVERY = Passage("faq.csv", "How much is delivery?", "Delivery is 350 roubles.", is_approved=True)
WARRANTY = Passage("returns.md", "Warranty", "The warranty on electronics lasts 12 months.")
RETURNS = Passage("returns.md", "Returns", "You can return an item within 14 days.")
SUPPORTED_REPLY = "The warranty lasts 12 months."
UNSUPPORTED_REPLY = "The warranty lasts 36 months."
ACCEPTED = VerificationResult(problems=[])
REJECTED = VerificationResult(problems=["an unsupported promise"])
OUTAGE = UnavailableError("simulated outage")
CONFIRMED_OFFER = OfferRecord(kind="refund", order_number="41000", quantities={}, description="")
GATHER_NODES = ("history", "orders", "policies")
# The expected node paths up to `assess`, in the format of `get_node_path`.
ORDER_DRAFT_PATH = "triage history orders policies assess"
DRAFT_PATH = "triage history policies assess"
LOOKUP_PATH = "triage orders assess"  # for a request that needs no draft


def create_order(number, owner=CUSTOMER_ID, status="shipped", item="Aurora headphones"):
    return Order(
        number=number,
        status=status,
        created_at=datetime(2027, 1, 1, 10, int(number) % 60, tzinfo=UTC),
        total=Decimal(4990),
        currency="RUB",
        items=(Item(name=item),),
        customer=Buyer(name="Sample Buyer", phone=f"+791600{number}", email="buyer@example.com", telegram_id=owner),
        address=f"Linden Lane {number}",
        tracking_number=f"TRK0{number}000RU",
    )


def create_triage(intent, *order_ids, **overrides):
    defaults = {
        "language": "en",
        "faq": "",
        "detail": "none",
        "items": [],
        "new_address": "",
        "other_requests": [],
        "withdraws_request": False,
        "about_own_order": False,
        "another_order": False,
        "more_than_status": False,
    }
    return TriageResult(intent=intent, order_ids=list(order_ids), **defaults | overrides)


def create_draft(reply=SUPPORTED_REPLY, needs_human=False, sources=(), **overrides):
    defaults = {"calculations": [], "customer_figures": [], "off_topic": False, "needs_action": False}
    return DraftResult(reply=reply, needs_human=needs_human, sources=list(sources), **defaults | overrides)


QUESTION_TRIAGE = create_triage("question")


def get_node_path(result):
    """Return the visited nodes in entry order. The branches of `gather` run in parallel, so they are sorted."""
    node_names = [name for name, _ in result.trace.node_timings]
    branch_names = iter(sorted(name for name in node_names if name in GATHER_NODES))
    return " ".join(next(branch_names) if name in GATHER_NODES else name for name in node_names)


def get_order_numbers(result):
    """Return the numbers of the orders that the prompt of `result` names, or else those of its reply."""
    return [order.number for order in (result.prompt.orders if result.prompt else result.orders)]


def get_prompt_kind(result):
    return result.prompt and result.prompt.kind


@dataclass
class ScriptedReasoner:
    """Returns each of `responses` once, in order. An exception is raised, and a coroutine function is awaited."""

    responses: list = field(default_factory=list)
    call_arguments: list = field(default_factory=list)

    async def _pop_response(self, *arguments):
        self.call_arguments.append(arguments)
        response = self.responses.pop(0)
        if isinstance(response, Exception):
            raise response
        return await response() if callable(response) else response

    triage_request = generate_draft = verify_draft = _pop_response


@dataclass
class FakeOrderReader:
    orders: list = field(default_factory=list)
    queries: list = field(default_factory=list)  # the argument of each read
    before_read: object = None  # a coroutine function that each read awaits

    async def _filter_orders(self, query, predicate):
        self.queries.append(query)
        await (self.before_read() if self.before_read else asyncio.sleep(0))
        return list(filter(predicate, self.orders))

    async def get_order(self, number):
        return next(iter(await self._filter_orders(number, lambda order: order.number == number)), None)

    async def find_by_telegram_id(self, telegram_id):
        return await self._filter_orders(telegram_id, lambda order: order.customer.telegram_id == telegram_id)

    async def find_by_phone(self, phone):
        return await self._filter_orders(phone, lambda order: order.customer.phone == phone)


@dataclass
class FakeKnowledge:
    is_unavailable: bool = False

    def select_passages(self, query, query_vector=None):
        if self.is_unavailable:
            raise OUTAGE
        return [WARRANTY, RETURNS, DELIVERY]

    def find_approved_answers(self, query):
        return [passage for passage in self.select_passages(query) if passage.is_approved]

    def search_passages(self, query, limit):
        query_words = set(query.split())
        return [passage for passage in self.select_passages(query) if query_words & set(passage.text.split())][:limit]

    def has_covering_passage(self, query):
        return bool(self.search_passages(query, 1))


async def load_empty_history():
    return []


class GraphHarness:
    """Holds the data that the bot stores in the ticket between turns."""

    def __init__(self, graph):
        self.graph = graph
        self.shop = FakeOrderReader()
        self.knowledge = FakeKnowledge()
        self.reasoner = ScriptedReasoner()
        self.identity = Identity(CUSTOMER_ID)
        self.automation_policy = AutomationPolicy()
        self.load_history = load_empty_history
        self.order_access = None  # of the latest turn
        self.resume_point = None
        self.recent_order_numbers = []
        self.previous_messages = []
        self.failed_lookups = []

    async def run_uncommitted_turn(self, text, *responses, reasoner=None, query_embedder=None, **input_fields):
        """Run a turn on the message `text`, in which the reasoner must consume exactly `responses`."""
        self.reasoner.responses = list(responses)
        self.order_access = OrderAccess(self.shop, self.identity, self.failed_lookups)
        context = TurnContext(
            reasoner=reasoner or self.reasoner,
            order_access=self.order_access,
            knowledge=self.knowledge,
            load_history=self.load_history,
            today=TODAY,
            previous_messages=self.previous_messages,
            automation_policy=self.automation_policy,
            query_embedder=query_embedder or QueryEmbedder(),
        )
        turn_input = (
            {
                "messages": [text] if text else [],
                "language": "en",
                "recent_order_numbers": self.recent_order_numbers,
            }
            | ({} if text or input_fields else {"has_contact": True})
            | input_fields
        )
        result = await run_turn(self.graph, self.identity.telegram_id, turn_input, context, self.resume_point)
        assert not self.reasoner.responses, "the graph called the reasoner fewer times than expected"
        return result

    async def run_turn(self, text, *responses, **options):
        """Run a turn as `run_uncommitted_turn` does, and store its result for the next one."""
        result = await self.run_uncommitted_turn(text, *responses, **options)
        self.resume_point = result.resume_point
        self.failed_lookups = list({*self.failed_lookups, *result.missing_order_numbers})
        self.previous_messages = [
            *self.previous_messages,
            DialogueMessage("customer", text or ""),
            DialogueMessage("shop", result.reply_text or "…"),
        ]
        prompt = result.prompt
        if orders := prompt.orders if prompt and prompt.kind != "choice" and prompt.orders else result.orders:
            self.recent_order_numbers = [order.number for order in orders]
        return result
