"""Which earlier messages report damage or loss of the goods of a refund."""

import pytest

from graph.domain.order import Item, Order
from graph.loss_reports import find_loss_report
from graph.offers import refine_request
from graph.request import create_request

ORDER = Order(number="41000", status="delivered", items=(Item(name="Teapot"), Item(name="Mug"), Item(name="Чайник")))


@pytest.mark.parametrize(
    ("texts", "item_indexes", "expected_detail"),
    [
        (["the teapot came cracked", "hello"], set(), "damaged"),
        (["the teapot came cracked"], {0, 1}, "damaged"),
        (["the teapot came cracked"], {1}, None),
        (["the teapot was broken when it arrived"], {0}, "damaged"),
        (["it came cracked, can I return it if I have a photo?"], {0}, "damaged"),
        (["чайник вдруг треснул"], {2}, "damaged"),
        (["what if the teapot arrives broken?"], {0}, None),
        (["do you refund damaged goods?"], {0}, None),
        (["а если чайник разбит, вернёте деньги?"], {2}, None),
        (["is my order 41000 lost?"], set(), None),
        (["is my order 41000 lost"], set(), None),
        (["заказ 41000 потерялся?"], set(), None),
        (["can the teapot get cracked by boiling water?"], {0}, None),
        (["order 41000 is lost", "thanks, it came today"], set(), None),
        (["заказ 41000 потерялся", "всё, посылка пришла"], set(), None),
        (["order 41000 is lost", "I still haven't received an answer"], set(), "lost"),
        (["the mug is lost", "the teapot arrived"], {1}, "lost"),
        (["the mug is lost", "I received your email"], {1}, "lost"),
        (["the mug is lost", "order 41001 arrived"], {1}, "lost"),
        (["can I get a refund for the mug that arrived broken?"], {1}, "damaged"),
        (["чайник пришёл разбитый что делать?"], {2}, "damaged"),
        (["order 41001 came damaged"], set(), None),
        (["order 41000 is lost", "hello"], set(), "lost"),
        (["it came cracked", "hello"], set(), None),
        (["the mug is missing", "found it, but the mug is cracked"], {1}, "damaged"),
    ],
)
def test_find_loss_report(texts, item_indexes, expected_detail):
    report = find_loss_report(texts, ORDER, item_indexes, discussed_text_count=1)
    assert (report and report.detail) == expected_detail


def test_refund_of_several_items_inherits_damage_of_one():
    turn_input = {"messages": ["refund the teapot and the mug"], "language": "en", "recent_order_numbers": []}
    request = refine_request(create_request(turn_input, "refund"), ORDER, ["the teapot came cracked, what now?"])
    assert (request["detail"], request["messages"]) == ("damaged", turn_input["messages"])
