"""Every route through the support graph, node by node."""

import pytest

from graph.context import SWITCHABLE_INTENTS, AutomationPolicy
from graph.domain.intent import ACTION_INTENTS
from graph.offline.reasoner import OfflineReasoner
from tests.graph.harness import (
    ACCEPTED,
    DELIVERY,
    DRAFT_PATH,
    LOOKUP_PATH,
    ORDER_DRAFT_PATH,
    OUTAGE,
    QUESTION_TRIAGE,
    REJECTED,
    UNSUPPORTED_REPLY,
    create_draft,
    create_order,
    create_triage,
    get_node_path,
    get_order_numbers,
)

# Each value is the customer's message, the reasoner's responses, the expected node path and the expected reason.
ROUTES = {
    "status": (
        "where is 41000",
        [create_triage("order_status", "41000")],
        f"{LOOKUP_PATH} gate reply",
        "from_record",
    ),
    "bare number": ("#41000", [], f"{LOOKUP_PATH} gate reply", "from_record"),
    "approved answer": (
        "delivery?",
        [create_triage("question", faq=DELIVERY.title)],
        "triage assess gate reply",
        "from_record",
    ),
    "smalltalk": ("hello", [create_triage("smalltalk")], "triage assess gate reply", "from_record"),
    "draft": (
        "warranty?",
        [QUESTION_TRIAGE, create_draft(), ACCEPTED],
        f"{DRAFT_PATH} draft verify gate reply",
        "verified",
    ),
    "other": (
        "eh?",
        [create_triage("other"), create_draft(), ACCEPTED],
        f"{DRAFT_PATH} draft verify gate reply",
        "verified",
    ),
    "question about an order": (
        "warranty on 41000?",
        [create_triage("question", "41000"), create_draft(), ACCEPTED],
        f"{ORDER_DRAFT_PATH} draft verify gate reply",
        "verified",
    ),
    "more than a status": (
        "where is 41000, and its warranty?",
        [create_triage("order_status", "41000", more_than_status=True), create_draft(), ACCEPTED],
        f"{ORDER_DRAFT_PATH} draft verify gate reply",
        "verified",
    ),
    "an approved answer that does not exist": (
        "warranty?",
        [create_triage("question", faq="Is it free?"), create_draft(), ACCEPTED],
        f"{DRAFT_PATH} draft verify gate reply",
        "verified",
    ),
    "redraft after the code check": (
        "warranty?",
        [QUESTION_TRIAGE, create_draft(UNSUPPORTED_REPLY), create_draft(), ACCEPTED],
        f"{DRAFT_PATH} draft verify draft verify gate reply",
        "verified",
    ),
    "redraft after the model's check": (
        "warranty?",
        [QUESTION_TRIAGE, create_draft(), REJECTED, create_draft(), ACCEPTED],
        f"{DRAFT_PATH} draft verify draft verify gate reply",
        "verified",
    ),
    "three failed drafts": (
        "warranty?",
        [QUESTION_TRIAGE, create_draft(UNSUPPORTED_REPLY), create_draft(), REJECTED, create_draft(UNSUPPORTED_REPLY)],
        f"{DRAFT_PATH} draft verify draft verify draft verify gate escalate",
        "unverified",
    ),
    "no evidence": (
        "pets?",
        [QUESTION_TRIAGE, create_draft("", True)],
        f"{DRAFT_PATH} draft gate escalate",
        "no_evidence",
    ),
    "no drafting model": ("warranty?", [QUESTION_TRIAGE, OUTAGE], f"{DRAFT_PATH} draft gate escalate", "no_model"),
    "no verifying model": (
        "warranty?",
        [QUESTION_TRIAGE, create_draft(), OUTAGE],
        f"{DRAFT_PATH} draft verify gate escalate",
        "unverified",
    ),
    "no model for a redraft": (
        "warranty?",
        [QUESTION_TRIAGE, create_draft(UNSUPPORTED_REPLY), OUTAGE],
        f"{DRAFT_PATH} draft verify draft gate escalate",
        "unverified",
    ),
    "order problem": (
        "41000 is late",
        [create_triage("order_problem", "41000"), create_draft(), ACCEPTED],
        f"{ORDER_DRAFT_PATH} draft verify gate reply",
        "verified",
    ),
    "damaged parcel": (
        "41000 came broken",
        [create_triage("order_problem", "41000")],
        f"{LOOKUP_PATH} gate escalate",
        "problem",
    ),
    **{
        action: (
            "do it to 41000",
            [create_triage(action, "41000")],
            f"{LOOKUP_PATH} gate ask_client",
            "from_record",
        )
        for action in sorted(ACTION_INTENTS)
    },
    "operator request": (
        "is anyone alive there",
        [create_triage("human")],
        "triage assess gate escalate",
        "human",
    ),
    "operator request matched in code": (
        "Позовите, пожалуйста, оператора!",
        [],
        "triage assess gate escalate",
        "human",
    ),
    "not an operator request": (
        "are you a human?",
        [create_triage("smalltalk")],
        "triage assess gate reply",
        "from_record",
    ),
    "complaint": ("I will sue", [create_triage("complaint")], f"{LOOKUP_PATH} gate escalate", "complaint"),
    "complaint with an order": (
        "41000, I sue",
        [create_triage("complaint", "41000")],
        f"{LOOKUP_PATH} gate escalate",
        "complaint",
    ),
    "ownership not proven": (
        "where is 49999",
        [create_triage("order_status", "49999")],
        f"{LOOKUP_PATH} gate ask_client",
        "from_record",
    ),
    "too many numbers": ("41001 41002 41003 41004 41005 41006", [], "triage assess gate escalate", "guessing"),
    "triage outage, a status": ("where is my order 41000?", [OUTAGE], f"{LOOKUP_PATH} gate reply", "from_record"),
    "triage outage, an approved answer": (DELIVERY.title, [OUTAGE], "triage assess gate reply", "from_record"),
    "triage outage, a refund": (
        "I want a refund for 41000",
        [OUTAGE],
        f"{LOOKUP_PATH} gate ask_client",
        "from_record",
    ),
    "triage outage, anything else": (
        "Do you sell gift cards?",
        [OUTAGE, OUTAGE],
        f"{DRAFT_PATH} draft gate escalate",
        "no_model",
    ),
}


@pytest.fixture(autouse=True)
def shop_orders(harness):
    harness.shop.orders = [create_order("41000")]
    return harness.shop.orders


@pytest.mark.parametrize("name", ROUTES)
async def test_text_message_takes_expected_route(harness, name):
    text, responses, expected_path, reason = ROUTES[name]
    result = await harness.run_turn(text, *responses)
    assert get_node_path(result) == expected_path
    assert result.reason == reason
    assert result.stage == expected_path.split()[-1]
    assert (result.resume_point is None) == (result.stage == "reply")
    assert result.trace.is_offline == name.startswith("triage outage")


@pytest.mark.parametrize(
    ("text", "responses", "input_fields", "expected_path", "reason"),
    [
        (None, [], {"operator_requested": True}, "triage assess gate escalate", "human"),
        ("about order 41000", [], {"operator_requested": True}, f"{LOOKUP_PATH} gate escalate", "human"),
        (None, [], {"has_attachment": True}, "triage assess gate escalate", "attachment"),
        (
            "is this it?",
            [create_triage("question", faq=DELIVERY.title)],
            {"has_attachment": True},
            "triage assess gate escalate",
            "attachment",
        ),
        (
            "broken",
            [create_triage("order_problem")],
            {"has_attachment": True},
            f"{LOOKUP_PATH} gate escalate",
            "attachment",
        ),
        (
            "refund it",
            [create_triage("refund")],
            {"has_attachment": True},
            f"{LOOKUP_PATH} gate escalate",
            "attachment",
        ),
        (None, [], {"selected_order_number": "41000"}, f"{LOOKUP_PATH} gate reply", "from_record"),
        (
            None,
            [create_draft(needs_human=True), ACCEPTED],
            {"suggestion_intent": "refund"},
            f"{DRAFT_PATH} draft verify gate review",
            "suggestion",
        ),
        (
            None,
            [create_draft("", True)],
            {"suggestion_intent": "question"},
            f"{DRAFT_PATH} draft gate review",
            "suggestion",
        ),
    ],
)
async def test_button_attachment_or_suggestion_takes_expected_route(
    harness, text, responses, input_fields, expected_path, reason
):
    result = await harness.run_turn(text, *responses, **input_fields)
    assert get_node_path(result) == expected_path
    assert result.reason == reason


async def test_status_request_with_offline_reasoner_takes_same_route(harness):
    result = await harness.run_turn("где мой заказ 41000", reasoner=OfflineReasoner())
    assert get_node_path(result) == f"{LOOKUP_PATH} gate reply"
    assert result.trace.is_offline is True


async def test_paused_automation_escalates_without_model_call(harness):
    harness.automation_policy = AutomationPolicy(is_paused=True)
    result = await harness.run_turn("where is order 41000")
    assert get_node_path(result) == f"{LOOKUP_PATH} gate escalate"
    assert result.reason == "paused"
    assert get_order_numbers(result) == ["41000"]


async def test_review_first_policy_applies_to_status_and_approved_answer(harness):
    harness.automation_policy = AutomationPolicy(review_first_intents=frozenset(SWITCHABLE_INTENTS))
    assert get_node_path(await harness.run_uncommitted_turn("41000")) == f"{LOOKUP_PATH} gate review"
    assert (
        get_node_path(await harness.run_uncommitted_turn("delivery?", create_triage("question", faq=DELIVERY.title)))
        == "triage assess gate review"
    )


@pytest.mark.parametrize("action", sorted(ACTION_INTENTS))
async def test_action_requires_confirmation_and_approval_despite_policy_and_approved_answer(harness, action):
    harness.automation_policy = AutomationPolicy(review_first_intents=frozenset())
    result = await harness.run_turn("do it", create_triage(action, faq=DELIVERY.title))
    assert result.prompt.kind == "confirmation"
    assert result.reply_text == ""
    confirmed_result = await harness.run_turn(None, action_updates=["confirmed"])
    assert get_node_path(confirmed_result) == "ask_client triage assess gate review"
    assert confirmed_result.reason == "approval"


async def test_review_first_policy_applies_to_refund_status_and_to_any_request_of_message(harness):
    harness.automation_policy = AutomationPolicy(review_first_intents=frozenset({"order_status"}))
    assert (await harness.run_uncommitted_turn("my refund?", create_triage("refund_status"))).is_reply_withheld
    triage_result = create_triage("question", faq=DELIVERY.title, other_requests=[create_triage("order_status")])
    assert (await harness.run_uncommitted_turn("delivery? and my parcel?", triage_result)).is_reply_withheld
