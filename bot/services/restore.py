"""Marks the actions that a restored backup shows as unsettled: any of them may have been paid after the backup."""

from bot.core.events import RepostCards
from bot.core.unit_of_work import UnitOfWork
from graph.domain.action import UNSETTLED_ACTION_STATES, get_next_action_state, is_transition_allowed
from storage.repositories import actions, cards, runtime_state

RESTORED_REVISION_GAP = 1000


def mark_restored_actions(unit_of_work: UnitOfWork) -> None:
    """On the first start after a restore, put a warning on each unsettled action and require a new approval."""
    transaction = unit_of_work.transaction
    if not runtime_state.set_backup_restored(transaction, False):
        return
    for action, customer in actions.list_actions_in_states(transaction, ("offered", *UNSETTLED_ACTION_STATES)):
        action.is_restored = action.is_outcome_uncertain = True
        if is_transition_allowed(action.state, "interrupted"):
            action.state = get_next_action_state(action.state, "interrupted")
        if action.card_id is not None:
            # Telegram may show any later revision of the card, and none of their buttons may match.
            cards.get_card(transaction, action.card_id).revision += RESTORED_REVISION_GAP
            unit_of_work.enqueue_event(RepostCards(), customer.id)
