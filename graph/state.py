"""The input and state schemas of the support graph."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, NotRequired, TypedDict

from langgraph.channels import UntrackedValue

from graph.domain.access import OrderLookup
from graph.domain.intent import Intent, RequestDetail
from graph.domain.order import ActionKind, Order, Quantity
from graph.domain.order_lines import OrderLine
from graph.domain.passage import Passage
from graph.domain.product import ExchangeOptions, Product, ProductAnswer
from graph.llm.schemas import DraftAttempt, DraftResult
from graph.products import ProductQuery

# Where the turn ended, or "working" while it runs.
Stage = Literal["working", "ask_client", "reply", "review", "escalate"]
PromptKind = Literal[
    "number",  # ask for an order number
    "choice",  # ask which of several orders is meant
    "proof",  # ask the customer to share their phone number
    "recheck",  # the shared phone number does not match, so ask them to check the order number
    "address",  # ask for the new delivery address
    "confirmation",  # show an action, and ask the customer to confirm it
]
ReplyKind = Literal[
    "status",  # the status of an order or of its refunds, rendered from the record
    "product",  # the price and availability of products, rendered from the catalog
    "approved",  # an approved answer, verbatim
    "request",  # only in the ledger: a request was offered for confirmation, or was dropped
    "smalltalk",
    "off_topic",
    "draft",  # written by a model
]
ANSWER_KINDS: tuple[ReplyKind, ...] = ("status", "product", "approved", "draft")
# Why the turn ended at its stage.
Reason = Literal[
    "verified",  # the draft passed verification
    "from_record",  # the reply needed no draft
    "approval",  # an action requires an operator's approval
    "review_first",  # the automation policy requires a review for this intent
    "suggestion",  # an operator requested the draft
    "human",  # the customer asked for an operator
    "complaint",
    "problem",  # a parcel is lost or damaged
    "attachment",
    "paused",  # an admin paused automatic replies
    "no_order",  # the clarifications identified no order
    "unproven",  # the clarifications did not prove ownership
    "guessing",  # the lookup limit was exceeded
    "orders_down",
    "knowledge_down",
    "no_model",  # the draft model is unavailable or not configured
    "no_evidence",  # the evidence does not answer all that was asked
    "needs_operator",  # the request needs someone to act
    "follow_up",  # set by the caller: the customer writes about an awaited return or a refund that is owed
    "unconfirmed",  # the customer keeps answering an offer, and does not press its button
    "unverified",  # no draft passed verification
    "nothing_left",  # the action had nothing to do; only stored cards have it
    "failure",  # the turn could not be resumed or completed
]
# What happened to an action outside the graph: the customer pressed a button, or an operator decided.
ActionUpdate = Literal["confirmed", "dropped", "decided"]


class SelectedRequest(TypedDict):
    """The request that a list of order buttons was sent for."""

    intent: Intent
    messages: list[str]


class OfferRecord(TypedDict):
    """What an offer showed to the customer. Checkpoints store these keys."""

    kind: ActionKind
    order_number: str
    quantities: dict[str, Quantity]  # by item title
    description: str  # the new address, or the customer's words for an exchange or another change


class TurnInput(TypedDict):
    """The value that starts the graph or resumes its interrupt."""

    messages: list[str]  # the customer's unanswered messages
    language: str  # the language that the customer has written in so far
    recent_order_numbers: list[str]  # the orders that this ticket was last about
    recent_product_ids: NotRequired[list[str]]  # the products that this ticket was last about
    replied_order_numbers: NotRequired[list[str]]  # named in a message that the customer replied to
    replaced_messages: NotRequired[list[str]]  # the previous text of each of `messages` that is an edit
    edited_address_order_number: NotRequired[str]  # an edited message was the confirmed new address of this order
    has_attachment: NotRequired[bool]  # a message has content that the bot cannot read
    has_contact: NotRequired[bool]  # the customer shared a contact
    has_own_contact: NotRequired[bool]  # that contact is their own, and not someone else's
    operator_requested: NotRequired[bool]  # the customer asked for an operator by command or button
    selected_order_number: NotRequired[str]  # selected with a button, a signed link or an operator's confirmation
    selected_request: NotRequired[SelectedRequest]  # what `selected_order_number` is for, if it came from a button
    is_handed_off: NotRequired[bool]  # operators have the ticket, and none has written yet
    # The desk's active actions, oldest first, including returns that wait for a parcel. Only an address
    # change has a `description`.
    confirmed_offers: NotRequired[list[OfferRecord]]
    action_updates: NotRequired[list[ActionUpdate]]
    suggestion_intent: NotRequired[Intent]  # an operator requested a draft for a request with this intent


class CustomerRequest(TypedDict):
    """One thing that the customer asks for. Checkpoints store these keys."""

    messages: list[str]  # the original messages and the answers to prompts
    intent: Intent
    detail: RequestDetail
    language: str
    needs_order: bool
    needs_draft: bool
    new_address: str
    # These identify the order; see `graph.order_reference.OrderReference`.
    order_numbers: list[str]
    replied_order_numbers: list[str]
    listed_order_numbers: list[str]
    discussed_order_numbers: list[str]
    excluded_order_numbers: list[str]
    item_names: list[str]
    should_scan_text: bool
    prompt_kind: PromptKind | None  # what the bot last asked about this request
    is_prompt_current: bool  # nothing else was discussed since, so an unclear message is an answer to that prompt
    answer_count: int  # how many times the customer has answered without settling it
    last_offer: NotRequired[OfferRecord]  # for this request, or for the one that it replaced
    reminder_count: NotRequired[int]  # how many answers in a row have left `last_offer` unchanged


@dataclass(frozen=True)
class ActionOffer:
    """An action for the customer to confirm. The caller adds its amount from the record."""

    kind: ActionKind
    order: Order
    lines: list[OrderLine]
    are_lines_unclear: bool
    policy: Passage | None
    exchange_options: list[ExchangeOptions] = field(default_factory=list)


@dataclass(frozen=True)
class Prompt:
    """The one question that a turn asks the customer."""

    kind: PromptKind
    request: CustomerRequest
    orders: list[Order] = field(default_factory=list)  # to choose from, for "choice"
    omitted_order_count: int = 0  # further candidates that `orders` leaves out
    offer: ActionOffer | None = None  # for "confirmation"
    is_repeated: bool = False  # the customer's message did not answer it
    is_reminder: bool = False  # `offer` is repeated unchanged, and the customer may believe that it was sent


@dataclass(frozen=True)
class StatusAnswer:
    """The answer to one request for the status of orders, or of their refunds."""

    intent: Intent
    orders: list[Order]
    policy: Passage | None = None
    detail: RequestDetail = "none"  # the caller carries out "subscribe" and "unsubscribe"
    named_numbers: list[str] = field(default_factory=list)  # typed or replied to, whether or not they were found


class GraphState(TypedDict, total=False):
    """Only `stage` and `pending_requests` are checkpointed, as plain JSON. An `UntrackedValue` lasts for one turn."""

    stage: Stage
    # The requests that wait for the customer. The first is the one that the bot is asking about.
    pending_requests: list[CustomerRequest]

    turn_input: Annotated[TurnInput, UntrackedValue]
    requests: Annotated[list[CustomerRequest], UntrackedValue]  # those that this turn works on
    request: Annotated[CustomerRequest, UntrackedValue]  # all that the reply or the hand-off is about, merged
    lookups: Annotated[list[OrderLookup], UntrackedValue]
    history: Annotated[list[str], UntrackedValue]
    passages: Annotated[list[Passage] | None, UntrackedValue]  # None if the knowledge base is unavailable
    orders: Annotated[list[Order], UntrackedValue]  # of `request`
    product_query: Annotated[ProductQuery, UntrackedValue]
    products: Annotated[list[Product], UntrackedValue]  # as just re-read: those to quote, or the evidence for a draft
    product_answers: Annotated[list[ProductAnswer], UntrackedValue]  # quoted, or cited by the draft
    prompt: Annotated[Prompt | None, UntrackedValue]
    status_answers: Annotated[list[StatusAnswer], UntrackedValue]
    approved_answer: Annotated[Passage | None, UntrackedValue]
    has_dropped_request: Annotated[bool, UntrackedValue]  # the customer took a request back
    reply_kind: Annotated[ReplyKind | None, UntrackedValue]
    reply_text: Annotated[str, UntrackedValue]
    cited_passages: Annotated[list[Passage], UntrackedValue]
    draft: Annotated[DraftResult, UntrackedValue]  # the latest one, with what it declares
    draft_attempts: Annotated[list[DraftAttempt], UntrackedValue]  # oldest first
    reason: Annotated[Reason, UntrackedValue]
    # Operators are needed whatever becomes of the reply.
    handoff_reason: Annotated[Reason | None, UntrackedValue]
    is_reply_withheld: Annotated[bool, UntrackedValue]  # the gate did not let the reply through
