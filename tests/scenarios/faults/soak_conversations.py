"""The conversations of the soak. Each registers with the audit what it must and must not cause."""

import asyncio
from decimal import Decimal
from itertools import count

from tests.scenarios.faults.soak_audit import NOTIFICATION_PREFIX
from tests.support.waiting import wait_until

CLOSING_TEXT = "How did we do?"
ITEMS = (
    {"id": "teapot", "name": "Clay teapot", "quantity": 1, "price": "1900.00"},
    {"id": "mug", "name": "Stoneware mug", "quantity": 3, "price": "730.00"},
    {"id": "tray", "name": "Bamboo tray", "quantity": 1, "price": "900.00"},
)


class SoakConversations:
    SCENARIO_NAMES = (
        "request_statuses",
        "prove_ownership",
        "chat_with_operator",
        "refund_order",
        "refund_items",
        "follow_order",
    )

    def __init__(self, harness, audit, generator):
        self._harness = harness
        self._audit = audit
        self._random = generator
        self._order_numbers = map(str, count(41000))

    async def play_scenario(self, name):
        """Play the scenario `name` as a new customer. Raise AssertionError if a wait times out."""
        order_number = next(self._order_numbers)
        customer = self._harness.create_customer(f"Sample {order_number}", phone=f"+791600{order_number}")
        self._audit.customers.append(customer)
        await getattr(self, name)(customer, order_number)

    async def request_statuses(self, customer, first_order_number):
        order_numbers = [first_order_number, *(next(self._order_numbers) for _ in range(3))]
        expected_texts = self._audit.expect_texts(customer.chat)
        for burst in (order_numbers[:2], order_numbers[2:]):
            for order_number in burst:
                expected_texts.append(await self._ask_for_status(customer, order_number))
            await _wait_for_text(customer.chat, expected_texts[-1])

    async def prove_ownership(self, customer, order_number):
        self._harness.shop.add_order(order_number, phone=customer.phone)
        expected_texts = self._audit.expect_texts(customer.chat, "share your phone")
        await self._send_event(customer.send_text, f"Where is my order {order_number}?")
        await _wait_for_text(customer.chat, expected_texts[-1])
        await self._send_event(customer.share_contact)
        await _expect_next_text(customer.chat, expected_texts, f"TRK{order_number}RU")

    async def chat_with_operator(self, customer, order_number):
        """The bot is silent while an operator holds the ticket, and answers again once they have closed it."""
        desk, operator = self._harness.desk, self._harness.operator
        desk_texts = self._audit.expect_texts(desk, f"Sample {order_number}")
        customer_texts = self._audit.expect_texts(customer.chat)
        await self._send_event(customer.send_text, "/human")
        card = await _wait_for_text(desk, desk_texts[-1])
        for index in range(3):
            if index == 2:
                self._audit.forbidden_texts.append((customer.chat, await self._ask_for_status(customer, order_number)))
                await _expect_next_text(desk, desk_texts, f"Where is my order {order_number}?")
            desk_texts.append(f"question-{order_number}-{index}")
            await self._send_event(customer.send_text, desk_texts[-1])
            customer_texts.append(f"answer-{order_number}-{index}")
            await self._send_event(operator.send_reply, card, customer_texts[-1])
        await _wait_for_text(desk, desk_texts[-1])
        await _wait_for_text(customer.chat, customer_texts[-1])
        customer_texts.append(CLOSING_TEXT)
        await self._close_ticket(customer, card)
        await self._check_hand_back(customer, customer_texts)

    async def refund_order(self, customer, order_number):
        self._harness.shop.add_order(order_number, customer)
        offer = await self._request_refund(customer, order_number)
        self._audit.expected_refunds[order_number] = (Decimal(4990), None)
        await self._confirm_and_approve(customer, order_number, offer)

    async def refund_items(self, customer, order_number):
        """Choose the teapot and two of three mugs. A press that is lost or handled twice changes the choice."""
        self._harness.shop.add_order(order_number, customer, status="delivered", items=list(map(dict, ITEMS)))
        offer = await self._request_refund(customer, order_number)
        await self._send_event(customer.send_button_press, offer, "Choose items")
        await wait_until(lambda: _has_button(offer, "⬜ Clay teapot"))
        for label in ("mug", "teapot", "mug"):
            await self._send_event(customer.send_button_press, offer, label)
        await wait_until(lambda: _has_button(offer, "2/3") and _has_button(offer, "✅ Clay teapot"))
        chosen_items = [{"id": "teapot", "quantity": 1}, {"id": "mug", "quantity": 2}]
        self._audit.expected_refunds[order_number] = (Decimal(1900 + 2 * 730), chosen_items)
        await self._check_hand_back(customer, await self._confirm_and_approve(customer, order_number, offer))

    async def follow_order(self, customer, order_number):
        order = self._harness.shop.add_order(order_number, customer, status="processing", tracking_number=None)
        expected_texts = self._audit.expect_texts(customer.chat, "is being prepared")
        notifications = self._audit.expected_notifications[customer.chat] = []
        await self._send_event(customer.send_text, f"Where is my order {order_number}?")
        status = await _wait_for_text(customer.chat, expected_texts[-1])
        await self._send_event(customer.send_button_press, status, NOTIFICATION_PREFIX)
        await _expect_next_text(customer.chat, expected_texts, "I'll write here")
        for new_status, text in (("shipped", "has shipped"), ("delivered", "has been delivered")):
            await self._send_event(order.update, status=new_status, tracking_number=f"TRK{order_number}RU")
            notifications.append(text)
            await _wait_for_text(customer.chat, text)
            expected_texts.append(text)
            await asyncio.sleep(self._random.random())  # the order is polled meanwhile, which must send nothing

    async def _ask_for_status(self, customer, order_number):
        """Ask about a new order, and return the text that only its status contains."""
        self._harness.shop.add_order(order_number, customer)
        await self._send_event(customer.send_text, f"Where is my order {order_number}?")
        return f"TRK{order_number}RU"

    async def _close_ticket(self, customer, card):
        """Send /close, and again after each refusal: a relayed message is undelivered until its send is recorded."""

        def count_refusals():
            messages = self._harness.desk.bot_messages
            return sum(message.thread_id == card.thread_id and "Not closed" in message.text for message in messages)

        while not _find_message(customer.chat, CLOSING_TEXT):
            refusal_count = count_refusals()
            await self._send_event(self._harness.operator.send_reply, card, "/close")
            await wait_until(lambda: _find_message(customer.chat, CLOSING_TEXT) or count_refusals() > refusal_count)  # noqa: B023

    async def _check_hand_back(self, customer, expected_texts):
        status_text = await self._ask_for_status(customer, next(self._order_numbers))
        await _expect_next_text(customer.chat, expected_texts, status_text)
        self._audit.result.hand_back_count += 1

    async def _request_refund(self, customer, order_number):
        """Return the bot's offer."""
        expected_texts = self._audit.expect_texts(customer.chat, f"Refund for order {order_number}")
        await self._send_event(customer.send_text, f"I want a refund for order {order_number}")
        return await _wait_for_text(customer.chat, expected_texts[-1])

    async def _confirm_and_approve(self, customer, order_number, offer):
        """Confirm `offer`, and approve it as two operators at once. Return the customer's expected texts."""
        expected_texts = self._audit.expect_texts(customer.chat, "refund request")
        desk_texts = self._audit.expect_texts(self._harness.desk, f"I want a refund for order {order_number}")
        await self._send_event(customer.send_button_press, offer, "Request the refund")
        card = await _wait_for_text(self._harness.desk, desk_texts[-1])
        approval_data = next(button["callback_data"] for button in card.buttons if button.get("style") == "success")
        for operator in (self._harness.operator, self._harness.admin):
            await self._send_event(operator.send_button_press, card, data=approval_data)
        await _expect_next_text(customer.chat, expected_texts, "issued a refund")
        return expected_texts

    async def _send_event(self, action, *arguments, **options):
        action(*arguments, **options)
        self._audit.result.event_count += 1
        await asyncio.sleep(self._random.random() / 20)


def _has_button(message, text):
    return any(text in button["text"] for button in message.buttons)


def _find_message(chat, text):
    bot_messages = (message for message in reversed(chat.messages.values()) if message.is_from_bot)
    return next((message for message in bot_messages if text in message.text), None)


async def _wait_for_text(chat, text):
    return await wait_until(lambda: _find_message(chat, text), lambda: f"{text!r} is not in {chat.bot_messages[-3:]}")


async def _expect_next_text(chat, expected_texts, text):
    expected_texts.append(text)
    await _wait_for_text(chat, text)
