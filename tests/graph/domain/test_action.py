from decimal import Decimal
from typing import get_args

import pytest

from graph.domain.action import (
    ACTIVE_ACTION_STATES,
    ActionEvent,
    ActionState,
    derive_refund_key,
    get_next_action_state,
    is_transition_allowed,
)


def list_allowed_events(state):
    return [event for event in get_args(ActionEvent) if is_transition_allowed(state, event)]


def find_reachable_states(initial_state, excluded_events=()):
    """Return the states that any sequence of events, apart from `excluded_events`, leads to from `initial_state`."""
    reachable_states, unvisited_states = {initial_state}, [initial_state]
    while unvisited_states:
        state = unvisited_states.pop()
        events = [event for event in list_allowed_events(state) if event not in excluded_events]
        new_states = {get_next_action_state(state, event) for event in events} - reachable_states
        reachable_states |= new_states
        unvisited_states += new_states
    return reachable_states


def test_offered_action_without_confirmation_can_only_be_withdrawn():
    assert find_reachable_states("offered", ["customer_confirmed"]) == {"offered", "withdrawn"}


def test_proposed_action_without_approval_is_never_executed():
    expected_states = {"proposed", "awaiting_parcel", "taken_over", "declined", "withdrawn"}
    assert find_reachable_states("proposed", ["operator_approved", "operator_marked_done"]) == expected_states
    # An operator may record what they did by hand, which never calls the shop.
    assert find_reachable_states("proposed", ["operator_approved"]) == {*expected_states, "done"}


def test_offered_action_reaches_every_state():
    assert find_reachable_states("offered") == set(get_args(ActionState))


@pytest.mark.parametrize("state", ["done", "declined", "withdrawn"])
def test_settled_action_accepts_no_event(state):
    assert list_allowed_events(state) == []


@pytest.mark.parametrize("state", ACTIVE_ACTION_STATES)
def test_open_action_in_any_state_can_be_completed(state):
    assert "done" in find_reachable_states(state)


@pytest.mark.parametrize("state", ["unknown", "task"])
def test_action_awaiting_operator_without_operator_event_keeps_its_state(state):
    operator_events = [event for event in get_args(ActionEvent) if event.startswith("operator_")]
    assert find_reachable_states(state, operator_events) == {state}


def test_paying_action_accepts_no_operator_event():
    assert [event for event in list_allowed_events("paying") if event.startswith("operator_")] == []


def test_paying_action_when_interrupted_is_not_reopened_for_approval():
    assert get_next_action_state("paying", "interrupted") == "unknown"


def test_next_action_state_after_second_approval_raises_value_error():
    state = get_next_action_state("proposed", "operator_approved")
    with pytest.raises(ValueError, match=r"event='operator_approved'.*state='approved'"):
        get_next_action_state(state, "operator_approved")


def test_refund_key_depends_on_action_and_amount_but_not_on_trailing_zeros():
    assert derive_refund_key("a", Decimal("10")) == derive_refund_key("a", Decimal("10.00"))
    assert derive_refund_key("a", Decimal("10")) != derive_refund_key("a", Decimal("10.01"))
    assert derive_refund_key("a", Decimal("10")) != derive_refund_key("b", Decimal("10"))
