"""Setup steps and accessors that many scenarios share."""

from graph.context import AutomationPolicy
from storage.repositories import runtime_state

KNOWLEDGE_FILES = {
    "faq.csv": "question,answer\nHow much is delivery?,Delivery costs 350 roubles.\n",
    "policies.md": "# Returns\nYou can return a purchase for a refund within 14 days.\n",
}
TABLEWARE_ITEMS = [
    {"id": "1", "name": "Teapot", "quantity": 1, "price": "3000.00"},
    {"id": "2", "name": "Mug", "quantity": 1, "price": "995.00"},
    {"id": "3", "name": "Plate", "quantity": 1, "price": "995.00"},
]


async def create_handed_off_ticket(harness, customer=None):
    """Send /human as `customer`, by default a new one. Return the customer and the ticket's card."""
    customer = customer or harness.create_customer()
    customer.send_text("/human I have a question")
    card = await harness.wait_for_message(harness.desk, "I have a question", customer.profile["first_name"])
    await harness.wait_until_idle()
    return customer, card


async def create_refund_request(harness, customer=None, number="41000", **order_fields):
    """Request a refund of order `number`, created from `order_fields` if absent. Return the customer and the card."""
    customer = customer or harness.create_customer()
    if number not in harness.shop.orders:
        harness.shop.add_order(number, customer, **{"status": "delivered"} | order_fields)
    previous_count = len(harness.desk.bot_messages)
    await confirm_offer(
        harness,
        customer,
        await send_request(harness, customer, f"I want my money back for order {number}", intent="refund"),
    )
    new_messages = harness.desk.bot_messages[previous_count:]
    return customer, next(message for message in new_messages if "my money back" in message.text)


async def send_request(harness, customer, text, *, reply_to=None, **triage_fields):
    """Send `text`, for which the triage model returns `triage_fields`. Return the bot's last reply."""
    harness.models.script_responses("triage", **triage_fields)
    replies = await harness.send_and_wait(customer, text, reply_to=reply_to)
    harness.models.script_responses("triage")
    return replies[-1]


async def confirm_offer(harness, customer, offer):
    """Press the confirmation button of the message `offer`. Return the latest desk message that has buttons."""
    await press_button(harness, customer, offer, find_button_label(offer, "primary"))
    return next((message for message in reversed(harness.desk.bot_messages) if message.buttons), None)


async def create_card(harness, customer, text, **triage_fields):
    """Send `text` and confirm the offer that it gets. Return the card."""
    return await confirm_offer(harness, customer, await send_request(harness, customer, text, **triage_fields))


async def require_review(harness, *intents):
    policy = AutomationPolicy(review_first_intents=frozenset(intents))
    await harness.dependencies.database.run_write(
        lambda transaction: runtime_state.set_automation_policy(transaction, policy)
    )


def find_button_label(message, style):
    """Return the label of the button of `message` that has `style`, or None."""
    return next((button["text"] for button in message.buttons if button.get("style") == style), None)


def get_button_labels(message):
    return [button["text"] for button in message.buttons]


def get_received_text(user):
    """Return the text of all the bot's messages in the chat of `user`."""
    return "\n".join(message.text for message in user.chat.bot_messages)


async def press_button(harness, user, message, label="", *, data=None):
    """Press the button `label`, or send forged callback `data`. Wait until the bot is idle, and return the toast."""
    toast = await harness.wait_for_toast(user.send_button_press(message, label, data=data))
    await harness.wait_until_idle()
    return toast


async def get_queue_text(harness):
    return (await harness.send_and_wait(harness.operator, "/queue"))[-1].text


async def close_ticket(harness, card):
    """Send /close, and return the text of the response."""
    return (await harness.send_and_wait(harness.operator, "/close", reply_to=card))[-1].text


async def close_unanswered_ticket(harness, card):
    """Press Close on `card`, and again after the warning that the customer has no answer."""
    assert "has no answer" in await press_button(harness, harness.operator, card, "Close")
    await press_button(harness, harness.operator, card, "Close")
