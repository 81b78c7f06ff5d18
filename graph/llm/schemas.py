"""The inputs and outputs of a `Reasoner`. The outputs also define the JSON schemas of the model responses."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field

from graph.domain.intent import Intent, RequestDetail
from graph.domain.order import Order
from graph.domain.passage import Passage
from graph.domain.product import Product
from graph.verification.calculation import Calculation

if TYPE_CHECKING:
    from graph.verification.evidence import EvidenceItem

DraftProblemKind = Literal[
    "unsupported",  # a figure, date, link, code or action claim that the cited evidence does not contain
    "contradiction",  # a status or a field's value that disagrees with the order's record
    "calculation",  # a declared calculation that is invalid or has a wrong result
    "language",
    "empty",
    "too_long",
    "model",  # reported by the verifying model
    "unchecked",  # the verifying model was unavailable
]


class DialogueMessage(NamedTuple):
    author: Literal["customer", "shop"]
    text: str


@dataclass(frozen=True)
class TriageInput:
    dialogue: Sequence[DialogueMessage]  # oldest first, ending with the messages in `latest_text`
    latest_text: str  # everything that the customer wrote since the last reply
    approved_answers: Sequence[Passage] = ()  # candidates for `TriageResult.faq`
    rules: Sequence[str] = ()  # the shop's own triage rules
    products: Sequence[Product] = ()  # candidates for `ProductTriageResult.product_ids`

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Build the input for a dialogue that consists of the single customer message `text`."""
        return cls([DialogueMessage("customer", text)], text)


@dataclass(frozen=True)
class Evidence:
    """The input for drafting and verification. `dialogue` is what the draft answers; it supports no claim."""

    dialogue: Sequence[DialogueMessage]
    intent: Intent
    language: str
    today: date
    orders: Sequence[Order]
    passages: Sequence[Passage]
    history: Sequence[str]  # one summary line per earlier ticket
    products: Sequence[Product] = ()
    style_rules: Sequence[str] = ()  # the shop's tone of voice, for the draft model only
    shop_name: str | None = None
    has_pending_request: bool = False  # the customer's refund, cancellation or change gets a message of its own
    is_handed_off: bool = False  # an operator continues whatever the draft says

    @property
    def items(self) -> list["EvidenceItem"]:
        """Everything that a draft may stand on. An item's id in a prompt is its one-based index here."""
        # Imported on first use, so that a command that only opens the database does not compile the claim patterns.
        from graph.verification.evidence import PassageEvidence
        from graph.verification.order_evidence import OrderEvidence
        from graph.verification.product_evidence import ProductEvidence

        return [
            *map(PassageEvidence, self.passages),
            *map(ProductEvidence, self.products),
            *map(OrderEvidence, self.orders),
        ]


@dataclass(frozen=True)
class DraftBasis:
    """What a draft stands on, after the checks in code. The verifying model sees no other evidence."""

    items: Sequence["EvidenceItem"]  # the cited items and the customer's orders
    calculations: Sequence[Calculation] = ()
    customer_figures: Sequence[str] = ()  # the figures and operands that only the customer gave
    is_handed_off: bool = False  # the draft requests or announces a hand-off


@dataclass(frozen=True)
class DraftProblem:
    """One reason why a draft failed verification."""

    kind: DraftProblemKind
    text: str = ""  # a quote from the draft, the corrected calculation, or the verifying model's explanation


class DraftAttempt(NamedTuple):
    """A draft and its verification result. `problems` is empty if the draft passed."""

    reply: str
    problems: Sequence[DraftProblem]


class ModelResponse(BaseModel):
    """Base class of the structured responses. The prompts refer to each field by name."""

    # No field has a default and none is coerced, so a missing or invalid value can never approve a reply.
    model_config = ConfigDict(strict=True, frozen=True, json_schema_extra={"additionalProperties": False})

    schema_name: ClassVar[str]  # sent to the model and stored in `ModelCall.purpose`


class RequestFields(ModelResponse):
    intent: Intent
    detail: RequestDetail
    order_ids: list[str]  # order numbers as the customer typed them
    items: list[str]  # the ordered items that the request names, in the customer's words
    new_address: str


class TriageResult(RequestFields):
    schema_name = "triage"

    other_requests: list[RequestFields]
    withdraws_request: bool  # the customer takes back an earlier request
    language: str
    faq: str  # the question of the approved answer that fits, or ""
    about_own_order: bool
    another_order: bool  # the customer means an order other than the one discussed so far
    more_than_status: bool  # an order status alone would not answer the request


class ProductTriageResult(TriageResult):
    """The response to a prompt that has product candidates."""

    product_ids: list[int]  # one-based indexes into `TriageInput.products`
    product_options: list[str]  # the option values that the customer asks for


class SplitTriageResult(TriageResult):
    """The result of offline triage for a message that it split into several requests."""

    request_texts: list[str] = Field(exclude=True)  # the part of the message that makes each request


class DraftResult(ModelResponse):
    schema_name = "draft"

    sources: list[int]  # one-based indexes into `Evidence.items`
    calculations: list[Calculation]  # before `reply`, so that the model calculates before it writes
    customer_figures: list[str]  # what `reply` repeats from the customer's messages
    off_topic: bool
    needs_human: bool  # an operator must continue; `reply` is then the supported part of the answer
    needs_action: bool  # the operator must act, and not merely answer
    reply: str


class VerificationResult(ModelResponse):
    schema_name = "verdict"

    problems: list[str]
