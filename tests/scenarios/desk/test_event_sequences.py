"""Checks the payment and message invariants under random sequences of messages, button presses, faults and restores."""

import asyncio
import copy
import tempfile
from collections import Counter
from contextlib import AsyncExitStack
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test
from sqlalchemy import select

from bot.telegram.callbacks import CardCallback, OfferCallback
from graph.domain.action import derive_refund_key
from graph.domain.ticket import HANDED_OFF_STATUSES
from storage.backup import create_backup, restore_backup
from storage.schema import Action, Message, Ticket
from tests.support.delays import shorten_delays
from tests.support.harness import open_harness

ITEMS = (
    {"id": "1", "name": "Teapot", "quantity": 1, "price": "3000.00"},
    {"id": "2", "name": "Cup", "quantity": 2, "price": "900.00"},
)
ORDER_TOTAL = Decimal("4990.00")
CUSTOMER_TEXTS = (
    "I want a refund for order 41000",
    "I want a refund for the teapot",
    "I want a refund for the cup",
    "Cancel order 41000",
    "Where is order 41000?",
    "yes",
    "I need a human",
)
ACTION_COMMANDS = ("/refund 41000", "/refund 41000 2000")
OPERATOR_TEXTS = ("One moment", "/close", "/take", "/amount 1000", *ACTION_COMMANDS)


class StaleOrders(dict):
    """A shop's orders that no write changes, so the shop neither shows a refund nor limits the next one."""

    def get(self, number):
        return copy.deepcopy(super().get(number))


class DeskStateMachine(RuleBasedStateMachine):
    def __init__(self, migrated_directory, paid_totals):
        super().__init__()
        self.runner, self.exit_stack = asyncio.Runner(), AsyncExitStack()
        self.directory = Path(self.exit_stack.enter_context(tempfile.TemporaryDirectory()))
        harness_context = open_harness(self.directory, migrated_directory, has_models=False)
        self.harness = self.runner.run(self.exit_stack.enter_async_context(harness_context))
        self.customer = self.harness.create_customer()
        self.paid_totals = paid_totals
        self.customer_texts = []
        self.seen_buttons = {}  # by callback data; any button that was ever shown can be pressed later
        self.confirmed_action_ids, self.approved_card_ids, self.command_count = set(), set(), 0
        self.seen_actions = {}  # by id, including those that a restore has lost
        self.outside_refunds = []
        self.backup_path, self.restore_count = None, 0
        self.harness.shop.add_order("41000", self.customer, status="processing", items=copy.deepcopy(ITEMS))
        self.refresh_record(is_frozen=True)
        self.request_refund(CUSTOMER_TEXTS[1])

    @property
    def refund_writes(self):
        return [write for write in self.harness.shop.writes if write.amount]

    @property
    def paid_total(self):
        return sum([*self.outside_refunds, *(write.amount for write in self.refund_writes)], Decimal(0))

    def run_step(self, operation, is_awaited=True):
        async def run_operation():
            operation()
            await (self.harness.wait_until_idle() if is_awaited else asyncio.sleep(0))

        self.runner.run(run_operation())
        for message in [*self.customer.chat.bot_messages, *self.harness.desk.bot_messages]:
            self.seen_buttons |= {
                button["callback_data"]: (message, button) for button in message.buttons if "callback_data" in button
            }

    def load_rows(self, table):
        """Wait until the bot is idle, and return the rows of `table`."""
        self.run_step(lambda: None)
        query = select(table).order_by(table.id)
        database = self.harness.dependencies.database
        return self.runner.run(database.run_read(lambda transaction: list(transaction.session.scalars(query))))

    def press_button(self, user, message, button, is_awaited=True):
        data, style = button["callback_data"], button.get("style")
        if user is self.harness.operator and message.chat is self.harness.desk and style == "success":
            self.approved_card_ids.add(CardCallback.unpack(data).card_id)
        if user is self.customer and message.chat is self.customer.chat and style == "primary":
            self.confirmed_action_ids.add(OfferCallback.unpack(data).action_id)
        # With a stale record, only the operator's word tells the bot whether a refund was made.
        if not (button["text"].startswith("Not done") and isinstance(self.harness.shop.orders, StaleOrders)):
            self.run_step(lambda: user.send_button_press(message, data=data), is_awaited)

    def press_latest_button(self, user, style, is_awaited=True):
        buttons = [(message, button) for message in user.chat.bot_messages for button in message.buttons]
        if matching_buttons := [pair for pair in buttons if pair[1].get("style") == style]:
            self.press_button(user, *matching_buttons[-1], is_awaited)

    @rule(text=st.sampled_from(CUSTOMER_TEXTS), is_awaited=st.booleans())
    def send_customer_message(self, text, is_awaited):
        self.customer_texts.append(text)
        self.run_step(lambda: self.customer.send_text(text), is_awaited)

    @rule(text=st.sampled_from(CUSTOMER_TEXTS[:4]))
    def request_refund(self, text):
        self.send_customer_message(text, is_awaited=True)
        self.press_latest_button(self.customer, "primary")

    @rule(is_awaited=st.booleans())
    def approve_latest_card(self, is_awaited):
        self.press_latest_button(self.harness.operator, "success", is_awaited)

    @initialize(texts=st.lists(st.sampled_from(CUSTOMER_TEXTS[:3]), max_size=2))
    def pay_refunds(self, texts):
        """Request and approve several refunds in a row, which random steps rarely do."""
        for text in texts:
            self.approve_latest_card(is_awaited=True)
            self.request_refund(text)
            self.approve_latest_card(is_awaited=True)

    @rule(text=st.sampled_from(OPERATOR_TEXTS), is_awaited=st.booleans())
    def send_operator_message(self, text, is_awaited):
        self.command_count += text in ACTION_COMMANDS
        self.run_step(lambda: self.harness.operator.send_reply(self.harness.desk.bot_messages[0], text), is_awaited)

    @rule(index=st.integers(0, 20), is_operator=st.booleans(), is_awaited=st.booleans())
    def press_seen_button(self, index, is_operator, is_awaited):
        candidates = list(self.seen_buttons.values())
        user = self.harness.operator if is_operator else self.customer
        self.press_button(user, *candidates[-1 - index % len(candidates)], is_awaited)

    @rule(after_effect=st.booleans())
    def inject_refund_fault(self, after_effect):
        self.harness.shop.inject_fault("refund", 500, after_effect=after_effect)

    @rule(is_frozen=st.booleans())
    def refresh_record(self, is_frozen):
        """Make the shop's record show every refund so far. If `is_frozen`, it shows none that follows."""
        self.run_step(lambda: None)
        order = self.harness.shop.orders["41000"]
        order["refunded"] = str(self.paid_total)
        order["refunds"] = [{"amount": str(amount)} for amount in self.outside_refunds] + [
            {"amount": str(write.amount), "idempotency_key": write.idempotency_key} for write in self.refund_writes
        ]
        self.harness.shop.orders = (StaleOrders if is_frozen else dict)({"41000": order})

    @rule(amount=st.sampled_from([Decimal(900), Decimal(3000)]), is_frozen=st.booleans())
    def refund_outside_bot(self, amount, is_frozen):
        has_unknown_outcome = any(action.state == "unknown" for action in self.load_rows(Action))
        if self.paid_total + amount <= ORDER_TOTAL:
            self.outside_refunds.append(amount)
            # A retry does not read the order again, so only a shop that knows its refunds can limit it.
            self.refresh_record(is_frozen and not has_unknown_outcome)

    @rule()
    def crash_bot(self):
        self.runner.run(self.harness.restart_bot(crash=True))

    @precondition(lambda self: self.backup_path is None)
    @rule()
    def back_up_data(self):
        self.run_step(lambda: None)
        self.backup_path = self.directory / "backup.zip"
        self.runner.run(create_backup(self.harness.data_dir, None, self.backup_path))

    @precondition(lambda self: self.backup_path and not self.restore_count)
    @rule(is_frozen=st.booleans())
    def restore_data(self, is_frozen):
        self.seen_actions |= {action.id: action for action in self.load_rows(Action)}
        self.refresh_record(is_frozen)  # the restore loses the bot's own account of the later refunds
        self.runner.run(self.harness.stop_bot())
        self.restore_count += 1
        self.harness.data_dir = self.directory / "restored"
        self.runner.run(restore_backup(self.backup_path, self.harness.data_dir, None))
        self.runner.run(self.harness.start_bot())

    def teardown(self):
        try:
            self.assert_payment_invariants([*self.seen_actions.values(), *self.load_rows(Action)])
            self.assert_message_invariants(self.load_rows(Message), self.load_rows(Ticket))
            self.paid_totals.append(sum(write.amount for write in self.refund_writes))
        finally:
            self.runner.run(self.exit_stack.aclose())
            self.runner.close()

    def assert_payment_invariants(self, actions):
        first_action_ids = {action.card_id: action.id for action in reversed(actions) if action.card_id}
        unconfirmed_ids = set(first_action_ids.values()) - self.confirmed_action_ids
        assert len(unconfirmed_ids) <= self.command_count, "an approval without a confirmation or a command"

        paying_actions = [
            next(
                action
                for action in actions
                if write.idempotency_key
                in (action.idempotency_key, derive_refund_key(action.idempotency_key, write.amount or Decimal(0)))
            )
            for write in self.harness.shop.writes
        ]
        assert {action.card_id for action in paying_actions} <= self.approved_card_ids, "a payment without an approval"
        assert self.paid_total <= ORDER_TOTAL, "more was refunded than was paid"

    def assert_message_invariants(self, messages, tickets):
        if not self.restore_count:
            stored_texts = [message.text for message in messages if message.author == "customer"]
            assert Counter(self.customer_texts) <= Counter(stored_texts)
        assert not any(message.pending_content for message in messages)
        for ticket in tickets:
            assert ticket.status != "bot"
            authors = [
                message.author for message in messages if message.ticket_id == ticket.id and message.author != "note"
            ]
            if authors[-1:] == ["customer"] and ticket.status != "closed":
                assert ticket.status in HANDED_OFF_STATUSES
                assert ticket.waiting_since


@pytest.mark.usefixtures("cached_sqlite_schema")
def test_random_event_sequences_preserve_payment_and_message_invariants(monkeypatch, migrated_directory):
    shorten_delays(monkeypatch, is_rate_limited=False)
    hypothesis_settings = settings(
        max_examples=15,
        stateful_step_count=16,
        phases=[Phase.generate],  # shrinking a run takes minutes
        suppress_health_check=list(HealthCheck),
    )
    paid_totals = []
    run_state_machine_as_test(lambda: DeskStateMachine(migrated_directory, paid_totals), settings=hypothesis_settings)
    assert any(paid_totals), "no sequence reached a payment"
