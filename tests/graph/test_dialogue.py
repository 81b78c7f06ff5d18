"""Multi-turn dialogues: clarifications, follow-ups and changes of subject."""

import pytest

from graph.domain.access import Identity
from graph.offline.reasoner import OfflineReasoner
from tests.graph.harness import (
    ACCEPTED,
    CUSTOMER_ID,
    DELIVERY,
    LOOKUP_PATH,
    create_draft,
    create_order,
    create_triage,
    get_node_path,
    get_order_numbers,
    get_prompt_kind,
)

STATUS_TRIAGE = create_triage("order_status")


async def test_status_request_from_unknown_customer_asks_for_number_then_proof_then_replies(harness):
    harness.shop.orders = [create_order("41000", owner=None)]
    assert get_prompt_kind(await harness.run_turn("where is my parcel", STATUS_TRIAGE)) == "number"
    clarification_result = await harness.run_turn("41000")
    assert get_node_path(clarification_result) == f"ask_client {LOOKUP_PATH} gate ask_client"
    assert get_prompt_kind(clarification_result) == "proof"
    harness.identity = Identity(CUSTOMER_ID, "+79160041000")
    reply_result = await harness.run_turn(None)
    assert get_node_path(reply_result) == f"ask_client {LOOKUP_PATH} gate reply"
    assert get_order_numbers(reply_result) == ["41000"]


@pytest.mark.parametrize(
    ("text", "responses", "reason"),
    [
        ("no idea", [create_triage("other")], "no_order"),
        ("no idea", [STATUS_TRIAGE], "no_order"),
        ("не надо спрашивать, не помню", [create_triage("other")], "no_order"),
        ("49999", [], "unproven"),
    ],
)
async def test_request_after_two_clarifications_escalates(harness, text, responses, reason):
    await harness.run_turn("where is my parcel", STATUS_TRIAGE)
    assert (await harness.run_turn(text, *responses)).stage == "ask_client"
    result = await harness.run_turn(text, *responses)
    assert get_node_path(result) == f"ask_client {LOOKUP_PATH} gate escalate"
    assert result.reason == reason
    assert result.intent == "order_status"
    assert result.messages[0] == "where is my parcel"


async def test_intent_changes_without_order_escalate_after_two_clarifications(harness):
    await harness.run_turn("where is my parcel", STATUS_TRIAGE)
    await harness.run_turn("cancel it then", create_triage("cancel"))
    result = await harness.run_turn("or refund it", create_triage("refund"))
    assert result.stage == "escalate"
    assert result.intent == "refund"


async def test_question_during_clarification_is_answered_and_request_stays_pending(harness):
    await harness.run_turn("I want my money back", create_triage("refund"))
    result = await harness.run_turn("what does delivery cost", create_triage("question", faq=DELIVERY.title))
    assert result.reply_text == DELIVERY.text
    assert result.prompt is None
    harness.shop.orders = [create_order("41000")]
    assert (await harness.run_turn("41000")).prompt.offer.kind == "refund"


@pytest.mark.parametrize("text", ["never mind, thanks", "уже не надо", "Вопрос снят!"])
async def test_withdrawn_request_is_dropped(harness, text):
    await harness.run_turn("cancel my order", create_triage("cancel"))
    result = await harness.run_turn(text, create_triage("other"))
    assert result.stage == "reply"
    assert result.has_dropped_request


@pytest.mark.parametrize(
    ("text", "responses", "intent"),
    [
        ("41000", [], "refund"),
        ("I think it was 41000", [create_triage("order_status", "41000")], "refund"),
        ("I think it was 41000", [create_triage("other", "41000")], "refund"),
        ("no, just tell me where 41000 is", [create_triage("order_status", "41000")], "order_status"),
    ],
)
async def test_order_number_continues_pending_request_unless_status_is_asked(harness, text, responses, intent):
    await harness.run_turn("I want my money back", create_triage("refund"))
    harness.shop.orders = [create_order("41000")]
    result = await harness.run_turn(text, *responses)
    assert result.intent == intent
    assert get_order_numbers(result) == ["41000"]


async def test_refund_clarification_with_offline_reasoner_reaches_confirmation(harness):
    assert get_prompt_kind(await harness.run_turn("хочу вернуть деньги", reasoner=OfflineReasoner())) == "number"
    harness.shop.orders = [create_order("41000")]
    result = await harness.run_turn("кажется, номер 41000", reasoner=OfflineReasoner())
    assert result.prompt.offer.kind == "refund"


async def test_operator_request_during_clarification_keeps_unverified_order(harness):
    harness.shop.orders = [create_order("41000", owner=None)]
    await harness.run_turn("refund 41000", create_triage("refund", "41000"))
    result = await harness.run_turn(None, operator_requested=True)
    assert result.reason == "human"
    assert result.messages == ["refund 41000"]
    assert result.orders == []
    assert list(harness.order_access.unverified_orders) == ["41000"]


async def test_status_request_without_number_uses_only_open_order(harness):
    harness.shop.orders = [create_order("41000", status="delivered"), create_order("41001")]
    result = await harness.run_turn("where is my parcel", STATUS_TRIAGE)
    assert result.stage == "reply"
    assert get_order_numbers(result) == ["41001"]


@pytest.mark.parametrize(
    ("text", "input_fields", "expected_numbers"),
    [
        (None, {"selected_order_number": "41000"}, ["41000"]),
        ("41001", {}, ["41001"]),
        ("the headphones", {}, ["41000"]),
        ("both, please", {}, ["41001"]),  # the second is offered next
        ("the second one", {}, ["41000"]),
        ("not the headphones", {}, ["41001"]),
        ("I don't know at all", {}, None),
    ],
)
async def test_multiple_orders_are_offered_newest_first_and_selected_by_button_or_text(
    harness, text, input_fields, expected_numbers
):
    harness.shop.orders = [
        create_order("41000"),
        create_order("41001", item="Desk lamp"),
        create_order("41002", status="cancelled"),
    ]
    offer_result = await harness.run_turn("cancel my order", create_triage("cancel"))
    assert get_prompt_kind(offer_result) == "choice"
    assert get_order_numbers(offer_result) == ["41001", "41000"]
    result = await harness.run_turn(
        text, *([create_triage("cancel")] if text and not text.isdigit() else []), **input_fields
    )
    assert result.intent == "cancel"
    assert get_prompt_kind(result) == ("confirmation" if expected_numbers else "choice")
    assert get_order_numbers(result) == (expected_numbers or get_order_numbers(offer_result))


async def test_multiple_order_numbers_are_each_looked_up_and_reported(harness):
    harness.shop.orders = [create_order("41000"), create_order("41001")]
    result = await harness.run_turn("41001, 49999 and 41000")
    assert get_node_path(result) == "triage orders orders orders assess gate reply"
    assert get_order_numbers(result) == ["41001", "41000"]
    assert result.missing_order_numbers == ["49999"]


class TestFollowUpAfterOrderStatus:
    @pytest.fixture(autouse=True)
    async def first_result(self, harness):
        harness.shop.orders = [create_order("41000"), create_order("41001")]
        return await harness.run_turn("41000")

    async def test_follow_up_keeps_order(self, harness):
        assert get_order_numbers(await harness.run_turn("and when will it come?", STATUS_TRIAGE)) == ["41000"]
        warranty_result = await harness.run_turn(
            "its warranty?", create_triage("question", about_own_order=True), create_draft(), ACCEPTED
        )
        assert get_order_numbers(warranty_result) == ["41000"]

    async def test_general_question_drops_order(self, harness):
        result = await harness.run_turn(
            "what warranty do you give?", create_triage("question"), create_draft(), ACCEPTED
        )
        evidence, *_ = harness.reasoner.call_arguments[-1]
        assert result.orders == []
        assert evidence.orders == []

    async def test_new_number_replaces_order(self, harness):
        assert get_order_numbers(
            await harness.run_turn("what about 41001?", create_triage("order_status", "41001"))
        ) == ["41001"]

    async def test_number_missed_by_model_replaces_order(self, harness):
        assert get_order_numbers(await harness.run_turn("cancel order 41001", create_triage("cancel"))) == ["41001"]

    async def test_another_order_excludes_discussed_order(self, harness):
        assert get_order_numbers(
            await harness.run_turn("and my other one?", create_triage("order_status", another_order=True))
        ) == ["41001"]

    @pytest.mark.parametrize("hallucinated_number", ["41001", "4100", "when", "when will it come", ""])
    async def test_hallucinated_number_is_ignored(self, harness, hallucinated_number):
        assert get_order_numbers(
            await harness.run_turn("when will it come", create_triage("order_status", hallucinated_number))
        ) == ["41000"]


@pytest.mark.parametrize(("intent", "stage"), [("human", "escalate"), ("complaint", "escalate")])
async def test_turn_after_hand_off_starts_new_request(harness, intent, stage):
    harness.shop.orders = [create_order("41000")]
    await harness.run_turn("help", create_triage(intent))
    result = await harness.run_turn("warranty?", create_triage("question"), create_draft(), ACCEPTED)
    assert get_node_path(result) == f"{stage} triage history policies assess draft verify gate reply"
    assert result.messages == ["warranty?"]
    assert result.orders == []
    assert result.reason == "verified"
