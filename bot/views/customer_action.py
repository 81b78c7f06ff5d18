"""Renders an action for its customer: the offer to confirm, and the outcome."""

from collections.abc import Sequence

from aiogram.types import InlineKeyboardButton, InlineKeyboardMarkup

from bot.core.i18n import Translator
from bot.core.unit_of_work import UnitOfWork
from bot.telegram.callbacks import FeedbackCallback, OfferAction, OfferCallback, OfferItemCallback
from bot.telegram.formatting import FormattedText, format_bold, format_quote, join_lines, join_paragraphs, truncate_text
from bot.telegram.keyboards import build_button, build_keyboard
from bot.views.order import format_order_lines
from bot.views.product import format_exchange_options
from graph.domain.action import IN_PROGRESS_ACTION_STATES
from graph.domain.approval import RejectionReason, has_sold_out_variant
from graph.domain.intent import LOSS_DETAILS
from graph.domain.order import DISPATCHED_ORDER_STATUSES, Order
from graph.domain.order_lines import covers_whole_order
from graph.domain.refunds import get_known_refunded_amount
from graph.request import is_loss_report
from graph.state import Prompt
from storage.schema import Action, Card

MAX_POLICY_LENGTH = 900
MAX_REQUEST_LENGTH = 500
MAX_PICKER_ITEMS = 40
MAX_ITEM_LABEL_LENGTH = 44


def render_offer(
    unit_of_work: UnitOfWork,
    action: Action,
    replaced_cards: Sequence[Card],
    *,
    is_picking: bool,
    is_repeated: bool = False,
) -> FormattedText:
    """Return the question that asks the customer to confirm `action`. With `is_picking`, it asks for the items."""
    translator = unit_of_work.customer_translator
    policy = format_quote(truncate_text(action.policy, MAX_POLICY_LENGTH)) if action.policy else None
    omitted_count = len(action.order_snapshot.items) - MAX_PICKER_ITEMS if is_picking else 0
    return join_paragraphs(
        _render_terms(translator, action, is_picking=is_picking),
        *(_render_replacement_notice(translator, card.actions[-1]) for card in replaced_cards),
        join_lines(translator("customer.offer.policy"), policy) if policy and not is_repeated else None,
        _render_instruction(translator, action, is_picking=is_picking, is_repeated=is_repeated),
        translator("customer.offer.more_items", count=omitted_count) if omitted_count > 0 else None,
    )


def render_offer_preface(unit_of_work: UnitOfWork, prompt: Prompt, action: Action) -> str | None:
    """Return why `action` is offered, if it is not what the customer has just asked for."""
    translator = unit_of_work.customer_translator
    if prompt.is_reminder:
        # Operators have a report of a loss before its offer is confirmed.
        return translator(
            "customer.offer.only_reported" if is_loss_report(prompt.request) else "customer.offer.not_sent"
        )
    is_return = action.kind == "refund" and action.order_snapshot.status == "delivered"
    if is_return and prompt.request["intent"] == "cancel" and not prompt.is_repeated:
        return translator("customer.offer.delivered")
    return None


def summarize_offer(unit_of_work: UnitOfWork, action: Action, *, is_picking: bool) -> str:
    """Return the offer without its policy, for the ticket's history, which models and operators read."""
    translator = unit_of_work.customer_translator
    question = _render_instruction(translator, action, is_picking=is_picking, is_repeated=False)
    return join_lines(_render_terms(translator, action, is_picking=is_picking), question).text


def render_offer_keyboard(unit_of_work: UnitOfWork, action: Action, *, is_picking: bool) -> InlineKeyboardMarkup | None:
    translator, order = unit_of_work.customer_translator, action.order_snapshot

    def build_offer_button(name: OfferAction, label: str = "", style: str | None = None) -> InlineKeyboardButton:
        callback = OfferCallback(
            action=name, partition_id=unit_of_work.partition_id, action_id=action.id, revision=action.revision
        )
        return build_button(label or translator(f"customer.button.{name}"), callback, style)

    rows = _build_item_rows(unit_of_work, action) if is_picking else []
    if (action.lines or not is_picking) and not has_sold_out_variant(action.lines, action.exchange_options):
        rows.append([build_offer_button("confirm", translator(f"customer.button.request.{action.kind}"), "primary")])
        if action.kind == "refund" and action.detail in LOSS_DETAILS:
            rows.append([build_offer_button("replace")])
    has_choice = sum(item.remaining_quantity for item in order.items) > 1
    if action.lines and has_choice and not is_picking:
        rows.append([build_offer_button("pick")])
    return build_keyboard(*rows, [build_offer_button("drop"), _build_team_button(unit_of_work)])


def render_team_keyboard(unit_of_work: UnitOfWork) -> InlineKeyboardMarkup | None:
    return build_keyboard([_build_team_button(unit_of_work)])


def render_rejection(unit_of_work: UnitOfWork, order: Order, rejection_reason: RejectionReason) -> str:
    return unit_of_work.customer_translator(f"customer.rejection.{rejection_reason}", number=order.number)


def render_progress(unit_of_work: UnitOfWork, card: Card) -> str:
    """Return how far the active action of `card` has come, for a customer who requests it again."""
    translator, action = unit_of_work.customer_translator, card.actions[-1]
    if action.state == "awaiting_parcel":
        return translator("customer.progress.awaiting_parcel", request=translator(f"customer.request.{action.kind}"))
    if action.state in IN_PROGRESS_ACTION_STATES:
        return translator(f"customer.approved.{action.kind}", number=action.order_number)
    if len(card.actions) > 1 and action.order_snapshot.is_paid:
        return translator("customer.refund_follows", number=action.order_number)
    return render_rejection(unit_of_work, action.order_snapshot, "requested")


def render_unfulfilled_notice(unit_of_work: UnitOfWork, action: Action) -> str:
    translator = unit_of_work.customer_translator
    request = translator(f"customer.request.{action.kind}")
    return translator("customer.unfulfilled", request=request, number=action.order_number)


def render_completion(unit_of_work: UnitOfWork, card: Card, action: Action) -> str:
    """Return the text that reports the completed `action` of `card`."""
    translator, order = unit_of_work.customer_translator, action.order_snapshot
    amount = translator.format_money(action.amount, order.currency) if action.amount else None
    text_key: str = action.kind
    if action.kind == "refund" and amount is None:
        text_key = "refund_unpriced"
    elif action.kind == "cancel" and order.is_paid:
        # A later action on the card is the refund that the cancellation left to do.
        text_key = "cancel_refund_follows" if card.action is not action else "cancel"
    return translator(f"customer.done.{text_key}", number=order.number, amount=amount, address=action.new_address)


def _render_replacement_notice(translator: Translator, replaced_action: Action) -> FormattedText:
    request = translator(f"customer.request.{replaced_action.kind}")
    notice = translator(
        "customer.offer.replaces" if replaced_action.lines else "customer.offer.withdraws", request=request
    )
    return join_lines(notice, *format_order_lines(translator, replaced_action.lines))


def _render_instruction(translator: Translator, action: Action, *, is_picking: bool, is_repeated: bool) -> str:
    if has_sold_out_variant(action.lines, action.exchange_options):
        return translator("customer.offer.sold_out")
    if is_repeated and (action.lines or not is_picking):  # otherwise there is no button to press yet
        return translator("customer.offer.press")
    return translator("customer.offer.pick" if is_picking else "customer.offer.confirm")


def _render_terms(translator: Translator, action: Action, *, is_picking: bool) -> FormattedText:
    """Return what `action` would do: its order, its items, and its amount or new address."""
    order = action.order_snapshot
    title = format_bold(translator(f"customer.offer.title.{action.kind}", number=action.order_number))
    details: list[FormattedText | str] = list(format_order_lines(translator, action.lines))
    if action.kind in ("cancel", "address") and order.items:
        details.append(truncate_text(", ".join(item.title for item in order.items), MAX_REQUEST_LENGTH))
    if action.kind == "address":
        details.append(translator("customer.offer.new_address", address=action.new_address))
    elif action.kind in ("exchange", "change"):
        details.append(format_quote(truncate_text("\n".join(action.request_messages), MAX_REQUEST_LENGTH)))
    if action.kind == "exchange":
        details += format_exchange_options(translator, action)
    if not is_picking or action.lines:
        details += _describe_money(translator, action)
    if action.kind in ("cancel", "address", "change") and order.status in DISPATCHED_ORDER_STATUSES:
        details.append(translator("customer.offer.dispatched"))
    return join_lines(title, *details)


def _describe_money(translator: Translator, action: Action) -> list[str]:
    order = action.order_snapshot
    if action.kind == "cancel" and order.payment_status == "unpaid":
        return [translator("customer.offer.unpaid")]
    if action.kind not in ("refund", "cancel") or (action.kind == "cancel" and order.payment_status is None):
        return []
    if not action.amount:
        return [translator("customer.offer.amount_unknown")]
    descriptions = [translator("customer.offer.amount", amount=translator.format_money(action.amount, order.currency))]
    if (refunded_amount := get_known_refunded_amount(order)) and (
        not action.lines or covers_whole_order(action.lines, order)
    ):
        refunded_text = translator.format_money(refunded_amount, order.currency)
        descriptions.append(translator("customer.offer.already_refunded", amount=refunded_text))
    return descriptions


def _build_item_rows(unit_of_work: UnitOfWork, action: Action) -> list[list[InlineKeyboardButton]]:
    """Return a button for each item that can be chosen. It shows how many of its units are."""
    order = action.order_snapshot
    quantities = {line.find_item_index(order): line.quantity for line in action.lines}
    rows = []
    for index, item in enumerate(order.items[:MAX_PICKER_ITEMS]):
        if item.remaining_quantity:
            quantity = quantities.get(index, 0)
            count = f" · {quantity:g}/{item.remaining_quantity:g}" if item.remaining_quantity > 1 else ""
            label = f"{'✅' if quantity else '⬜'} {truncate_text(item.title, MAX_ITEM_LABEL_LENGTH)}{count}"
            callback = OfferItemCallback(partition_id=unit_of_work.partition_id, action_id=action.id, item_index=index)
            rows.append([build_button(label, callback)])
    return rows


def _build_team_button(unit_of_work: UnitOfWork) -> InlineKeyboardButton:
    ticket_id = unit_of_work.conversation.ticket.id
    callback = FeedbackCallback(action="person", partition_id=unit_of_work.partition_id, ticket_id=ticket_id)
    return build_button(unit_of_work.customer_translator("customer.button.team"), callback)
