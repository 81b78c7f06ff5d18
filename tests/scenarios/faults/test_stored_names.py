"""Pins the names that are stored as data. Renaming or removing one needs a migration; a new one is just listed here."""

from typing import get_args

import pytest

from bot.core.events import Event, EventSource, MessageContent, UserInfo, VoiceNote
from bot.core.outgoing import OutgoingMessage
from bot.telegram.formatting import FormattedText
from graph.builder import build_graph
from graph.domain.grant import OrderGrant
from graph.domain.order import ActionStatus, Buyer, Item, Order, Refund
from graph.domain.order_lines import OrderLine
from graph.domain.passage import Passage
from graph.llm.schemas import DraftProblem, DraftProblemKind
from graph.state import CustomerRequest, OfferRecord
from graph.trace import ModelCall


def get_field_names(model_class):
    """Return the fields of a pydantic model, a dataclass or a TypedDict, separated by spaces."""
    return " ".join(sorted(getattr(model_class, "model_fields", model_class.__annotations__)))


def test_event_tags_and_fields_match_stored_format():
    assert {tag: get_field_names(event_class) for tag, event_class in Event.classes_by_tag.items()} == {
        "CustomerMessageReceived": "content source",
        "OperatorMessageReceived": "content source",
        "MessageEdited": "content source",
        "CommandReceived": "arguments content name source",
        "CallbackReceived": "data is_deferred query_id source",
        "DeliveryFailed": "operator_message_id reason",
        "DeskChanged": "",
        "RepostCards": "",
        "TimerExpired": "",
        "ExecuteAction": "card_id",
        "DeleteCheckpoints": "",
        "EraseCustomer": "language report_chat_id thread_id",
        "SubscribedOrderChanged": "subscription_id",
        "RunTurn": "thread_id",
        "GenerateDraft": "card_id",
        "RegenerateDraft": "recall_id turn_id",
        "EnqueueCorrections": "last_customer_id passage recall_id",
        "SendCorrection": "passage recall_id turn_id",
    }


def test_outbox_kinds_and_fields_match_stored_format():
    fields_by_kind = {
        message_class.model_fields["kind"].default: get_field_names(message_class)
        for message_class in get_args(OutgoingMessage)
    }
    assert fields_by_kind == {
        "text": (
            "body edit_message_id is_exact_copy is_internal is_silent kind markup reply_to_message_id "
            "source_message_ids source_reply_to_message_id thread_id"
        ),
        "copy": "caption file from_chat_id kind source_message_ids source_reply_to_message_id thread_id",
        "edit": "body file is_caption kind source_message_id thread_id",
        "keyboard_removal": "kind message_id",
        "acknowledgement": "fallback_text kind message_id",
        "upload": "caption data file_name is_photo kind thread_id",
        "topic_rename": "kind",
    }


@pytest.mark.parametrize(
    ("model_class", "expected_names"),
    [
        (UserInfo, "id language name username"),
        (EventSource, "chat_id message_id thread_id user"),
        (VoiceNote, "duration_seconds file_id"),
        (
            MessageContent,
            (
                "body file forward_origin is_masked is_quote kind media_group_id phone prompt_turn_id "
                "replaced_text replied_order_numbers replied_text reply_to_message_id voice"
            ),
        ),
        (FormattedText, "entities text"),
        (Passage, "is_approved source text title"),
        (
            Order,
            (
                "address carrier created_at currency customer delivered_at eta has_failed_delivery is_completed "
                "is_paid_offline items number payment_status refunded refunds requests status total "
                "tracking_number tracking_url"
            ),
        ),
        (Item, "category id name options price quantity refunded_quantity"),
        (Refund, "amount created_at idempotency_key is_recorded"),
        (ActionStatus, "kind progress"),
        (OrderLine, "item_id item_index quantity title"),
        (Buyer, "email name phone telegram_id"),
        (OrderGrant, "creation_period key"),
        (DraftProblem, "kind text"),
        (ModelCall, "audio_seconds cache_write_tokens cached_tokens input_tokens model output_tokens purpose"),
        (
            CustomerRequest,
            (
                "answer_count detail discussed_order_numbers excluded_order_numbers intent is_prompt_current "
                "item_names language last_offer listed_order_numbers messages needs_draft needs_order new_address "
                "order_numbers prompt_kind reminder_count replied_order_numbers should_scan_text"
            ),
        ),
        (OfferRecord, "description kind order_number quantities"),
    ],
)
def test_nested_fields_match_stored_format(model_class, expected_names):
    assert get_field_names(model_class) == expected_names


def test_draft_problem_kinds_match_stored_format():
    assert set(get_args(DraftProblemKind)) == {
        "unsupported",
        "calculation",
        "contradiction",
        "model",
        "language",
        "empty",
        "too_long",
        "unchecked",
    }


def test_node_names_match_stored_format():
    assert set(build_graph().nodes) == {
        "__start__",
        "triage",
        "ask_client",
        "assess",
        "draft",
        "verify",
        "gate",
        "review",
        "escalate",
        "gather",
    }
