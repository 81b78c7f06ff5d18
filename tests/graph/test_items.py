"""Which items of an order a request covers."""

import pytest

from graph.domain.order import Item
from graph.offline.reasoner import OfflineReasoner
from graph.order_reference import OrderReference
from graph.resolution import resolve_request
from graph.text.item_names import is_other_item, match_item_name
from tests.graph.harness import create_order, create_triage

KETTLE, MUG = "Электрочайник Ember", "Керамическая кружка"
WHOLE_ORDER = [(KETTLE, 1), (MUG, 2)]


def resolve_lines(text, items=((KETTLE, 1), (MUG, 2)), *, has_model=False, item_names=(), detail="none"):
    """Return the (title, quantity) of each line that `text` names, and whether the customer is asked to pick."""
    order = create_order("41000").model_copy(
        update={"items": tuple(Item(name=name, quantity=quantity) for name, quantity in items)}
    )
    reference = OrderReference(
        ["41000"], item_names=item_names, text=text, should_scan_text=not has_model, detail=detail
    )
    resolution = resolve_request("refund", reference, {"41000": [order]})
    return [(line.title, line.quantity) for line in resolution.lines], resolution.are_lines_unclear


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("чайника", KETTLE),
        ("электрочайник", "Чайник Ember"),
        ("кружек", "Термокружка"),
        ("кружечку", MUG),
        ("кроссы", "Кроссовки Trail"),
        ("ноут", "Ноутбук"),
        ("носок", "Носки шерстяные"),
        ("ремня", "Ремень"),
        ("кошелька", "Кошелёк"),
        ("маек", "Майка"),
        ("дивана", "Диван"),
        ("coat", "Raincoat"),
        ("scarves", "Wool scarf"),
        ("knives", "Chef's knife"),
    ],
)
def test_item_name_matches_compound_or_inflected_title(name, title):
    assert match_item_name(name, ["Лампа", title]) == [1]


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("pet", "Carpet"),
        ("lamp", "Clamp"),
        ("charged", "Charger"),
        ("table", "Portable speaker"),
        ("uncomfortable", "Table"),
        ("less", "Wireless mouse"),
    ],
)
def test_item_name_does_not_match_similar_word(name, title):
    assert match_item_name(name, [title]) == []


@pytest.mark.parametrize(
    ("text", "expected_lines"),
    [
        ("верните деньги только за чайник", [(KETTLE, 1)]),
        ("и чайник тоже верну", [(KETTLE, 1)]),
        ("хочу вернуть всё кроме чайника", [(MUG, 2)]),
        ("хочу вернуть кружку одну из заказа 41000", [(MUG, 1)]),
        ("хочу вернуть одну из кружек", [(MUG, 1)]),
    ],
)
@pytest.mark.parametrize("has_model", [False, True])
def test_limited_request_covers_only_named_items(text, expected_lines, has_model):
    item_names = ["кружек"] if has_model and "одну" in text else []
    assert resolve_lines(text, has_model=has_model, item_names=item_names)[0] == expected_lines


@pytest.mark.parametrize(
    "text",
    [
        "верните деньги только за сковородку",
        "верните деньги за сковородку",
        "хочу вернуть всё кроме сковородки",
        "хочу вернуть сковородку",
        "и сковородку тоже верну",
        "оформите возврат, сковородку оставлю",
        "refund just the pan",
        "I want to return the pan",
        "refund everything but the pan",
        "refund please, I'll keep the pan",
    ],
)
def test_unmatched_item_makes_customer_pick(text):
    assert resolve_lines(text) == ([], True)


@pytest.mark.parametrize(
    "text",
    [
        "верните деньги за заказ",
        "хочу вернуть всё",
        "только что получил, верните деньги",
        "только оформил, отмените пожалуйста",
        "отмените срочно",
        "отмените прямо сейчас",
        "отмените мой последний заказ",
        "отмените, ошибся",
        "можно вернуть деньги на карту",
        "I just want my money back",
        "cancel the whole thing",
        "refund my order, it is too late",
    ],
)
def test_request_without_item_covers_whole_order(text):
    assert resolve_lines(text) == (WHOLE_ORDER, False)


def test_name_of_several_items_makes_customer_pick():
    items = [(KETTLE, 1), ("Заварочный чайник", 1)]
    assert resolve_lines("верните деньги за чайник", items) == (items, True)
    assert resolve_lines("верните деньги за электрочайник", items) == (items[:1], False)
    assert resolve_lines("верните деньги за заварочный чайник", items) == (items[1:], False)


@pytest.mark.parametrize(("name", "title"), [("носки", "Переноска"), ("ring", "Steering wheel"), ("coat", "Raincoat")])
@pytest.mark.parametrize("has_model", [False, True])
def test_compound_match_is_only_preselected(name, title, has_model):
    item_names = [name] if has_model else []
    resolved = resolve_lines(f"refund {name}", [(title, 1), (MUG, 1)], has_model=has_model, item_names=item_names)
    assert resolved == ([(title, 1)], True)


@pytest.mark.parametrize(
    ("text", "expected_titles", "is_unclear"),
    [
        ("не работает лампа, верните деньги", ["Лампа"], False),
        ("Not happy with the mug, refund please", ["Mug"], False),
        ("the mug doesn't keep heat, refund it", ["Mug"], False),
        ("хочу оставить заявку на возврат лампы", ["Лампа"], False),
        ("keep the teapot and return the mug", ["Mug"], False),
        ("лампу оставлю и верну плед", ["Плед"], False),
        ("верните за плед, а не за лампу", ["Плед"], False),
        ("верните плед, не лампу", ["Плед"], False),
        ("refund the mug and not the teapot", ["Mug"], False),
        ("верните всё, кроме лампы", ["Teapot", "Mug", "Плед"], False),
        ("everything except the mug", ["Teapot", "Лампа", "Плед"], False),
        ("I'll keep the mug, refund the rest", ["Teapot", "Лампа", "Плед"], False),
        ("Refund please, I'm keeping the mug", ["Teapot", "Лампа", "Плед"], True),
        ("the mug is fine but I want to return it", ["Teapot", "Лампа", "Плед"], True),
        ("everything is fine except the mug, refund it", [], True),
        ("I don't want to return anything except the mug", [], True),
        ("всё отлично, кроме лампы. верните за неё деньги", [], True),
    ],
)
def test_unnamed_items_are_certain_only_if_requested(text, expected_titles, is_unclear):
    items = [(title, 1) for title in ("Teapot", "Mug", "Лампа", "Плед")]
    assert resolve_lines(text, items) == ([(title, 1) for title in expected_titles], is_unclear)


@pytest.mark.parametrize(
    ("name", "title", "is_unclear"),
    [
        ("phone charger", "Phone case", True),
        ("зарядку для телефона", "Чехол для телефона", True),
        ("настольную игру", "Настольная лампа", True),
        ("leather case", "Phone case", False),
        ("case for my phone", "Phone case", False),
        ("сломанную лампу", "Настольная лампа", False),
        ("teapot lid", "Teapot", False),
    ],
)
@pytest.mark.parametrize("has_model", [False, True])
def test_match_without_head_noun_is_only_preselected(name, title, is_unclear, has_model):
    text = f"return the {name}" if name.isascii() else f"хочу вернуть {name}"
    resolved = resolve_lines(text, [(title, 1), (MUG, 1)], has_model=has_model, item_names=[name] if has_model else [])
    assert resolved == ([(title, 1)], is_unclear)


@pytest.mark.parametrize(
    "text",
    [
        "hey, the trainers dont fit, id like to send them back",
        "sneakers too small, refund please",
        "the runners hurt so I want to return them",
        "I bought a cup and want my money back",
        "кеды не подошли, хочу вернуть",
        "не подошли кеды, оформите возврат",
        "купила у вас кеды, хочу сдать",
    ],
)
def test_unmatched_item_in_return_reason_requires_selection(text):
    assert resolve_lines(text) == ([], True)


@pytest.mark.parametrize(
    "text",
    [
        "my order is not what I expected, I want to return it",
        "I changed my mind and want to return it",
        "the courier didnt come, refund",
        "its too late, refund",
        "the trainers dont fit, return the whole order",
        "ничего не подошло, верните деньги",
        "заказ больше не нужен, верните деньги",
        "заказал по ошибке, верните деньги",
    ],
)
def test_return_reason_without_item_limit_covers_whole_order(text):
    assert resolve_lines(text) == (WHOLE_ORDER, False)


@pytest.mark.parametrize(
    ("name", "title"),
    [("одна кружка", MUG), ("одну из кружек", MUG), ("эти кружки", MUG), ("two of the mugs", "Stoneware mug")],
)
def test_determiner_is_not_head_noun_of_item_name(name, title):
    assert not is_other_item(name, title)


def test_indefinite_article_selects_one_unit():
    assert resolve_lines("got my order but a mug is smashed", [("Teapot", 1), ("Mug", 2)]) == ([("Mug", 1)], True)


@pytest.mark.parametrize(
    ("text", "item_name", "expected_quantity"),
    [
        ("муж одну забрал на работу, так что одну", "кружки", 1),
        ("в коробку положила 1", "1 кружку", 1),
        ("верните деньги за кружки", "одну кружку", 2),
    ],
)
def test_quantity_apart_from_item_name_counts_only_if_customer_wrote_it(text, item_name, expected_quantity):
    assert resolve_lines(text, has_model=True, item_names=[item_name]) == ([(MUG, expected_quantity)], True)


@pytest.mark.parametrize(
    ("text", "title", "expected_quantity"),
    [
        ("пришла разбитая кружка, вторая целая", MUG, 1),
        ("разбили кружку", MUG, 1),
        ("верните деньги за кружку", MUG, 1),
        ("refund the mug", "Blue mug", 1),
        ("the mug is cracked", "Blue mug", 1),
        ("кружки разбиты", MUG, 2),
        ("кружка разбита, и вторая тоже", MUG, 2),
        ("the blue mugs are cracked", "Blue mug", 2),
        ("every mug is cracked", "Blue mug", 2),
        ("the socks are torn", "Socks", 2),
    ],
)
@pytest.mark.parametrize("detail", ["damaged", "none"])
def test_item_in_singular_selects_one_unit(text, title, expected_quantity, detail):
    assert resolve_lines(text, [(KETTLE, 1), (title, 2)], detail=detail) == ([(title, expected_quantity)], True)


@pytest.mark.parametrize("item_names", [(), ["кружка"]])
@pytest.mark.parametrize(
    ("text", "is_whole_order"),
    [
        ("одна кружка пришла со сколом, верните за все", True),
        ("кружка разбита, остальное тоже не нужно", True),
        ("one кружка arrived cracked and i dont want the rest either", True),
        ("the кружка is cracked, refund the whole order please", True),
        ("верните за все кружки", False),
        ("верните за кружку, остальное не нужно возвращать", False),
        ("refund the кружка, I don't want to return the rest", False),
        ("refund the кружка, everything else is fine", False),
        ("refund the кружка, but don't refund the whole order", False),
        ("refund the кружка and send the rest", False),
        ("refund the кружка instead of the whole order", False),
        ("refund the кружка. Do I need to return everything?", False),
        ("you refunded one кружка, please refund the rest", False),
        ("верните деньги за кружку и спасибо за все", False),
        ("верните за кружку, иначе верните за весь заказ", False),
        ("кружка разбита, верните за все\nпобыстрее пожалуйста", True),
    ],
)
def test_request_for_everything_outranks_item_in_its_reason(text, is_whole_order, item_names):
    lines, _ = resolve_lines(text, has_model=bool(item_names), item_names=item_names)
    assert (lines == WHOLE_ORDER) == is_whole_order


def test_misspelled_courtesy_is_not_item():
    assert resolve_lines("отмените пожалуста заказ") == (WHOLE_ORDER, False)


@pytest.mark.parametrize("has_model", [True, False])
@pytest.mark.parametrize("answer", ["no, just the mug", "one mug is enough", "refund the mug", "just one"])
async def test_answer_narrows_request_for_everything(harness, answer, has_model):
    items = (Item(name="Teapot"), Item(name="Mug", quantity=2))
    harness.shop.orders = [create_order("41000", status="delivered").model_copy(update={"items": items})]
    await harness.run_turn("a mug is cracked, refund everything", create_triage("refund", items=["mug"]))
    if has_model:
        result = await harness.run_turn(answer, create_triage("refund", items=["mug"]))
    else:
        result = await harness.run_turn(answer, reasoner=OfflineReasoner())
    assert [(line.title, line.quantity) for line in result.prompt.offer.lines] == [("Mug", 1)]
