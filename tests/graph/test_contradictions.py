"""Which requests about one order exclude each other, and which of them retract the earlier one."""

import pytest

from graph.contradictions import ActionRequest, are_contradictory, is_retracted_by
from graph.domain.order import Item, Order
from graph.domain.order_lines import list_remaining_lines

ORDER = Order(number="41000", status="processing", items=(Item(name="Teapot"), Item(name="Кружка")))


def build_request(name, text, order=ORDER):
    """Return a request of the kind `name`. "partial_refund" covers the first line, and "refund" all of them."""
    lines = list_remaining_lines(order)[: {"refund": 2, "partial_refund": 1}.get(name, 0)]
    return ActionRequest(name.removeprefix("partial_"), order, lines, [text])


@pytest.mark.parametrize(
    ("earlier_name", "name", "text", "is_contradictory", "is_retracted"),
    [
        ("cancel", "change", "cancel only the teapot and return the money for it", True, True),
        ("cancel", "change", "ой, отмените только кружку", True, True),
        ("cancel", "partial_refund", "refund only the teapot", True, True),
        ("cancel", "address", "send it to 5 Oak St if possible", True, True),
        ("refund", "change", "sorry, just remove the teapot", True, True),
        ("change", "cancel", "actually cancel the whole order", True, True),
        ("address", "cancel", "нет, лучше отмените заказ", True, True),
        ("address", "cancel", "cancel the order", True, False),
        ("cancel", "address", "if you can't cancel, send it to 5 Oak St", True, False),
        ("cancel", "address", "если уже поздно, доставьте на Ленина 5", True, False),
        ("cancel", "change", "change the card for the refund", True, False),
        ("cancel", "change", "sorry, change my email", True, False),
        ("cancel", "change", "please cancel the teapot quickly", True, False),
        ("cancel", "partial_refund", "и верните деньги за кружку", True, False),
        ("cancel", "address", "also, my address is now 5 Oak St", True, False),
        ("cancel", "change", "earlier message", True, False),
        ("cancel", "refund", "и верните деньги", False, False),
        ("address", "change", "sorry, remove the teapot", False, False),
    ],
)
def test_contradiction_and_retraction(earlier_name, name, text, is_contradictory, is_retracted):
    requests = build_request(earlier_name, "earlier message"), build_request(name, text)
    assert (are_contradictory(*requests), is_retracted_by(*requests)) == (is_contradictory, is_retracted)


@pytest.mark.parametrize(("earlier_name", "name"), [("cancel", "refund"), ("refund", "address")])
def test_refund_of_dispatched_order_contradicts_nothing(earlier_name, name):
    order = ORDER.model_copy(update={"status": "shipped"})
    assert not are_contradictory(build_request(earlier_name, "first", order), build_request(name, "second", order))
