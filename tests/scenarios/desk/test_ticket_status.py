"""Checks ticket statuses and timers through the running bot."""

import time

import pytest

from bot.telegram.callbacks import CardCallback
from graph.domain.durations import DAY, HOUR
from storage.repositories import tickets
from tests.scenarios.setup_steps import (
    close_unanswered_ticket,
    create_handed_off_ticket,
    create_refund_request,
    press_button,
    require_review,
)
from tests.support.faults import ALWAYS

STATUSES = ("bot", "customer", "reviewer", "operator", "closed")
# For each event, the expected status after it, in the order of the initial STATUSES.
EXPECTED_STATUSES = {
    "customer writes": ("bot", "bot", "reviewer", "operator", "bot"),
    "turn ends": ("customer", "customer", "reviewer", "operator", "closed"),
    "operator writes": ("operator", "operator", "reviewer", "operator", "operator"),
    "/take": ("operator", "operator", "reviewer", "operator", "operator"),
    "approve": ("bot", "customer", "operator", "operator", "closed"),
    "/close": ("bot", "customer", "reviewer", "closed", "closed"),
    "/ban": ("closed", "closed", "closed", "closed", "closed"),
    "three days pass": ("bot", "closed", "reviewer", "closed", "closed"),
}


async def get_latest_ticket(harness, customer):
    database = harness.dependencies.database
    return await database.run_read(lambda transaction: tickets.list_recent_tickets(transaction, customer.id)[0])


async def wait_for_status(harness, customer, expected_status):
    async def has_expected_status():
        return (await get_latest_ticket(harness, customer)).status == expected_status

    description = f"the ticket of {customer.profile['first_name']} to have status={expected_status}"
    await harness.wait_until(has_expected_status, description)


async def create_ticket_in_status(harness, customer, status):
    """Return a refund card, its approve button's data, and the fault that blocks triage.

    The refund is still open only if `status` is "reviewer".
    """
    _, card = await create_refund_request(harness, customer, f"4100{STATUSES.index(status)}")
    approve_data = card.buttons[0]["callback_data"]
    if status == "operator":
        await press_button(harness, harness.operator, card, "Decline")
    elif status != "reviewer":
        for _ in range(2):  # the first one only warns that the refund is not done
            await harness.send_and_wait(harness.operator, "/close", reply_to=card)
    if status == "customer":
        await harness.send_and_wait(customer, "Hello")
    blocker = harness.models.block_calls("triage", times=ALWAYS)  # any event preempts the turn, which then runs again
    if status == "bot":
        customer.send_text("Hello")
        await blocker.wait_for_hits()
    assert (await get_latest_ticket(harness, customer)).status == status
    return card, approve_data, blocker


@pytest.mark.parametrize("event", EXPECTED_STATUSES)
async def test_ticket_status_after_event_matches_documented_table(harness, time_machine, event):
    for initial_status, expected_status in zip(STATUSES, EXPECTED_STATUSES[event], strict=True):
        customer = harness.create_customer(initial_status)
        card, approve_data, blocker = await create_ticket_in_status(harness, customer, initial_status)
        if event == "customer writes":
            customer.send_text("One more thing")
        elif event == "turn ends":
            blocker.release_calls()
            await harness.wait_until_idle()
        elif event == "approve":
            harness.operator.send_button_press(card, data=approve_data)
        elif event == "three days pass":
            time_machine.move_to(time.time() + 3 * DAY)
        else:
            harness.operator.send_reply(card, "Hello" if event == "operator writes" else event)
        # A partition's events are handled in order, so a press for a missing card is answered after the event's effect.
        no_op_data = CardCallback(action="same_amount", partition_id=customer.id, card_id=0).pack()
        await harness.wait_for_toast(harness.operator.send_button_press(card, data=no_op_data))
        await wait_for_status(harness, customer, expected_status)
        blocker.release_calls()
        await harness.wait_until_idle()
    assert len(harness.shop.writes) == (event == "approve")


async def test_ticket_waiting_for_operator_is_never_closed_by_timer(harness, time_machine):
    anna, _ = await create_handed_off_ticket(harness)
    time_machine.move_to(time.time() + 30 * DAY)
    await harness.wait_for_message(harness.desk, "⏰")
    assert (await get_latest_ticket(harness, anna)).status == "operator"


async def test_ticket_after_reviewed_reply_closes_after_one_day(harness, time_machine):
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna)
    await require_review(harness, "order_problem")
    harness.models.script_responses("triage", intent="order_problem")
    harness.models.script_responses("draft", reply="Sorry, it is still with the carrier.")
    await harness.send_and_wait(anna, "Order 41000 is late")
    [card] = harness.desk.bot_messages
    await press_button(harness, harness.operator, card, "Send")
    ticket = await get_latest_ticket(harness, anna)
    assert ticket.status == "customer"
    assert ticket.due_at == ticket.active_at + DAY
    time_machine.move_to(ticket.active_at + DAY + HOUR)
    await wait_for_status(harness, anna, "closed")


async def test_ticket_with_unanswered_clarification_closes_after_seven_days(harness, time_machine):
    anna = harness.create_customer()
    [question] = await harness.send_and_wait(anna, "Where is my order?")
    assert "order number" in question.text
    ticket = await get_latest_ticket(harness, anna)
    assert ticket.due_at == ticket.active_at + 7 * DAY
    time_machine.move_to(ticket.active_at + 7 * DAY + HOUR)
    await wait_for_status(harness, anna, "closed")


async def test_ticket_with_answered_clarification_is_due_after_one_day(harness):
    anna = harness.create_customer()
    await harness.send_and_wait(anna, "Where is my order?")
    harness.shop.add_order("41000", anna)
    await harness.send_and_wait(anna, "41000")
    ticket = await get_latest_ticket(harness, anna)
    assert ticket.due_at == ticket.active_at + DAY


@pytest.mark.parametrize(
    ("text", "expected_ticket_id"),
    [
        ("Hello", 2),
        ("/take", 2),
        ("/refund 41000", 2),
        ("/r greeting", 2),
        ("/r missing", 1),
        ("/note Call back", 1),
        ("/suggest", 1),
        ("/amount 5", 1),
        ("/order 41000", 1),
        ("/refund", 2),
        ("/unban", 1),
    ],
)
async def test_operator_message_after_closing_opens_ticket_only_to_act_on_it(harness, text, expected_ticket_id):
    anna, card = await create_handed_off_ticket(harness)
    harness.shop.add_order("41000", anna)
    await harness.send_and_wait(harness.operator, "/save greeting Hello")
    await close_unanswered_ticket(harness, card)
    await harness.send_and_wait(harness.operator, text, reply_to=card)
    assert (await get_latest_ticket(harness, anna)).id == expected_ticket_id
