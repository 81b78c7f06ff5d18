"""Renders a turn's result, and the feedback buttons, in the customer's language."""

from aiogram.types import InlineKeyboardMarkup, KeyboardButton, ReplyKeyboardMarkup

from bot.core.i18n import Translator
from bot.core.outgoing import Markup
from bot.core.unit_of_work import UnitOfWork
from bot.telegram.callbacks import FeedbackCallback, OrderChoiceCallback
from bot.telegram.formatting import truncate_text
from bot.telegram.keyboards import build_button, build_keyboard
from bot.views.dates import format_local_day
from bot.views.order_status import render_status_answer
from bot.views.product import render_product_answer
from graph.domain.order import ORDER_STATUSES, Order
from graph.runner import TurnResult
from graph.state import Prompt
from graph.text.courtesy import has_farewell, has_thanks, is_courtesy
from graph.text.order_numbers import has_order_number
from graph.text.short_replies import is_phone_number

# The hand-off reasons that have a `customer.handed.<reason>` locale key.
REASONS_WITH_NOTICE = ("human", "complaint", "attachment", "orders_down", "unproven", "no_order", "no_evidence")
DRAFT_FAILURE_REASONS = ("no_model", "no_evidence", "needs_operator", "unverified")
PHOTO_KINDS = ("photo", "video", "video_note", "document")  # the kinds of message that can show a damaged item
RATINGS = range(1, 6)
MAX_BUTTON_LABEL_LENGTH = 60
MAX_ORDER_NUMBER_LENGTH = 40


def render_reply(unit_of_work: UnitOfWork, result: TurnResult) -> str:
    """Return what the customer is told of `result`, apart from a hand-off notice and the prompt. It may be empty."""
    translator = unit_of_work.customer_translator
    if result.is_reply_withheld:
        # The record is still true when a draft fails, but a review covers the whole reply.
        has_failed_draft = result.stage == "escalate" and result.reason in DRAFT_FAILURE_REASONS
        return _render_records(unit_of_work, result) if has_failed_draft else ""
    if result.has_dropped_request and result.reply_kind in (None, "smalltalk"):
        return "" if result.needs_operators else translator("customer.dropped")
    dropped_notice = translator("customer.dropped") if result.has_dropped_request else ""
    return _join_paragraphs(dropped_notice, _render_answer(unit_of_work, result))


def render_withheld_reply(unit_of_work: UnitOfWork, result: TurnResult) -> str:
    """Return the reply of `result` that only an operator may send, or "" if there is none."""
    return _render_answer(unit_of_work, result) if result.is_reply_withheld else ""


def render_prompt(unit_of_work: UnitOfWork, prompt: Prompt, customer_text: str) -> str:
    """Return the question of `prompt`, which is not an offer. `customer_text` is what the customer just wrote."""
    translator = unit_of_work.customer_translator
    needs_phone = prompt.kind in ("number", "proof") and not unit_of_work.conversation.customer.phone
    if needs_phone and is_phone_number(customer_text):
        return translator("customer.ask.typed_phone")
    kind = "number_or_phone" if needs_phone and prompt.kind == "number" else prompt.kind
    question = _translate_with_numbers(translator, f"customer.ask.{kind}", prompt.request["order_numbers"])
    if prompt.omitted_order_count:
        return f"{question} {translator('customer.ask.more_orders', count=prompt.omitted_order_count)}"
    return question


def render_hand_off_notice(unit_of_work: UnitOfWork, result: TurnResult, *, has_reply: bool) -> str:
    """Return the text that reports a hand-off. With `has_reply`, it follows the part that the bot could answer."""
    text_key: str = result.reason if result.reason in REASONS_WITH_NOTICE else "default"
    if result.reason == "problem":
        messages = unit_of_work.conversation.list_recent_messages()
        has_photo = any(message.author == "customer" and message.kind in PHOTO_KINDS for message in messages)
        text_key = "with_photo" if has_photo else result.detail
    elif result.reason == "no_order" and result.orders:
        text_key = "no_choice"
    is_remainder = has_reply and result.reason != "follow_up"  # a follow-up is passed on whole
    return unit_of_work.customer_translator(f"customer.handed.{'remainder' if is_remainder else text_key}")


def render_prompt_keyboard(unit_of_work: UnitOfWork, prompt: Prompt, turn_id: int) -> Markup:
    """Return a button for each offered order or, if the customer's phone is unknown, a button that shares it."""
    if prompt.kind == "address":
        return None
    if prompt.kind == "choice":
        rows = []
        for index, order in enumerate(prompt.orders):
            callback = OrderChoiceCallback(partition_id=unit_of_work.partition_id, turn_id=turn_id, order_index=index)
            rows.append([build_button(_format_order_label(unit_of_work, order), callback)])
        return build_keyboard(*rows)
    if unit_of_work.conversation.customer.phone:
        return None
    share_button = KeyboardButton(text=unit_of_work.customer_translator("customer.button.share"), request_contact=True)
    return ReplyKeyboardMarkup(keyboard=[[share_button]], resize_keyboard=True, one_time_keyboard=True)


def render_feedback_keyboard(unit_of_work: UnitOfWork) -> InlineKeyboardMarkup | None:
    """Return the buttons under an answer: one confirms that it helped, and one requests an operator."""
    translator, partition_id = unit_of_work.customer_translator, unit_of_work.partition_id
    ticket_id = unit_of_work.conversation.ticket.id
    callbacks = (
        FeedbackCallback(action="helped", partition_id=partition_id, ticket_id=ticket_id),
        FeedbackCallback(action="person", partition_id=partition_id, ticket_id=ticket_id),
    )
    return build_keyboard(
        [build_button(translator(f"customer.button.{callback.action}"), callback) for callback in callbacks]
    )


def render_rating_keyboard(unit_of_work: UnitOfWork) -> InlineKeyboardMarkup | None:
    partition_id, ticket_id = unit_of_work.partition_id, unit_of_work.conversation.ticket.id
    callbacks = (
        FeedbackCallback(action="rate", partition_id=partition_id, ticket_id=ticket_id, rating=rating)
        for rating in RATINGS
    )
    return build_keyboard([build_button(f"{callback.rating} ★", callback) for callback in callbacks])


def _render_smalltalk_reply(unit_of_work: UnitOfWork, customer_text: str) -> str:
    translator = unit_of_work.customer_translator
    if has_farewell(customer_text):
        return translator("customer.goodbye")
    if has_thanks(customer_text):
        return translator("customer.welcome_again")
    has_earlier_request = unit_of_work.conversation.ticket.intent != "smalltalk"
    if has_earlier_request or is_courtesy(customer_text):
        return translator("customer.listening")
    has_greeted = any(message.author == "bot" for message in unit_of_work.conversation.list_recent_messages())
    return translator("customer.go_ahead" if has_greeted else "customer.hello")


def _render_answer(unit_of_work: UnitOfWork, result: TurnResult) -> str:
    translator = unit_of_work.customer_translator
    if result.reply_kind == "smalltalk":
        return _render_smalltalk_reply(unit_of_work, " ".join(result.messages))
    if result.reply_kind == "off_topic":
        return translator("customer.off_topic")
    if result.reply_kind is None and not (result.prompt and result.prompt.offer):
        return ""
    records = "" if result.reply_kind == "draft" else _render_records(unit_of_work, result)
    missing_numbers = [
        number for number in result.missing_order_numbers if has_order_number(" ".join(result.messages), number)
    ]
    is_asked_about = result.prompt and result.prompt.kind in ("proof", "recheck")
    if missing_numbers and not is_asked_about:
        return _join_paragraphs(
            records, result.reply_text, _translate_with_numbers(translator, "customer.not_found", missing_numbers)
        )
    return _join_paragraphs(records, result.reply_text)


def _render_records(unit_of_work: UnitOfWork, result: TurnResult) -> str:
    return _join_paragraphs(
        *(render_status_answer(unit_of_work, answer, " ".join(result.messages)) for answer in result.status_answers),
        *(render_product_answer(unit_of_work, answer) for answer in result.product_answers),
    )


def _join_paragraphs(*paragraphs: str) -> str:
    return "\n\n".join(dict.fromkeys(filter(None, paragraphs)))


def _format_order_label(unit_of_work: UnitOfWork, order: Order) -> str:
    """Return the number, status, date and items of `order`. The items come last, because a client cuts a long label."""
    translator = unit_of_work.customer_translator
    fields = [order.number, translator(f"common.status.{order.status}") if order.status in ORDER_STATUSES else ""]
    if order.created_at:
        fields.append(format_local_day(unit_of_work, translator, order.created_at.timestamp()))
    fields.append(", ".join(item.name for item in order.items))
    return truncate_text(" · ".join(filter(None, fields)), MAX_BUTTON_LABEL_LENGTH)


def _translate_with_numbers(translator: Translator, key: str, order_numbers: list[str]) -> str:
    """Translate `key`, whose text lists `order_numbers` and has a plural form that depends on their count."""
    number_list = ", ".join(truncate_text(number, MAX_ORDER_NUMBER_LENGTH) for number in order_numbers)
    return translator(key, numbers=number_list, count=len(order_numbers))
