"""Schemas of inbox events. A row stores `<tag> <JSON>`, so changing a tag or a field name needs a migration."""

from typing import ClassVar

from pydantic import BaseModel

from bot.telegram.formatting import FormattedText
from bot.telegram.media import MediaFile
from graph.domain.passage import Passage


class UserInfo(BaseModel):
    id: int
    name: str
    username: str | None = None
    language: str | None = None  # of the user's Telegram client


class EventSource(BaseModel):
    """The user and the message that an event came from."""

    user: UserInfo
    chat_id: int
    message_id: int
    thread_id: int | None = None

    @property
    def is_desk(self) -> bool:
        return self.chat_id < 0  # intake drops the updates of every other group


class VoiceNote(BaseModel):
    file_id: str
    duration_seconds: int


class MessageContent(BaseModel):
    # An aiogram content type; for a button press, "person" (operator requested) or "choice" (order selected); or an
    # ActionUpdate.
    kind: str = "text"
    body: FormattedText = FormattedText()  # the text or the caption, with card numbers masked
    is_masked: bool = False
    media_group_id: str | None = None
    reply_to_message_id: int | None = None
    replied_text: str = ""  # the quoted part of the replied message or, without a quote, its beginning
    is_quote: bool = False  # the sender selected `replied_text`
    forward_origin: str | None = None  # the author of a forwarded message; empty if Telegram names none
    file: MediaFile | None = None
    replied_order_numbers: list[str] = []  # the orders that the replied message names
    prompt_turn_id: int | None = None  # for a "choice" by button, the turn that listed the orders
    replaced_text: str = ""  # for an edit that the bot answers, the text before it
    voice: VoiceNote | None = None
    phone: str | None = None  # set only when the sender shared their own contact

    def is_same_version(self, other: "MessageContent") -> bool:
        """Return True if `other` has the same text, formatting and file, which are all that an edit can change."""
        file_ids = {content.file and content.file.file_unique_id for content in (self, other)}
        return self.body.model_dump() == other.body.model_dump() and len(file_ids) == 1


class Event(BaseModel):
    tag: ClassVar[str]
    # A preemptible event is cancelled when another arrives in its partition, and runs again after it.
    is_preemptible: ClassVar[bool] = False
    classes_by_tag: ClassVar[dict[str, type["Event"]]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "tag" in vars(cls):
            Event.classes_by_tag[cls.tag] = cls

    def serialize_payload(self) -> str:
        return f"{self.tag} {self.model_dump_json(exclude_defaults=True)}"

    @staticmethod
    def parse_payload(payload: str) -> "Event":
        tag, _, fields_json = payload.partition(" ")
        return Event.classes_by_tag[tag].model_validate_json(fields_json)


class MessageEvent(Event):
    source: EventSource
    content: MessageContent


class CustomerMessageReceived(MessageEvent):
    tag = "CustomerMessageReceived"


class OperatorMessageReceived(MessageEvent):
    tag = "OperatorMessageReceived"


class MessageEdited(MessageEvent):
    tag = "MessageEdited"


class CommandReceived(MessageEvent):
    tag = "CommandReceived"
    name: str  # empty for a desk message that looks like a mistyped command
    arguments: str = ""


class CallbackReceived(Event):
    tag = "CallbackReceived"
    source: EventSource
    query_id: str
    data: str  # see `bot.telegram.callbacks`
    is_deferred: bool = False  # the query has been answered, and the press waits for a turn


class DeliveryFailed(Event):
    """Telegram permanently rejected a message to the customer."""

    tag = "DeliveryFailed"
    reason: str | None  # Telegram's description, or None if the customer blocked the bot
    operator_message_id: int | None = None


class DeskChanged(Event):
    """The bot's membership or rights in the desk changed."""

    tag = "DeskChanged"


class RepostCards(Event):
    """The customer's topic or the whole desk was replaced, so the open cards must be posted again."""

    tag = "RepostCards"


class TimerExpired(Event):
    tag = "TimerExpired"


class ExecuteAction(Event):
    """Carry out the approved action of a card."""

    tag = "ExecuteAction"
    card_id: int


class DeleteCheckpoints(Event):
    tag = "DeleteCheckpoints"


class EraseCustomer(Event):
    tag = "EraseCustomer"
    report_chat_id: int
    language: str  # of the report
    thread_id: int | None = None  # of the report, in a private chat


class RunTurn(Event):
    """Run the graph on all of the customer's unanswered messages."""

    tag = "RunTurn"
    is_preemptible = True
    thread_id: int | None = None  # where to show the typing indicator


class GenerateDraft(Event):
    """Write a suggested reply for a card."""

    tag = "GenerateDraft"
    is_preemptible = True
    card_id: int


class SubscribedOrderChanged(Event):
    """A poll found a change in the order of a subscription."""

    tag = "SubscribedOrderChanged"
    is_preemptible = True
    subscription_id: int


class RegenerateDraft(Event):
    """Replace an unsent draft that cites a recalled passage."""

    tag = "RegenerateDraft"
    turn_id: int
    recall_id: int


class EnqueueCorrections(Event):
    """Enqueue a SendCorrection for each customer of a recall whose corrections an admin has approved."""

    tag = "EnqueueCorrections"
    recall_id: int
    passage: Passage | None = None  # as in SendCorrection
    last_customer_id: int = 0  # the customers up to this id have theirs already


class SendCorrection(Event):
    """Tell the customer that the passage behind a sent reply has changed."""

    tag = "SendCorrection"
    turn_id: int
    recall_id: int
    passage: Passage | None = None  # the new version; without it the customer is told only that the reply is outdated
