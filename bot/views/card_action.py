"""Renders the part of a card that shows its action: what is to be done, the money so far, and the buttons."""

from typing import NamedTuple

from bot.core.i18n import Translator
from bot.core.restocking import select_unsellable_lines
from bot.core.unit_of_work import UnitOfWork
from bot.telegram.callbacks import CardAction
from bot.telegram.formatting import FormattedText, format_bold, join_lines
from bot.views.dates import format_local_day
from bot.views.order import format_order_lines
from bot.views.product import format_exchange_options
from graph.domain.action import (
    IN_PROGRESS_ACTION_STATES,
    UNDECIDED_ACTION_STATES,
    UNSETTLED_ACTION_STATES,
    is_transition_allowed,
)
from graph.domain.approval import can_approve
from graph.domain.intent import LOSS_DETAILS
from graph.domain.order import DISPATCHED_ORDER_STATUSES, Order
from graph.domain.order_lines import covers_whole_order
from graph.domain.refunds import get_known_refunded_amount, get_refundable_amount, has_refund_of_unknown_amount
from storage.repositories import actions
from storage.schema import Action, Card

MAX_LISTED_REFUNDS = 8


class ButtonSpec(NamedTuple):
    action: CardAction
    label: str | None = None  # by default the locale key `card.button.<action>`
    style: str | None = None


def render_action_details(unit_of_work: UnitOfWork, action: Action) -> FormattedText:
    """Return the items or the address that `action` is about and, until it is settled, what its decision rests on."""
    translator, order = unit_of_work.desk_translator, action.order_snapshot
    lines: list[FormattedText | str] = []
    if action.lines and (action.kind == "exchange" or not covers_whole_order(action.lines, order)):
        lines += [format_bold(translator("card.items")), *format_order_lines(translator, action.lines)]
    if action.kind == "address":
        lines.append(translator("card.old_address", address=order.address or translator("card.unknown")))
        lines.append(format_bold(translator("card.new_address", address=action.new_address)))
    if action.state not in UNSETTLED_ACTION_STATES:
        return join_lines(*lines)
    if action.kind == "exchange":
        lines += format_exchange_options(translator, action)
    if action.detail in LOSS_DETAILS:
        lines += _describe_loss(unit_of_work, action)
    if action.kind in ("refund", "cancel"):
        lines += _describe_payments(unit_of_work, order)
    if action.kind == "refund" and (
        count := actions.count_customer_refunds(unit_of_work.transaction, unit_of_work.partition_id)
    ):
        lines.append(translator("card.refunds_to_customer", count=count))
    return join_lines(*lines, *(translator(f"card.warning.{name}") for name in _list_warnings(action)))


def render_action_state(translator: Translator, action: Action) -> FormattedText | None:
    if action.state == "proposed":
        return None
    return format_bold(
        translator(f"card.state.{action.state}", who=action.decided_by, what=describe_task(translator, action))
    )


def describe_task(translator: Translator, action: Action) -> str:
    """Return what executing `action` means, as a verb phrase."""
    return translator(
        f"card.task.{action.kind}" if action.amount or action.kind != "refund" else "card.task.refund_unpriced",
        amount=_format_amount(translator, action),
        number=action.order_number,
        address=action.new_address,
    )


def list_action_buttons(translator: Translator, card: Card) -> list[list[ButtonSpec]]:
    """Return the rows of buttons that decide on the action of `card`."""
    action, rows = card.actions[-1], _list_decision_buttons(translator, card)
    # The customer is told that nothing has changed, which is untrue after a cancellation or a call that may have acted.
    may_have_effect = len(card.actions) > 1 or action.is_outcome_uncertain
    if (
        action.request_change
        and not may_have_effect
        and is_transition_allowed(action.state, "operator_accepted_withdrawal")
    ):
        rows.append([ButtonSpec("withdraw")])
    return rows


def _list_decision_buttons(translator: Translator, card: Card) -> list[list[ButtonSpec]]:
    action = card.actions[-1]
    if action.state == "task":
        return [[ButtonSpec("done", style="primary"), ButtonSpec("undo")]]
    if action.state == "unknown":
        return [[ButtonSpec("retry", style="primary")], [ButtonSpec("done"), ButtonSpec("undo")]]
    if action.state == "taken_over":
        return [[ButtonSpec("done"), _get_refusal_button(translator, card)]]
    if action.state not in UNDECIDED_ACTION_STATES:
        return []

    if can_approve(action.kind, action.amount, action.order_snapshot):
        label_key = f"{action.kind}_amount" if action.amount else action.kind
        label = translator(f"card.approve.{label_key}", amount=_format_amount(translator, action))
        # The warning is repeated on the button, for an operator who reads nothing else.
        rows = [[ButtonSpec("approve", f"⚠️ {label}" if action.request_change else label, "success")]]
        other_buttons = [ButtonSpec("amount")] if action.kind == "refund" else []
    else:
        rows, other_buttons = [[ButtonSpec("amount", translator("card.button.enter_amount"), "primary")]], []
    rows.append([*other_buttons, _get_refusal_button(translator, card)])
    order = action.order_snapshot
    has_goods = not (order.awaits_dispatch or order.status == "cancelled" or action.detail == "lost")
    if action.state == "proposed" and action.kind in ("refund", "exchange") and has_goods:
        rows.append([ButtonSpec("await_parcel")])
    return rows


def _get_refusal_button(translator: Translator, card: Card) -> ButtonSpec:
    if len(card.actions) > 1:  # the refund that follows a cancellation
        return ButtonSpec("no_refund")
    label = translator("card.button.decline_silently") if card.draft_state == "sent" else None
    return ButtonSpec("decline", label, "danger")


def _format_amount(translator: Translator, action: Action) -> str:
    return translator.format_money(action.amount, action.order_snapshot.currency) if action.amount is not None else ""


def _describe_loss(unit_of_work: UnitOfWork, action: Action) -> list[FormattedText | str]:
    """Return the damage or loss that `action` reports, and which of its lines can still return to stock."""
    translator, unsellable_lines = unit_of_work.desk_translator, select_unsellable_lines(unit_of_work, action)
    sellable_lines = [line for line in action.lines if line not in unsellable_lines]
    is_automatic = unit_of_work.dependencies.order_source.restocks_by_line and not action.order_snapshot.is_paid_offline
    text_key = ("some" if is_automatic else "manual") if sellable_lines else "nothing"
    description = f"{translator(f'card.detail.{action.detail}')} {translator(f'card.restock.{text_key}')}"
    return [description, *format_order_lines(translator, sellable_lines)]


def _describe_payments(unit_of_work: UnitOfWork, order: Order) -> list[str]:
    """Return the payment status of `order` and each earlier refund. What the source does not know is "unknown"."""
    translator = unit_of_work.desk_translator
    status = translator(f"card.payment.{order.payment_status}" if order.payment_status else "card.unknown")
    lines = [translator("card.payment_status", status=status)]
    refunded_amount, refundable_amount = get_known_refunded_amount(order), get_refundable_amount(order)
    if refunded_amount and refundable_amount is not None:
        lines.append(
            translator(
                "card.earlier_refunds",
                paid=translator.format_money(refunded_amount, order.currency),
                left=translator.format_money(refundable_amount, order.currency),
            )
        )
    entries = [
        (
            refund.amount,
            format_local_day(unit_of_work, translator, refund.created_at.timestamp()) if refund.created_at else "",
        )
        for refund in order.refunds[-MAX_LISTED_REFUNDS:]
    ]
    if entries and (unlisted_amount := refunded_amount - sum(amount for amount, _ in entries)):
        entries.insert(0, (unlisted_amount, translator("card.other_refunds")))
    lines += [
        " · ".join(filter(None, [f"• {translator.format_money(amount, order.currency)}", label]))
        for amount, label in entries
    ]
    if order.refunded is None and order.payment_status != "unpaid":
        lines.append(translator("card.refunds_unknown"))
    elif not refunded_amount and order.payment_status in (None, "paid"):
        lines.append(translator("card.no_refunds"))
    return lines


def _list_warnings(action: Action) -> list[str]:
    """Return the names of the locale keys `card.warning.<name>` that apply to `action`."""
    order, is_refund = action.order_snapshot, action.kind == "refund"
    refundable_amount = get_refundable_amount(order)
    is_reopened = action.is_outcome_uncertain and action.state not in IN_PROGRESS_ACTION_STATES
    conditions = {
        "restored": action.is_restored,
        "outcome_uncertain": is_refund and is_reopened and not action.is_restored,
        "dispatched": action.kind in ("cancel", "address", "change") and order.status in DISPATCHED_ORDER_STATUSES,
        "was_cancelled": is_refund and order.status == "cancelled" and order.refunded is None,
        "partly_refunded": is_refund and has_refund_of_unknown_amount(order),
        "summed": is_refund and order.total is None and bool(refundable_amount),
        "no_total": is_refund and refundable_amount is None,
        "paid_offline": is_refund and order.is_paid_offline,
        "amended": action.request_change == "amended",
        "unreadable": action.request_change == "unreadable",
        "taken_back": action.request_change == "taken_back",
    }
    return [name for name, applies in conditions.items() if applies]
