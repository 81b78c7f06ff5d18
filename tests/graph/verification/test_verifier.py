import tomllib
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

from graph.domain.order import Item, Order
from graph.domain.passage import LEARNED_SOURCE, Passage
from graph.verification.evidence import PassageEvidence
from graph.verification.order_evidence import OrderEvidence
from graph.verification.verifier import MAX_REPLY_LENGTH, find_violations
from tests.benchmarks.verifier import CASE_COUNT, evaluate_verifier

DRAFTS = tomllib.loads(Path(__file__).with_name("drafts.toml").read_text(encoding="utf-8"))
ORDER = Order(
    number="41000",
    status="shipped",
    created_at=datetime(2027, 1, 2, 9, 15, tzinfo=UTC),
    total=6480,
    currency="RUB",
    items=(Item(name="Aurora X2 headphones", price=4990), Item(name="USB-C cable", quantity=2, price=745)),
    address="Linden Lane 7, apt 12",
    carrier="CDEK",
    tracking_number="RA123456785RU",
    tracking_url="https://cdek.example/track?id=RA123456785RU",
    eta=date(2027, 1, 8),
)


def verify_draft(draft, language="en"):
    policy = Passage("policy.md", "Policy", DRAFTS["policy"])
    return find_violations(
        draft, [OrderEvidence(ORDER), PassageEvidence(policy)], language=language, today=date(2027, 1, 5)
    )


def list_drafts(label):
    return [(draft, language) for language, drafts in DRAFTS[label].items() for draft in drafts]


def test_find_violations_faithful_drafts_are_accepted():
    violations_by_draft = {
        draft: violations
        for draft, language in list_drafts("faithful")
        if (violations := verify_draft(draft, language))
    }
    assert violations_by_draft == {}


def test_find_violations_faulty_drafts_are_rejected():
    accepted_drafts = [draft for draft, language in list_drafts("faulty") if not verify_draft(draft, language)]
    assert accepted_drafts == []


@pytest.mark.parametrize(
    ("draft", "expected"),
    [
        ("It is 350 roubles and takes 9 days.", ("quantity", "9 days")),
        ("It comes on 9 January.", ("date", "9 January")),
        ("See example.org/promo.", ("link", "example.org/promo")),
        (" ", ("empty", "")),
        ("a" * (MAX_REPLY_LENGTH + 1), ("too_long", "a" * 60)),
    ],
)
def test_find_violations_faulty_draft_returns_kind_and_quote(draft, expected):
    assert verify_draft(draft) == [expected]


@pytest.mark.parametrize(
    ("draft", "order_fields", "policy_text"),
    [
        ("Your order was cancelled.", {"status": "cancelled"}, ""),
        ("It has been refunded.", {"refunded": 100}, ""),
        ("A manager will contact you.", {}, "После заказа вам позвонит менеджер."),
    ],
)
def test_find_violations_action_claim_is_accepted_only_with_evidence(draft, order_fields, policy_text):
    order = Order(number="1", **order_fields)
    policy = Passage("policy.md", "Policy", policy_text)
    assert find_violations(draft, [OrderEvidence(order), PassageEvidence(policy)], language="en") == []
    assert [violation.kind for violation in verify_draft(draft)] == ["action"]


def test_find_violations_generated_drafts_stay_within_error_rates():
    false_negatives, false_positives = evaluate_verifier()
    assert len(false_negatives) <= 0.01 * CASE_COUNT
    assert len(false_positives) <= 0.02 * CASE_COUNT


def test_find_violations_learned_passage_title_is_not_evidence():
    passage = Passage(LEARNED_SOURCE, "Is there a 40% discount?", "Discounts are 5%.", is_approved=True)
    violations = find_violations("Discounts are 5%, or 40%.", [PassageEvidence(passage)], language="en")
    assert [violation.quote for violation in violations] == ["40%"]
