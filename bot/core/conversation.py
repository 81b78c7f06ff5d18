"""One customer and their open ticket, as loaded in one transaction."""

from collections.abc import Collection

from bot.core.events import EventSource, MessageContent
from bot.core.stored_content import serialize_content
from graph.domain.access import FAILED_LOOKUP_WINDOW, Identity
from graph.domain.action import (
    ACTIVE_ACTION_STATES,
    OPEN_ACTION_STATES,
    UNSETTLED_ACTION_STATES,
    ActionState,
    get_next_action_state,
)
from graph.domain.order import ActionKind
from graph.domain.ticket import HANDED_OFF_STATUSES, TicketEvent, get_next_status
from storage.db.database import Transaction
from storage.repositories import actions, cards, messages, tickets
from storage.repositories.messages import TicketMessage
from storage.schema import Author, Card, Customer, Ticket

# Users of these Telegram client languages are greeted in Russian until they write something.
RUSSIAN_READING_LANGUAGES = ("ru", "be", "kk", "ky")


class Conversation:
    """Changes to `customer` and `ticket` are written by `save_changes`, which the unit of work calls."""

    def __init__(self, transaction: Transaction, customer_id: int, now: float) -> None:
        self._transaction, self._now = transaction, now
        self._aggregate = tickets.CustomerAggregate(transaction, customer_id)
        self._cards: list[Card] | None = None

    @property
    def customer(self) -> Customer:
        return self._aggregate.customer

    @property
    def current_ticket(self) -> Ticket | None:
        """The open ticket, if there is one."""
        return self._aggregate.ticket

    @property
    def ticket(self) -> Ticket:
        """The open ticket, for callers that know that there is one."""
        if self.current_ticket is None:
            raise LookupError(f"customer_id={self.customer.id} has no open ticket.")
        return self.current_ticket

    @property
    def is_handed_off(self) -> bool:
        return self.current_ticket is not None and self.current_ticket.status in HANDED_OFF_STATUSES

    @property
    def identity(self) -> Identity:
        customer = self.customer
        return Identity(customer.id, customer.phone, customer.order_grants, customer.phone_buyers)

    def ensure_ticket(self) -> Ticket:
        """Return the open ticket, after inserting one if there is none."""
        return self.current_ticket or self._aggregate.open_ticket(self._now)

    def apply_transition(self, event: TicketEvent) -> None:
        ticket = self.ticket
        ticket.status = get_next_status(ticket.status, event)
        if ticket.status in HANDED_OFF_STATUSES:
            ticket.handed_off_at = ticket.handed_off_at or self._now

    def update_profile(self, source: EventSource) -> None:
        """Copy the customer's name and private-chat topic from `source`, and the language too on first contact."""
        customer, user = self.customer, source.user
        if not customer.name:
            customer.language = "ru" if (user.language or "")[:2] in RUSSIAN_READING_LANGUAGES else "en"
        customer.name, customer.username, customer.thread_id = user.name, user.username, source.thread_id

    def get_recent_failed_lookups(self) -> dict[str, float]:
        """Return the order numbers that the customer failed to prove within FAILED_LOOKUP_WINDOW, with the times."""
        lookups = self.customer.failed_lookups.items()
        return {number: failed_at for number, failed_at in lookups if self._now - failed_at < FAILED_LOOKUP_WINDOW}

    def list_cards(self) -> list[Card]:
        """Return the open ticket's cards, oldest first."""
        if self.current_ticket is None:
            return []
        if self._cards is None:
            self._cards = cards.list_ticket_cards(self._transaction, self.current_ticket)
        return list(self._cards)

    def add_card(self, card: Card) -> None:
        cards.add_card(self._transaction, card)
        self._cards = None  # the next query assigns its id

    def list_cards_with_buttons(self) -> list[Card]:
        """Return the latest card, and every other that has an unsettled action or an unsent draft."""
        ticket_cards = self.list_cards()
        return [
            card
            for card in ticket_cards
            if card is ticket_cards[-1] or card.action_state in UNSETTLED_ACTION_STATES or card.draft_state == "ready"
        ]

    def list_action_cards(self, states: Collection[ActionState] = ACTIVE_ACTION_STATES) -> list[Card]:
        """Return the cards whose action is in one of `states`. A ticket that was never handed off costs no query."""
        has_cards = self.current_ticket and self.current_ticket.handed_off_at
        return [card for card in self.list_cards() if card.action_state in states] if has_cards else []

    def find_card(self, card_id: int) -> Card | None:
        """Return the card with `card_id` if it belongs to this customer's open ticket."""
        return next((card for card in self.list_cards() if card.id == card_id), None)

    def has_open_action(self) -> bool:
        return any(card.action_state in OPEN_ACTION_STATES for card in self.list_cards())

    def has_awaited_parcel(self) -> bool:
        return any(card.action_state == "awaiting_parcel" for card in self.list_cards())

    def has_promised_action(self, states: Collection[ActionState] = UNSETTLED_ACTION_STATES) -> bool:
        """Return True if an operator has accepted an action that is in one of `states`, so that the shop owes it.

        By default that includes a return that waits for its parcel, and the refund that follows a cancellation.
        """
        return any(action.decided_at for card in self.list_action_cards(states) for action in card.actions)

    def drop_offers(self, kind: ActionKind | None = None) -> None:
        """Withdraw what the customer has been asked to confirm, of `kind` or of any, so that its buttons do nothing."""
        for action in actions.list_offers(self._transaction, self.ticket):
            if kind in (None, action.kind):
                action.state = get_next_action_state(action.state, "customer_dropped")

    def record_message(
        self,
        author: Author,
        text: str,
        kind: str = "text",
        telegram_id: int | None = None,
        pending_content: str | None = None,
        content: MessageContent | None = None,
    ) -> None:
        """Add a message to the open ticket's history. `pending_content` marks it as not yet answered."""
        content_json = serialize_content(content) if content else None
        message = TicketMessage(self._now, author, text, kind, telegram_id, pending_content, content_json)
        messages.add_message(self._transaction, self.ticket, message)
        self.ticket.active_at = self._now

    def list_recent_messages(self) -> list[TicketMessage]:
        """Return the open ticket's recent messages, oldest first."""
        return messages.list_recent_messages(self._transaction, self.current_ticket) if self.current_ticket else []

    def save_changes(self) -> None:
        self._aggregate.save_changes()
