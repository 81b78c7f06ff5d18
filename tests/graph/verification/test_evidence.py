from datetime import UTC, date, datetime

from graph.domain.order import Buyer, Item, Order, Refund
from graph.verification.order_evidence import OrderEvidence
from graph.verification.verifier import find_violations

ORDER = Order(
    number="41000",
    status="delivered",
    total="100.00",
    currency="USD",
    refunds=(Refund(amount=40, created_at=datetime(2027, 1, 4, tzinfo=UTC), idempotency_key="key", is_recorded=False),),
    items=(Item(id="8", name="Boots", options={"Size": "43"}, refunded_quantity=0),),
    customer=Buyer(name="Sample Buyer", phone="+79160041000", email="buyer@example.com", telegram_id=1001),
    eta=date(2027, 1, 8),
)


def test_order_prompt_json_omits_contacts_internal_and_unknown_fields():
    assert OrderEvidence(ORDER).build_prompt_json(3) == {
        "id": 3,
        "number": "41000",
        "status": "delivered",
        "total": "100.00",
        "refunds": [{"amount": "40", "created_at": "Monday 2027-01-04 00:00"}],
        "currency": "USD",
        "items": [{"name": "Boots", "options": {"Size": "43"}, "quantity": 1, "refunded_quantity": 0}],
        "eta": "Friday 2027-01-08",
    }


def test_order_supports_its_refunds_and_item_options():
    reply = "We refunded $40 on 4 January for the boots in size 43."
    assert find_violations(reply, [OrderEvidence(ORDER)], language="en") == []
