"""Dialogues without a model, in which a message is classified alone and then interpreted in the ticket's context."""

import pytest

from graph.domain.access import Identity
from graph.domain.order import Item
from graph.domain.passage import Passage
from graph.llm.schemas import TriageInput
from graph.offline.reasoner import OfflineReasoner
from graph.offline.triage import classify_request
from tests.graph.harness import CONFIRMED_OFFER, CUSTOMER_ID, RETURNS, create_order, get_order_numbers


@pytest.fixture
def send_text(harness):
    items = (Item(name="Teapot"), Item(name="Mug"))
    harness.shop.orders = [create_order("41000", status="delivered").model_copy(update={"items": items})]
    return lambda text, **input_fields: harness.run_turn(text, reasoner=OfflineReasoner(), **input_fields)


def list_titles(result):
    return [line.title for line in result.prompt.offer.lines]


@pytest.mark.parametrize("text", ["лампу", "ту что с лампой"])
async def test_item_name_answers_choice_of_order(harness, send_text, text):
    harness.shop.orders = [create_order("41000", item="Настольная лампа"), create_order("41001")]
    await send_text("отмените заказ")
    offer = (await send_text(text)).prompt.offer
    assert (offer.kind, offer.order.number) == ("cancel", "41000")


@pytest.mark.parametrize("text", ["blue then", "тогда синие", "size L please"])
async def test_variant_name_amends_exchange(send_text, text):
    await send_text("can i swap the mug for a green one")
    result = await send_text(text)
    assert (result.prompt.offer.kind, list_titles(result)) == ("exchange", ["Mug"])
    assert result.prompt.request["messages"][-1] == text


@pytest.mark.parametrize("text", ["ой не тот номер", "wrong number sorry"])
async def test_disowned_order_number_is_dropped_from_request(harness, send_text, text):
    harness.shop.orders.append(create_order("41001", owner=None))
    await send_text("где заказ 41001")
    harness.identity = Identity(CUSTOMER_ID, "+79160041000")
    await send_text(None)
    result = await send_text(text)
    assert (result.stage, result.intent, get_order_numbers(result)) == ("reply", "order_status", ["41000"])


@pytest.mark.parametrize("text", ["the teapot one", "nice. and the teapot one"])
async def test_item_reference_after_status_selects_order(harness, send_text, text):
    harness.shop.orders.append(create_order("41001"))
    await send_text("41001")
    result = await send_text(text)
    assert (result.reply_kind, get_order_numbers(result)) == ("status", ["41000"])


@pytest.mark.parametrize(
    ("text", "expected_intents"),
    [
        ("change address to 5 Oak St, Dallas TX 75001 and cancel the lamp", ["change_order", "cancel"]),
        ("поменяйте адрес на Казань, Ленина 5, отмените лампу", ["change_order", "cancel"]),
        ("return the mug and exchange the teapot", ["refund", "change_order"]),
        ("i want a refund for the teapot and how much is the brass lamp", ["refund", "question"]),
        ("отмените заказ, а ещё есть ли самовывоз?", ["cancel", "question"]),
        ("cancel my order and refund my money", None),
        ("I want to return the mug and the teapot. How do I do that?", None),
    ],
)
def test_message_is_split_only_into_separate_requests(text, expected_intents):
    result = classify_request(TriageInput.from_text(text))
    intents = [request.intent for request in (result, *result.other_requests)]
    assert intents == (expected_intents or intents[:1])


@pytest.mark.parametrize("ending", ["and cancel the lamp", "and call me first"])
def test_new_address_excludes_following_clause(ending):
    result = classify_request(TriageInput.from_text(f"change address to 5 Oak St, Dallas TX 75001 {ending}"))
    assert result.new_address == "5 Oak St, Dallas TX 75001"


async def test_each_of_two_actions_covers_its_own_item(send_text):
    result = await send_text("return the mug and exchange the teapot")
    assert (result.prompt.offer.kind, list_titles(result)) == ("refund", ["Mug"])
    result = await send_text(None, action_updates=["confirmed"])
    assert (result.prompt.offer.kind, list_titles(result)) == ("exchange", ["Teapot"])


async def test_unanswered_question_beside_action_is_escalated(send_text):
    result = await send_text("refund the teapot and how much is the brass lamp")
    assert (result.stage, result.messages) == ("escalate", ["how much is the brass lamp"])
    assert list_titles(result) == ["Teapot"]


@pytest.mark.parametrize(
    ("text", "expected_kind"),
    [
        ("хочу поменять кружки на синие", "exchange"),
        ("I want to change the name on the invoice", "change"),
        ("cancel my order", "refund"),
    ],
)
async def test_delivered_goods_are_exchanged_or_returned(send_text, text, expected_kind):
    assert (await send_text(text)).prompt.offer.kind == expected_kind


@pytest.mark.parametrize(
    ("text", "expected_detail", "expected_titles"),
    [
        ("i want my money back", "damaged", ["Teapot"]),
        ("refund the teapot", "damaged", ["Teapot"]),
        ("I want to return the mug", "none", ["Mug"]),
    ],
)
async def test_refund_inherits_damage_reported_of_same_item(send_text, text, expected_detail, expected_titles):
    await send_text("teapot came smashed!!! wtf")
    result = await send_text(text)
    assert (result.prompt.request["detail"], list_titles(result)) == (expected_detail, expected_titles)


async def test_offer_quotes_document_before_approved_answer(harness, send_text):
    answer = Passage("faq.csv", "How do I return an item?", "Return it within 14 days. Write here.", is_approved=True)
    harness.knowledge.search_passages = lambda query, limit: [answer, RETURNS]
    assert (await send_text("refund the teapot")).prompt.offer.policy == RETURNS


@pytest.mark.parametrize(
    ("text", "has_status"),
    [("вот такой пришел", False), ("oh and one mug as well", False), ("it says delivered but I never got it", True)],
)
async def test_problem_with_delivered_order_gets_status_only_if_about_delivery(send_text, text, has_status):
    result = await send_text(text)
    assert (result.intent, bool(result.status_answers)) == ("order_problem", has_status)


async def test_photo_caption_does_not_repeat_offer(send_text):
    await send_text("the mug is missing from the box")
    result = await send_text("вот", has_attachment=True)
    assert (result.reason, result.prompt, result.has_pending_requests) == ("attachment", None, True)


async def test_stock_question_cites_no_policy(harness, send_text):
    harness.knowledge.search_passages = lambda query, limit: [RETURNS]
    result = await send_text("when will it be back in stock?")
    assert (result.reason, result.cited_passages) == ("no_model", [])


@pytest.mark.parametrize("text", ["41001", "the first one"])
async def test_typed_choice_of_order_keeps_named_item(harness, send_text, text):
    harness.shop.orders.append(harness.shop.orders[0].model_copy(update={"number": "41001"}))
    assert (await send_text("I want to return the mug")).prompt.kind == "choice"
    assert list_titles(await send_text(text)) == ["Mug"]


async def test_cancellation_offered_as_refund_is_cancellation_for_corrected_order(harness, send_text):
    harness.shop.orders.append(create_order("41001", status="processing"))
    assert (await send_text("cancel order 41000")).prompt.offer.kind == "refund"
    offer = (await send_text("no, 41001")).prompt.offer
    assert (offer.kind, offer.order.number) == ("cancel", "41001")


@pytest.mark.parametrize(
    ("text", "expected_titles", "is_unclear"),
    [
        ("then just give me a refund", ["Teapot"], True),
        ("тогда просто верните деньги за него", ["Teapot"], True),
        ("then refund the mug", ["Mug"], False),
        ("then refund the whole order", ["Teapot", "Mug"], False),
    ],
)
async def test_replacing_request_inherits_offered_items(send_text, text, expected_titles, is_unclear):
    await send_text("can i swap the teapot for a white one")
    result = await send_text(text)
    offer = result.prompt.offer
    assert (offer.kind, list_titles(result), offer.are_lines_unclear) == ("refund", expected_titles, is_unclear)


@pytest.mark.parametrize("text", ["да", "спасибо, жду денег", "ну и когда деньги?", "да, верните деньги"])
async def test_unconfirmed_offer_is_repeated_once_and_then_escalated(send_text, text):
    assert not (await send_text("refund the teapot")).prompt.is_reminder
    result = await send_text(text)
    assert (result.prompt.is_reminder, list_titles(result), result.status_answers) == (True, ["Teapot"], [])
    result = await send_text(text)
    assert (result.reason, result.prompt, result.status_answers) == ("unconfirmed", None, [])
    assert (get_order_numbers(result), result.has_pending_requests) == (["41000"], True)
    assert not (await send_text(None, action_updates=["confirmed"])).has_pending_requests


async def test_courtesy_does_not_amend_exchange(send_text):
    await send_text("can i swap the mug for a green one")
    assert (await send_text("great, thanks a lot")).prompt.is_reminder


async def test_amended_offer_is_not_escalated(send_text):
    for text in ("refund the teapot", "yes", "no, the mug", "yes", "no, the teapot"):
        assert (await send_text(text)).stage == "ask_client", text


async def test_refund_of_other_order_is_reported_beside_reminder(harness, send_text):
    harness.shop.orders.append(create_order("41001", status="refunded"))
    await send_text("refund the teapot")
    result = await send_text("where is my refund?")
    assert (result.prompt.is_reminder, result.status_answers[0].orders[0].number) == (True, "41001")


@pytest.mark.parametrize(
    ("caption", "expected_reason"),
    [("вот такой пришел", "no_model"), ("вот что пришло!!! кружка вдребезги", "problem")],
)
async def test_request_made_with_photo_is_resumed_once_order_is_proven(harness, send_text, caption, expected_reason):
    harness.shop.orders = [create_order("41000", owner=None, status="delivered")]
    await send_text(caption, has_attachment=True)
    await send_text("заказ 41000")
    harness.identity = Identity(CUSTOMER_ID, "+79160041000")
    result = await send_text(None)
    assert (result.reason, get_order_numbers(result)) == (expected_reason, ["41000"])


@pytest.mark.parametrize(
    ("text", "expected_kind"),
    [
        ("I want to return the mug and get a larger size", "exchange"),
        ("i want to send the mug back and get it in blue", "exchange"),
        ("хочу вернуть mug и взять на размер больше", "exchange"),
        ("I want to return the mug, can I send it in tomorrow", "refund"),
        ("хочу вернуть mug, взамен ничего не нужно", "refund"),
        ("I want to return the mug, I don't need a different size", "refund"),
        ("return the mug for a refund, I will get another one elsewhere", "refund"),
    ],
)
async def test_return_for_other_variant_is_exchange(send_text, text, expected_kind):
    result = await send_text(text)
    assert (result.prompt.offer.kind, list_titles(result)) == (expected_kind, ["Mug"])


@pytest.mark.parametrize("first_text", ["I want a refund", "return the teapot and the mug"])
@pytest.mark.parametrize("text", ["just the mug", "без teapot"])
async def test_item_limit_amends_offer(send_text, first_text, text):
    await send_text(first_text)
    assert list_titles(await send_text(text)) == ["Mug"]


async def test_bare_size_amends_exchange_and_is_no_order_number(send_text):
    await send_text("can i swap the mug")
    result = await send_text("43")
    assert (result.prompt.offer.order.number, result.prompt.request["messages"][-1]) == ("41000", "43")


@pytest.mark.parametrize(
    ("texts", "expected_kind"),
    [
        (["cancel my mug order"], "cancel"),
        (["отмените заказ с mug"], "cancel"),
        (["cancel my order", "the mug"], "cancel"),
        (["cancel order 41000", "the mug one"], "cancel"),
        (["cancel my order", "only the mug"], "change"),
        (["cancel the mug in my order"], "change"),
        (["cancel the order for the mug only"], "change"),
        (["cancel my order for the mug, I still want the rest"], "change"),
        (["отмените часть заказа с mug"], "change"),
        (["I need to cancel one item in my order", "mug"], "change"),
        (["cancel the teapot from my mug order"], "change"),
    ],
)
async def test_item_that_only_identifies_order_does_not_limit_cancellation(harness, send_text, texts, expected_kind):
    harness.shop.orders = [harness.shop.orders[0].model_copy(update={"status": "processing"}), create_order("41001")]
    for text in texts:
        result = await send_text(text)
    assert (result.prompt.offer.kind, result.prompt.offer.order.number) == (expected_kind, "41000")


async def test_amendment_of_confirmed_action_is_not_offered_as_exchange(send_text):
    result = await send_text("actually make it both mugs", confirmed_offers=[CONFIRMED_OFFER])
    assert (result.prompt, result.stage) == (None, "escalate")


async def test_status_question_about_other_item_is_answered_beside_offer(harness, send_text):
    harness.shop.orders.append(create_order("41001", item="Kettle"))
    result = await send_text("refund order 41000 and also where is my kettle")
    assert (result.prompt.offer.order.number, result.status_answers[0].orders[0].number) == ("41000", "41001")


@pytest.mark.parametrize(
    "text",
    [
        "а деньги когда вернутся?",
        "how long till i get the money?",
        "сколько ждать денег",
        "а деньги на карту вернутся?",
    ],
)
def test_question_about_time_of_refund_requests_none(text):
    assert classify_request(TriageInput.from_text(text)).intent == "refund_status"


@pytest.mark.parametrize(
    ("texts", "expected_quantity"),
    [
        (["return both mugs", "just one"], 1),
        (["return both mugs", "sorry only one of them"], 1),
        (["return one mug", "can i swap the mug instead"], 1),
        (["return one mug", "return all the mugs"], 3),
        (["return one mug", "actually make it both mugs"], 2),
        (["return the mugs", "one"], 1),
        (["хочу вернуть mug", "две"], 2),
        (["got 1 mug, paid for 3"], 2),
        (["got two mugs instead of three"], 1),
        (["пришла только одна mug, а платила за три"], 2),
        (["one mug is missing from the box"], 1),
    ],
)
async def test_offer_has_latest_requested_or_missing_quantity(harness, send_text, texts, expected_quantity):
    items = (Item(name="Teapot"), Item(name="Mug", quantity=3))
    harness.shop.orders = [harness.shop.orders[0].model_copy(update={"items": items})]
    for text in texts:
        result = await send_text(text)
    assert [(line.title, line.quantity) for line in result.prompt.offer.lines] == [("Mug", expected_quantity)]


@pytest.mark.parametrize(
    ("texts", "expected_kind", "expected_titles"),
    [
        (["my mug arrived with a hole in it", "id like my money back"], "refund", ["Mug"]),
        (["can i return the mug if it is used?", "i want a refund"], "refund", ["Mug"]),
        (["my mug arrived with a hole in it", "refund the whole order"], "refund", ["Teapot", "Mug"]),
        (["do you sell a bigger mug?", "i want a refund"], "refund", ["Teapot", "Mug"]),
        (["I don't want to return the mug", "i want a refund"], "refund", ["Teapot", "Mug"]),
        (["return the teapot", "and just one mug"], "refund", ["Teapot", "Mug"]),
        (["return the mug", "yeah id like a 43"], "exchange", ["Mug"]),
    ],
)
async def test_request_without_items_keeps_those_under_discussion(send_text, texts, expected_kind, expected_titles):
    for text in texts:
        result = await send_text(text)
    assert (result.prompt.offer.kind, list_titles(result)) == (expected_kind, expected_titles)


def test_address_in_own_sentence_is_extracted():
    result = classify_request(TriageInput.from_text("заказ 6009 можно на другой адрес? Казань, Баумана 5 кв 2"))
    assert (result.order_ids, result.new_address) == (["6009"], "Казань, Баумана 5 кв 2")


@pytest.mark.parametrize(
    ("lead_in", "address"),
    [
        ("its ", "55 Pine Ave, Dallas TX 75201"),
        ("sorry, the right one is ", "55 Pine Ave, Dallas"),
        ("давайте на ", "Казань, Баумана 5"),
        ("", "IT Park, 5 Oak St"),
        ("", "Новый Уренгой, Ленина 5"),
    ],
)
async def test_answer_gives_address_without_lead_in(harness, send_text, lead_in, address):
    harness.shop.orders = [create_order("41000", status="processing")]
    await send_text("wrong adress on 41000!!")
    assert (await send_text(lead_in + address)).prompt.request["new_address"] == address


async def test_item_name_in_answer_to_offer_requires_selection(send_text):
    await send_text("return the teapot")
    result = await send_text("the mug obviously")
    assert (list_titles(result), result.prompt.offer.are_lines_unclear) == (["Teapot", "Mug"], True)


async def test_short_number_in_answer_to_refund_offer_is_no_order_number(send_text):
    await send_text("return the mug")
    assert (await send_text("1")).prompt.offer.order.number == "41000"


async def test_statement_after_hand_off_does_not_repeat_status(send_text):
    await send_text("41000")
    result = await send_text("i checked w the neighbours already", is_handed_off=True)
    assert (result.stage, result.status_answers) == ("escalate", [])


@pytest.mark.parametrize(
    ("texts", "expected_address"),
    [
        (["can u deliver it to 12 Elm Rd, Waco TX 76701 thx"], "12 Elm Rd, Waco TX 76701"),
        (["адрес не тот указал", "Тверь, Советская 8 кв 41, спасибо"], "Тверь, Советская 8 кв 41"),
        (["отправьте на работу", "Москва Тверская 7 офис 312"], "Москва Тверская 7 офис 312"),
        (["I need to change my order", "400 Main Street, Austin TX 78701 thanks!"], "400 Main Street, Austin TX 78701"),
    ],
)
async def test_new_address_excludes_courtesy(harness, send_text, texts, expected_address):
    harness.shop.orders = [create_order("41000", status="processing")]
    for text in texts:
        result = await send_text(text)
    assert (result.prompt.offer.kind, result.prompt.request["new_address"]) == ("address", expected_address)


@pytest.mark.parametrize(
    ("text", "expected_detail"),
    [
        ("one of the mugs showed up in pieces", "damaged"),
        ("у кроссовок подошва отклеилась", "damaged"),
        ("в посылке не оказалось кружки", "none"),
        ("can the lamp go to my work instead", "address"),
        ("can the delivery be moved to friday", "none"),
    ],
)
def test_detail_without_keyword_follows_from_concepts(text, expected_detail):
    assert classify_request(TriageInput.from_text(text)).detail == expected_detail


@pytest.mark.parametrize("text", ["how long for the money", "а сколько ждать обмен", "how long does a refund take"])
async def test_question_about_duration_of_action_offers_none(send_text, text):
    assert (await send_text(text, confirmed_offers=[CONFIRMED_OFFER])).prompt is None


@pytest.mark.parametrize("text", ["both mugs", "both of the mugs", "обе кружки"])
async def test_count_of_items_does_not_select_all_orders(harness, send_text, text):
    harness.shop.orders.append(harness.shop.orders[0].model_copy(update={"number": "41001"}))
    await send_text("I want a refund")
    assert (await send_text(text)).prompt.kind == "choice"


async def test_statement_after_price_starts_no_request(send_text):
    result = await send_text("беру", recent_product_ids=["lamp"])
    assert (result.prompt, result.stage) == (None, "escalate")


@pytest.mark.parametrize("text", ["остальное пусть едет", "don't cancel the rest"])
async def test_keeping_other_items_does_not_withdraw_request(harness, send_text, text):
    harness.shop.orders = [harness.shop.orders[0].model_copy(update={"status": "processing"})]
    await send_text("cancel the teapot")
    result = await send_text(text)
    assert (result.has_dropped_request, result.has_pending_requests) == (False, True)
    assert result.prompt is None or result.prompt.offer.kind == "change"
