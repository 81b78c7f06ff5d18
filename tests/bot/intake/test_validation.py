import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.intake.rich_text import flatten_rich_message
from bot.intake.validation import parse_update

MESSAGE = {"message_id": 5, "date": 1, "chat": {"id": 7, "type": "private"}, "from": {"id": 7, "first_name": "Anna"}}
OPTIONAL_FIELDS = ["entities", "reply_to_message", "voice", "contact", "sender_chat", "pinned_message", "date"]
NESTED_FIELDS = ["type", "text", "id", "url", "offset", "length", "message_id", "blocks", "cells", "items", "from"]
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["bold", "photo", "\0", "\ud800", ""]),
    lambda children: st.lists(children, max_size=3) | st.dictionaries(st.sampled_from(NESTED_FIELDS), children),
    max_leaves=12,
)


@settings(max_examples=150)
@given(st.dictionaries(st.sampled_from([*OPTIONAL_FIELDS, "hologram"]), JSON_VALUES, max_size=3))
def test_message_keeps_text_with_any_value_in_other_fields(fields):
    assert parse_update({"message": MESSAGE | {"text": "Hello"} | fields}).message.text == "Hello"


@settings(max_examples=150)
@given(JSON_VALUES)
def test_rich_message_keeps_text_beside_any_node(node):
    update = parse_update({"message": MESSAGE | {"rich_message": {"blocks": [{"text": "Hello"}, node]}}})
    assert update.message.text.startswith("Hello")


def test_entity_of_unknown_type_is_dropped_alone():
    entities = [{"type": entity_type, "offset": 0, "length": 5} for entity_type in ("sparkle", "bold")]
    update = parse_update({"message": MESSAGE | {"text": "Hello", "entities": entities}})
    assert [entity.type for entity in update.message.entities] == ["bold"]


def test_callback_query_on_rich_message_keeps_data():
    message = MESSAGE | {"rich_message": {"blocks": [{"type": "hologram"}]}}
    update = parse_update({"callback_query": {"id": "1", "from": MESSAGE["from"], "data": "d", "message": message}})
    assert update.callback_query.data == "d"


def test_rich_message_deeper_than_recursion_limit_is_flattened():
    node = "Hello"
    for _ in range(20_000):
        node = {"type": "bold", "text": node}
    assert flatten_rich_message({"blocks": [node]}).text == "Hello"


@pytest.mark.parametrize(
    ("block", "expected_text"),
    [
        ({"type": "list", "items": [{"label": label, "blocks": [{"text": "Mug"}]} for label in "12"]}, "1 Mug\n2 Mug"),
        ({"type": "table", "cells": [[{"text": "a"}, {"text": "b"}], [{"text": "c"}]]}, "a\tb\nc"),
        ({"type": "details", "summary": "Why", "blocks": [{"text": "Because"}]}, "Why\nBecause"),
        ({"type": "photo", "photo": [], "caption": {"text": "The box"}}, "📎 The box"),
        ({"text": ["Nice ", {"type": "custom_emoji", "alternative_text": "👍"}]}, "Nice 👍"),
        ({"type": "email_address", "text": "my mail", "email_address": "a@example.com"}, "my mail (a@example.com)"),
        (
            {"type": "email_address", "text": {"text": "A@example.com"}, "email_address": "a@example.com"},
            "A@example.com",
        ),
        ({"type": "phone_number", "text": "call me", "phone_number": "+79160041000"}, "call me (+79160041000)"),
        ({"type": "phone_number", "text": "+7 916 004-10-00", "phone_number": "+79160041000"}, "+7 916 004-10-00"),
        ({"type": "mention", "text": "@anna", "username": "anna"}, "@anna"),
    ],
)
def test_rich_block_is_flattened_in_reading_order(block, expected_text):
    assert flatten_rich_message({"blocks": [block]}).text == expected_text
