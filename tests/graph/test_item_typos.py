"""A misspelled item name selects its order and its line. A different word does not."""

import pytest

from graph.domain.order import Item
from graph.item_typos import correct_item_typos
from graph.offline.reasoner import OfflineReasoner
from tests.graph.harness import create_order, create_triage, get_prompt_kind


@pytest.mark.parametrize(
    ("word", "title"),
    [
        ("hedphones", "headphones"),
        ("headphnoes", "headphones"),
        ("headphomes", "headphones"),
        ("ketle", "kettle"),
        ("Teapott", "teapot"),
        ("наушнки", "наушники"),
        ("наушнков", "наушники"),
        ("наушнеки", "наушники"),
        ("кросовки", "кроссовки"),
        ("чайнек", "чайник"),
    ],
)
def test_typo_is_corrected(word, title):
    assert correct_item_typos(f"1 {word}!", ["Lamp", title.title()]) == f"1 {title}!"


@pytest.mark.parametrize(
    ("word", "titles"),
    [
        ("rug", ["Mug"]),
        ("чайка", ["Чайник"]),
        ("крышка", ["Кружка"]),
        ("мишка", ["Мышка"]),
        ("столб", ["Стол"]),
        ("skirt", ["Shirt"]),
        ("speakers", ["Sneakers"]),
        ("coaster", ["Toaster"]),
        ("batter", ["Butter"]),
        ("plant", ["Plan"]),
        ("power", ["Powder"]),
        ("кошка", ["Крошка"]),
        ("charge", ["Charger"]),  # a known word
        ("pilates", ["Plates", "Pilates mat"]),  # another of the customer's items
        ("plater", ["Platter", "Planter"]),  # two corrections
    ],
)
def test_other_word_is_not_corrected(word, titles):
    assert correct_item_typos(word, titles) == word


@pytest.mark.parametrize("has_model", [False, True])
@pytest.mark.parametrize(
    ("text", "title", "is_match"),
    [
        ("refund the hedphones", "Aurora headphones", True),
        ("верните за наушнки", "Наушники Aurora", True),
        ("refund the rug", "Mug", False),
        ("верните деньги за чайку", "Чайник", False),
    ],
)
async def test_typo_selects_order_and_line_for_customer_to_check(harness, text, title, is_match, has_model):
    order = create_order("41000", status="delivered").model_copy(
        update={"items": (Item(name="Case"), Item(name=title))}
    )
    harness.shop.orders = [order, create_order("41001", status="delivered", item="Lamp")]
    if has_model:
        result = await harness.run_turn(text, create_triage("refund", items=text.split()[-1:]))
    else:
        result = await harness.run_turn(text, reasoner=OfflineReasoner())
    assert get_prompt_kind(result) == ("confirmation" if is_match else "choice")
    if offer := result.prompt.offer:
        assert (offer.order, [line.title for line in offer.lines], offer.are_lines_unclear) == (order, [title], True)
        assert result.prompt.request["messages"] == [text]
