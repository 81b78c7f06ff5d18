from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from tests.scenarios.setup_steps import (
    KNOWLEDGE_FILES,
    confirm_offer,
    create_card,
    create_handed_off_ticket,
    create_refund_request,
    find_button_label,
    get_button_labels,
    get_received_text,
    press_button,
)
from tests.support.faults import ALWAYS

ORDER_TOTAL = Decimal("4990.00")


def get_refund_amounts(harness):
    return [write.amount for write in harness.shop.writes]


async def test_refund_card_shows_order_policy_and_refund_history(create_harness):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES)
    delivered_at = (datetime.now(UTC) - timedelta(days=5)).isoformat()
    _, card = await create_refund_request(harness, delivered_at=delivered_at, payment_status="paid", refunded="0")
    for expected_text in (
        "Order 41000",
        "delivered 5 days ago",
        "within 14 days",
        "Payment: paid",
        "No earlier refunds",
    ):
        assert expected_text in card.text
    assert find_button_label(card, "success") == "Refund RUB\xa04,990"
    assert len(harness.desk.bot_messages) == 1
    assert not harness.models.get_call_params("draft")
    assert not get_refund_amounts(harness)


async def test_repeated_approvals_pay_once(harness):
    anna, card = await create_refund_request(harness)
    for operator in (harness.operator, harness.create_member("Ivan"), harness.operator):
        operator.send_button_press(card, "Refund")
    await harness.wait_until_idle()
    assert get_refund_amounts(harness) == [ORDER_TOTAL]
    assert get_received_text(anna).count("issued a refund of") == 1
    assert "Done" in card.text
    assert not any("Refund" in label for label in get_button_labels(card))


async def test_approval_by_non_member_or_in_public_desk_pays_nothing(harness):
    anna, card = await create_refund_request(harness)
    callback_data = card.buttons[0]["callback_data"]
    await press_button(harness, anna, anna.chat.bot_messages[-1], data=callback_data)
    await press_button(harness, harness.create_member("Ivan", "left"), card, "Refund")
    await harness.send_and_wait(anna, "yes, I approve")
    assert not get_refund_amounts(harness)
    assert harness.desk.bot_messages[-1].text == "yes, I approve"
    harness.desk.username = "open_to_all"
    assert "Make it private" in await press_button(harness, harness.operator, card, "Refund")
    assert not get_refund_amounts(harness)


async def test_refund_above_limit_requires_admin_even_when_split(create_harness):
    harness = await create_harness(admin_approval_above=3000)
    _, card = await create_refund_request(harness)
    assert "only an admin" in await press_button(harness, harness.operator, card, "Refund")
    await harness.send_and_wait(harness.operator, "/amount 2500", reply_to=card)
    await press_button(harness, harness.operator, card, "Refund")
    [second_card] = await harness.send_and_wait(harness.operator, "/refund", reply_to=card)
    assert "only an admin" in await press_button(harness, harness.operator, second_card, "2,490")
    await press_button(harness, harness.admin, second_card, "2,490")
    assert get_refund_amounts(harness) == [Decimal(2500), Decimal(2490)]


async def test_partial_amount_is_bounded_and_invalidates_old_button(harness):
    anna, card = await create_refund_request(harness)
    old_data = card.buttons[0]["callback_data"]
    await press_button(harness, harness.operator, card, "Another amount")
    [refusal] = await harness.send_and_wait(harness.operator, "5 000", reply_to=card)
    assert "The most you can refund" in refusal.text
    await harness.send_and_wait(harness.operator, "1 500,50 руб", reply_to=card)
    assert "has changed" in await press_button(harness, harness.operator, card, data=old_data)
    await press_button(harness, harness.operator, card, "1,500.50")
    assert get_refund_amounts(harness) == [Decimal("1500.50")]
    assert "5 000" not in get_received_text(anna)
    assert "руб" not in get_received_text(anna)


@pytest.mark.parametrize("change", [{"status": "refunded"}, {"total": "100.00"}, {"refunded": "10.00"}])
async def test_approval_of_changed_order_pays_nothing_and_explains_why(harness, change):
    anna, card = await create_refund_request(harness)
    harness.shop.orders["41000"] |= change
    await press_button(harness, harness.operator, card, "Refund")
    assert not get_refund_amounts(harness)
    assert "no longer as the card showed" in card.text
    assert "issued" not in get_received_text(anna)


async def test_order_requested_by_two_customers_is_refunded_once(harness):
    phone = "+79160041000"
    harness.shop.add_order("41000", phone=phone, status="delivered")
    cards = []
    for name in ("Anna", "Boris"):
        user = harness.create_customer(name, phone=phone)
        user.share_contact()
        await harness.wait_until_idle()
        cards.append((await create_refund_request(harness, user))[1])
    for card in cards:
        harness.operator.send_button_press(card, "Refund")
    await harness.wait_until_idle()
    assert get_refund_amounts(harness) == [ORDER_TOTAL]


async def test_crash_during_payment_repeats_call_with_same_idempotency_key(harness):
    anna, card = await create_refund_request(harness)
    harness.shop.inject_fault("refund", "hang", after_effect=True)
    harness.operator.send_button_press(card, "Refund")
    await harness.wait_until(lambda: harness.shop.writes)
    assert "issued" not in get_received_text(anna)
    await harness.restart_bot(crash=True)
    await harness.wait_for_message(anna, "issued a refund")
    assert get_refund_amounts(harness) == [ORDER_TOTAL]
    assert len({params["key"] for params in harness.shop.get_call_params("refund")}) == 1


async def test_unknown_payment_outcome_is_reported_and_retried_only_by_operator(harness):
    anna, card = await create_refund_request(harness)
    harness.shop.inject_fault("refund", 500, after_effect=True)
    await press_button(harness, harness.operator, card, "Refund")
    assert "Not known" in card.text
    assert len(harness.shop.get_call_params("refund")) == 1
    assert "issued" not in get_received_text(anna)
    [refusal] = await harness.send_and_wait(harness.operator, "/close", reply_to=card)
    assert "isn't settled" in refusal.text
    harness.shop.inject_fault("refund", 403)
    await press_button(harness, harness.operator, card, "Ask the shop again")
    assert "Not known" in card.text
    await press_button(harness, harness.operator, card, "Ask the shop again")
    assert get_refund_amounts(harness) == [ORDER_TOTAL]
    assert "issued a refund" in get_received_text(anna)


async def create_unknown_refund(harness, *, is_paid):
    """Approve a refund of 1000 whose call fails, after taking effect if `is_paid`. Return the customer and the card."""
    anna, card = await create_refund_request(harness)
    await harness.send_and_wait(harness.operator, "/amount 1000", reply_to=card)
    harness.shop.inject_fault("refund", 500, after_effect=is_paid)
    await press_button(harness, harness.operator, card, "Refund")
    return anna, card


@pytest.mark.parametrize("is_paid", [True, False], ids=["own_refund", "manual_refund"])
async def test_retry_when_record_shows_amount_without_key_completes_without_second_call(harness, is_paid):
    anna, card = await create_unknown_refund(harness, is_paid=is_paid)
    harness.shop.orders["41000"] |= {"refunded": "1000", "refunds": []}
    await press_button(harness, harness.operator, card, "Ask the shop again")
    assert len(harness.shop.get_call_params("refund")) == 1
    assert "issued a refund of RUB\xa01,000" in get_received_text(anna)


async def test_retry_while_order_is_unreadable_or_changed_pays_nothing(harness):
    anna, card = await create_unknown_refund(harness, is_paid=False)
    harness.shop.inject_fault("get", 503, times=ALWAYS)
    await press_button(harness, harness.operator, card, "Ask the shop again")
    assert "couldn't be read" in card.text
    harness.shop.clear_faults()
    harness.shop.orders["41000"]["refunded"] = "900"
    await press_button(harness, harness.operator, card, "Ask the shop again")
    assert "has changed since the approval" in card.text
    assert not get_refund_amounts(harness)
    assert "issued" not in get_received_text(anna)


async def test_retry_on_unchanged_order_pays(harness):
    _, card = await create_unknown_refund(harness, is_paid=False)
    await press_button(harness, harness.operator, card, "Ask the shop again")
    assert get_refund_amounts(harness) == [Decimal(1000)]


@pytest.mark.parametrize(
    "call_name, status, note", [("refund", 422, "The shop says no."), ("get", 503, "be read again")]
)
async def test_shop_refusal_or_failed_read_leaves_action_proposed(harness, call_name, status, note):
    anna, card = await create_refund_request(harness)
    harness.shop.inject_fault(call_name, status, times=ALWAYS)
    await press_button(harness, harness.operator, card, "Refund")
    assert note in card.text
    assert not get_refund_amounts(harness)
    assert "issued" not in get_received_text(anna)
    harness.shop.clear_faults()
    await press_button(harness, harness.operator, card, "Refund")
    assert get_refund_amounts(harness) == [ORDER_TOTAL]


@pytest.mark.parametrize(
    "intent, is_read_only, completion_text",
    [("refund", True, "issued a refund"), ("change_order", False, "has been changed")],
)
async def test_action_that_order_source_cannot_execute_becomes_operator_task(
    create_harness, intent, is_read_only, completion_text
):
    harness = await create_harness(is_read_only=is_read_only)
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna)
    card = await create_card(harness, anna, "About order 41000", intent=intent)
    await press_button(harness, harness.operator, card)
    assert "is approved" in get_received_text(anna)
    assert completion_text not in get_received_text(anna)
    await press_button(harness, harness.operator, card, "It's done")
    assert completion_text in get_received_text(anna)
    assert not get_refund_amounts(harness)


async def test_cancel_command_proposes_cancellation_and_leaves_refund_on_card(harness):
    anna, card = await create_handed_off_ticket(harness)
    harness.shop.add_order("41000", anna, status="processing")
    [approval] = await harness.send_and_wait(harness.operator, "/cancel 41000", reply_to=card)
    await press_button(harness, harness.operator, approval, "Cancel the order")
    assert [write.action for write in harness.shop.writes] == ["cancel"]
    assert "has been cancelled" in get_received_text(anna)
    assert "hasn't already paid it back" in approval.text
    assert "Refund RUB\xa04,990" in get_button_labels(approval)


@pytest.mark.parametrize("closing_step", ["Decline", "Take over", "/close", "/ban"])
async def test_approve_button_after_request_has_ended_pays_nothing(harness, closing_step):
    anna, card = await create_refund_request(harness)
    callback_data = card.buttons[0]["callback_data"]
    if closing_step == "/close":  # the first one only warns
        await harness.send_and_wait(harness.operator, closing_step, reply_to=card)
    if closing_step.startswith("/"):
        await harness.send_and_wait(harness.operator, closing_step, reply_to=card)
    else:
        await press_button(harness, harness.operator, card, closing_step)
    await press_button(harness, harness.operator, card, data=callback_data)
    assert not get_refund_amounts(harness)
    assert ("can't refund" in get_received_text(anna)) == (closing_step == "Decline")
    assert not any("Refund" in label for label in get_button_labels(card))


async def test_replies_to_amount_prompt_are_not_relayed(harness):
    anna, card = await create_refund_request(harness)
    await press_button(harness, harness.operator, card, "Another amount")
    for text in ("50%", "give her half of it"):
        [refusal] = await harness.send_and_wait(harness.operator, text, reply_to=card)
        assert text not in get_received_text(anna)
    await press_button(harness, harness.operator, refusal, "Keep the amount")
    await harness.send_and_wait(harness.operator, "1234", reply_to=refusal)
    assert "1234" not in get_received_text(anna)
    await harness.send_and_wait(harness.operator, "Was it 2 boxes?", reply_to=card)
    assert "2 boxes" in get_received_text(anna)


async def test_changed_amount_uses_new_idempotency_key(harness):
    _, card = await create_refund_request(harness)
    harness.shop.inject_fault("refund", 500)
    await press_button(harness, harness.operator, card, "Refund")
    await press_button(harness, harness.operator, card, "Not done")
    await harness.send_and_wait(harness.operator, "/amount 1000", reply_to=card)
    await press_button(harness, harness.operator, card, "Refund")
    assert get_refund_amounts(harness) == [Decimal(1000)]
    assert len({params["key"] for params in harness.shop.get_call_params("refund")}) == 2


async def test_restored_amount_reuses_idempotency_key(harness):
    _, card = await create_refund_request(harness)
    original_order = dict(harness.shop.orders["41000"])
    harness.shop.inject_fault("refund", 500, after_effect=True)
    await press_button(harness, harness.operator, card, "Refund")
    harness.shop.orders["41000"] = original_order  # not every record shows refunds
    await press_button(harness, harness.operator, card, "Not done")
    for amount in ("100", "4990"):
        await harness.send_and_wait(harness.operator, f"/amount {amount}", reply_to=card)
    assert "comes on top" in card.text
    await press_button(harness, harness.operator, card, "Refund")
    assert get_refund_amounts(harness) == [ORDER_TOTAL]


async def test_customer_message_during_review_stays_waiting_after_approval(harness):
    anna, card = await create_refund_request(harness)
    await harness.send_and_wait(anna, "And where do I send the box?")
    await press_button(harness, harness.operator, card, "Refund")
    [queue] = await harness.send_and_wait(harness.operator, "/queue")
    assert "Waiting for us: 1" in queue.text


async def test_request_continues_after_operator_confirms_ownership(harness):
    anna = harness.create_customer()
    harness.shop.add_order("41000", phone="+79160041000", status="delivered")
    harness.models.script_responses("triage", intent="refund")
    await harness.send_and_wait(anna, "Refund order 41000")
    await harness.send_and_wait(anna, "/human")
    [card] = harness.desk.bot_messages
    await press_button(harness, harness.operator, card, "It is their order")
    approval = await confirm_offer(harness, anna, anna.chat.bot_messages[-1])
    assert find_button_label(approval, "success") == "Refund RUB\xa04,990"
    [queue] = await harness.send_and_wait(harness.operator, "/queue")
    assert "Waiting for us: 1" in queue.text


async def test_unverified_order_warning_remains_after_amount_change(harness):
    _, card = await create_handed_off_ticket(harness)
    harness.shop.add_order("41000", items=[{"name": "Mug", "quantity": 2, "price": "300.00"}])
    [approval] = await harness.send_and_wait(harness.operator, "/refund 41000", reply_to=card)
    await harness.send_and_wait(harness.operator, "/amount 300", reply_to=card)
    assert "hasn't proven" in approval.text
    assert "Mug · RUB\xa0300 × 2" in approval.text


async def test_refund_command_restocks_no_goods_reported_as_damaged(harness):
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna, status="delivered", items=[{"name": "Mug", "quantity": 2, "price": "300.00"}])
    await harness.send_and_wait(anna, "one of the mugs came cracked")
    card = await harness.wait_for_message(harness.desk, "came cracked")
    await harness.send_and_wait(harness.operator, "Sorry about that", reply_to=card)
    await harness.send_and_wait(harness.operator, "/refund", reply_to=card)
    await harness.wait_for_message(harness.desk, "Refund request", "Nothing is restocked")


async def test_cancellation_of_cancelled_order_reports_its_status(harness):
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna, status="cancelled")
    harness.models.script_responses("triage", intent="cancel")
    [answer] = await harness.send_and_wait(anna, "Cancel order 41000")
    assert answer.text.startswith("Order 41000 is already cancelled.")
    assert get_button_labels(answer) == ["Ask the team"]


async def test_refund_of_order_without_total_uses_item_sum_and_card_explains_it(harness):
    items = [{"name": "Mug", "quantity": 2, "price": "300.00"}, {"name": "Lid", "price": "50.50"}]
    _, card = await create_refund_request(harness, total=None, items=items)
    assert "items' sum" in card.text
    await press_button(harness, harness.operator, card, "650.50")
    assert get_refund_amounts(harness) == [Decimal("650.50")]
