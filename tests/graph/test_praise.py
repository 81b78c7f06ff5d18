"""An item that the customer only praises is not the item of their request."""

import pytest

from graph.domain.order import Item
from graph.offline.reasoner import OfflineReasoner
from tests.graph.harness import create_order, create_triage

TITLES = ("Teapot", "Mug", "Кружка", "Лампа")


@pytest.fixture
def request_refund(harness):
    """Return a function that sends `texts` after a status question, and returns the offer that the last one gets."""
    items = tuple(Item(name=title) for title in TITLES)
    harness.shop.orders = [
        create_order("41000", status="delivered").model_copy(update={"items": items}),
        create_order("41001", status="delivered", item="Kettle"),
    ]

    async def send_texts(*texts, item_names=None):
        for text in ("41000", *texts[:-1]):
            await harness.run_turn(text, reasoner=OfflineReasoner())
        if item_names is None:
            return (await harness.run_turn(texts[-1], reasoner=OfflineReasoner())).prompt.offer
        return (await harness.run_turn(texts[-1], create_triage("refund", items=item_names))).prompt.offer

    return send_texts


@pytest.mark.parametrize(
    ("texts", "item_name"),
    [
        (["the mug is lovely, but I want my money back"], "mug"),
        (["mug is great i want my money back"], "mug"),
        (["the mug is a real beauty but I want a refund"], "mug"),
        (["mug is ace. want a refund tho"], "mug"),
        (["love the mug", "I want my money back"], "mug"),
        (["кружка классная, но хочу деньги назад"], "кружка"),
        (["к кружке претензий нет", "деньги верните"], "кружка"),
    ],
)
@pytest.mark.parametrize("has_model", [False, True])
async def test_refund_after_praise_requires_selection(request_refund, texts, item_name, has_model):
    offer = await request_refund(*texts, item_names=[item_name] if has_model else None)
    assert (offer.order.number, offer.lines, offer.are_lines_unclear) == ("41000", [], True)


@pytest.mark.parametrize(
    ("text", "item_names", "expected_titles"),
    [
        ("love the mug, teapot is ugly refund it", ["mug", "teapot"], ["Teapot"]),
        ("понравилась кружка, а лампу хочу вернуть", ["кружка", "лампу"], ["Лампа"]),
        ("кружка пришла, всё ок, а вот лампа не понравилась, хочу вернуть", ["кружка", "лампа"], ["Лампа"]),
        ("really pleased with the mug. teapot not so much, refund please", ["mug", "teapot"], ["Teapot"]),
        ("the mug is lovely but I want to return it", ["mug"], ["Mug"]),
        ("the mug is lovely but too small, refund please", ["mug"], ["Mug"]),
        ("the mug is not good, refund please", ["mug"], ["Mug"]),
        ("лампа красивая, но хочу вернуть", ["лампа"], ["Лампа"]),
        ("the mug is lovely, refund the rest", ["mug"], ["Teapot", "Кружка", "Лампа"]),
        ("the mug is lovely, but refund the whole order", ["mug"], list(TITLES)),
    ],
)
@pytest.mark.parametrize("has_model", [False, True])
async def test_refund_beside_praise_covers_requested_items(
    request_refund, text, item_names, expected_titles, has_model
):
    offer = await request_refund(text, item_names=item_names if has_model else None)
    assert [line.title for line in offer.lines] == expected_titles


@pytest.mark.parametrize("item_names", [None, ["kettle"]])
async def test_praised_item_does_not_select_order(request_refund, item_names):
    offer = await request_refund("the kettle is great, but I want my money back", item_names=item_names)
    assert offer.order.number == "41000"


@pytest.mark.parametrize(
    ("text", "expected_title"),
    [
        ("no complaints about the teapot, but one mug is chipped", "Mug"),
        ("the teapot is lovely but one of the mugs is chipped", "Mug"),
        ("лампа супер, но одна кружка разбита", "Кружка"),
        ("the mugs are lovely but one is chipped", "Mug"),
        ("кружки супер, но одна пришла разбитая", "Кружка"),
    ],
)
async def test_numeral_refers_to_praised_item_only_without_own_noun(request_refund, text, expected_title):
    assert [line.title for line in (await request_refund(text)).lines] == [expected_title]
