from datetime import UTC, date, datetime

import pytest

from graph.domain.order import Order
from graph.verification.order_evidence import OrderEvidence
from graph.verification.verifier import check_draft

FIELDS = {"created_at": datetime(2027, 3, 1, tzinfo=UTC), "total": 149, "currency": "USD"}
UNPAID = Order(number="1000", status="pending", payment_status="unpaid", **FIELDS)
SHIPPED = Order(number="1001", status="shipped", eta=date(2027, 3, 19), **FIELDS)
DELIVERED = Order(
    number="1002", status="delivered", delivered_at=datetime(2027, 3, 5, tzinfo=UTC), refunded=142, **FIELDS
)
CUSTOM = Order(number="1003", status="At the pickup point", **FIELDS)


def check_reply(reply, *orders):
    language = "en" if reply.isascii() else "ru"
    return check_draft(reply, list(map(OrderEvidence, orders)), language=language, today=date(2027, 3, 17))


@pytest.mark.parametrize(
    ("reply", "agreeing_order", "contradicting_order"),
    [
        ("It has been delivered.", DELIVERED, SHIPPED),
        ("It has been delivered.", CUSTOM, UNPAID),
        ("Заказ уже доставлен.", DELIVERED, SHIPPED),
        ("Your order has shipped.", SHIPPED, UNPAID),
        ("It is on its way.", SHIPPED, DELIVERED),
        ("Посылка в пути.", SHIPPED, UNPAID),
        ("It hasn't shipped yet.", UNPAID, SHIPPED),
        ("Заказ ещё не отправлен.", UNPAID, DELIVERED),
        ("It has not been delivered.", SHIPPED, DELIVERED),
        ("Заказ оплачен.", SHIPPED, UNPAID),
    ],
)
def test_check_draft_status_word_must_agree_with_record(reply, agreeing_order, contradicting_order):
    assert check_reply(reply, agreeing_order).violations == []
    assert [violation.kind for violation in check_reply(reply, contradicting_order).violations] == ["contradiction"]


@pytest.mark.parametrize(
    ("reply", "quote"),
    [
        ("Order 1001 has been delivered.", "has been delivered"),
        ("It is expected on Monday, March 1.", "expected on Monday, March 1"),
        ("It was delivered on March 1.", "was delivered on March 1"),
        ("It was shipped on March 1.", "shipped on March 1"),
        ("Заказ будет доставлен 5 марта.", "будет доставлен 5 марта"),
        ("We refunded $149 for order 1002.", "We refunded $149"),
    ],
)
def test_check_draft_value_of_another_order_or_field_is_a_contradiction(reply, quote):
    assert check_reply(reply, SHIPPED, DELIVERED).violations == [("contradiction", quote)]


@pytest.mark.parametrize(
    "reply",
    [
        "It was placed on March 1 and should be delivered on Friday, March 19.",
        "Once it has been delivered, you can return it.",
        "An order that hasn't shipped can be cancelled.",
        "For a lost parcel we open a claim, and we process the refund at once.",
        "I'm sorry that it was delivered damaged.",
        "Заказ должен быть доставлен 19 марта, он ещё не доставлен.",
    ],
)
def test_check_draft_unasserted_status_or_action_is_accepted(reply):
    assert check_reply(reply, SHIPPED).violations == []


@pytest.mark.parametrize(
    ("reply", "is_announcement"),
    [
        ("I'm transferring you to an operator.", True),
        ("I can't see that, so I'll pass it on to our team.", True),
        ("Your request has been forwarded to a manager.", True),
        ("A colleague will look into it, so let me know if you need more.", True),
        ("We have notified the support team.", True),
        ("Перевожу вас на оператора.", True),
        ("Я не знаю, поэтому передам ваш вопрос специалисту.", True),
        ("Вам скоро ответит менеджер.", True),
        ("I'm a bot, and a person will join if you ask.", False),
        ("I can connect you with an operator.", False),
        ("If it is late, I'll pass it to our team.", False),
        ("It was handed to the carrier.", False),
        ("Я бот, но по вашей просьбе подключится оператор.", False),
        ("Позову оператора, если хотите.", False),
    ],
)
def test_check_draft_reports_only_unconditional_handoff_announcement(reply, is_announcement):
    result = check_reply(reply, SHIPPED)
    assert bool(result.handoff_quotes) == is_announcement
    assert result.violations == []
