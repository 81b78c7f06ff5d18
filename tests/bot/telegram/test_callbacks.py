import pytest

from bot.handlers.registry import CALLBACKS
from bot.telegram.callbacks import CALLBACK_CLASSES, CONFIRM_OWNERSHIP, CardCallback, unpack_callback


def test_every_callback_action_has_route():
    assert CALLBACK_CLASSES.keys() == CALLBACKS.keys()


@pytest.mark.parametrize("action", CALLBACK_CLASSES)
def test_callback_data_of_every_family_keeps_stored_format(action):
    assert unpack_callback(f"d:{action}:7:8:9").pack() == f"d:{action}:7:8:9"


def test_released_ownership_button_is_unpacked_as_confirm_ownership():
    assert unpack_callback("d:vouch:7:8:9").action == CONFIRM_OWNERSHIP


def test_card_callback_is_unpacked_into_named_fields():
    assert unpack_callback("d:approve:7:8:9") == CardCallback(action="approve", partition_id=7, card_id=8, revision=9)


@pytest.mark.parametrize("data", ["", "d:approve", "d:other:1:2:3", "d:approve:1:-2:3", f"d:approve:1:{2**63}:3"])
def test_malformed_callback_data_is_rejected(data):
    assert unpack_callback(data) is None
