"""Builds the routes of a card's buttons, which check the card before they call a handler."""

from collections.abc import Callable
from typing import TypeVar

from bot.core.events import CallbackReceived
from bot.core.handler_context import HandlerContext, wrap_in_transaction
from bot.core.messaging import send_response
from bot.core.unit_of_work import UnitOfWork
from bot.handlers.base import CallbackRoute
from bot.services.unread_messages import list_unread_messages
from bot.telegram.callbacks import CardCallback, DraftCallback
from graph.domain.action import ActionEvent, is_transition_allowed
from storage.schema import Card

CALLBACK_ANSWER_TIMEOUT = 10  # seconds after a press, beyond which Telegram may no longer show its toast

CallbackT = TypeVar("CallbackT", bound=CardCallback | DraftCallback)
# Handles a button of the card that it is passed, and returns the toast to show, if any.
CardHandler = Callable[[UnitOfWork, Card, CallbackReceived, CallbackT], str | None]


class UnreadMessagesError(Exception):
    """A handler cannot judge its press before a turn has run. Raising it rolls the handler's transaction back."""


def create_card_route(handler: CardHandler[CallbackT]) -> CallbackRoute:
    """Return a route that passes `handler` the button's card, if that card still has buttons."""

    def handle_callback(unit_of_work: UnitOfWork, event: CallbackReceived, callback: CallbackT) -> str | None:
        if (card := _find_active_card(unit_of_work, callback.card_id)) is None:
            return unit_of_work.desk_translator("desk.toast.closed")
        return handler(unit_of_work, card, event, callback)

    return CallbackRoute("operator", wrap_in_transaction(handle_callback))


def reject_stale(handler: CardHandler[CardCallback]) -> CardHandler[CardCallback]:
    """Wrap `handler` so that it runs only if the card has not changed since the button was rendered."""

    def check_revision(
        unit_of_work: UnitOfWork, card: Card, event: CallbackReceived, callback: CardCallback
    ) -> str | None:
        if card.revision != callback.revision:
            return unit_of_work.desk_translator("desk.toast.stale")
        return handler(unit_of_work, card, event, callback)

    return check_revision


def create_decision_route(
    handler: CardHandler[CardCallback], action_event: ActionEvent, *, moves_money: bool = False
) -> CallbackRoute:
    """Return a route that runs `handler` if the card is as the operator saw it and allows `action_event`.

    The route raises UnreadMessagesError while an unread message may still change the card. A takeover is exempt,
    because it decides nothing and relays those messages.
    """

    def judge_press(
        unit_of_work: UnitOfWork, event: CallbackReceived, callback: CardCallback, pressed_at: float
    ) -> str | None:
        translator, card = unit_of_work.desk_translator, _find_active_card(unit_of_work, callback.card_id)
        toast: str | None
        if card is None:
            toast, should_report = translator("desk.toast.closed"), event.is_deferred
        elif card.action is None or not is_transition_allowed(card.action.state, action_event):
            # Only the turn can have changed the card of a deferred press.
            toast = translator("desk.toast.stale" if event.is_deferred else "desk.toast.decided")
            should_report = event.is_deferred
        else:
            revision = card.revision
            if (
                revision == callback.revision
                and action_event != "operator_took_over"
                and list_unread_messages(unit_of_work)
            ):
                raise UnreadMessagesError(f"card_id={card.id} cannot take {action_event!r} before a turn has run.")
            toast = reject_stale(handler)(unit_of_work, card, event, callback)
            is_late = event.is_deferred or unit_of_work.now - pressed_at > CALLBACK_ANSWER_TIMEOUT
            should_report = is_late and card.revision == revision  # every decision increments it
        if toast and should_report:
            report_rejected_press(unit_of_work, event, toast)
        return toast

    async def handle_callback(context: HandlerContext, event: CallbackReceived, callback: CardCallback) -> str | None:
        return await wrap_in_transaction(judge_press)(context, event, callback, context.entry.created_at)

    return CallbackRoute("operator", handle_callback, moves_money)


def report_rejected_press(unit_of_work: UnitOfWork, event: CallbackReceived, reason: str) -> None:
    """Post `reason` as a reply to the card, because the query of `event` can no longer show a toast."""
    text = unit_of_work.desk_translator("desk.press_rejected", who=event.source.user.name, reason=reason)
    send_response(unit_of_work, event.source, text)


def _find_active_card(unit_of_work: UnitOfWork, card_id: int) -> Card | None:
    """Return the card `card_id` if it still has buttons."""
    card = unit_of_work.conversation.find_card(card_id) if unit_of_work.has_customer else None
    if card and (unit_of_work.conversation.is_handed_off or card.action_state == "awaiting_parcel"):
        return card
    return None
