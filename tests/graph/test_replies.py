"""The content of a reply: its text, language, citations and draft attempts."""

import pytest

from graph.llm.schemas import DraftAttempt, DraftProblem
from tests.graph.harness import (
    ACCEPTED,
    DELIVERY,
    OUTAGE,
    QUESTION_TRIAGE,
    REJECTED,
    RETURNS,
    SUPPORTED_REPLY,
    UNSUPPORTED_REPLY,
    WARRANTY,
    create_draft,
    create_order,
    create_triage,
)


@pytest.fixture(autouse=True)
def shop_orders(harness):
    harness.shop.orders = [create_order("41000")]
    return harness.shop.orders


async def test_refund_offer_includes_return_policy(harness):
    assert (await harness.run_turn("money back", create_triage("refund"))).prompt.offer.policy == RETURNS


async def test_offer_without_fitting_policy_includes_none(harness):
    assert (await harness.run_turn("cancel it", create_triage("cancel"))).prompt.offer.policy is None


async def test_approved_answer_is_returned_verbatim(harness):
    result = await harness.run_turn("delivery?", create_triage("question", faq=DELIVERY.title))
    assert result.reply_kind == "approved"
    assert result.reply_text == DELIVERY.text
    assert result.cited_passages == [DELIVERY]


async def test_approved_answer_in_other_language_is_replaced_by_draft(harness):
    triage_result, russian_reply = create_triage("question", faq=DELIVERY.title, language="ru"), "Доставка стоит 350 ₽."
    result = await harness.run_turn("почём доставка?", triage_result, create_draft(russian_reply), ACCEPTED)
    assert result.reply_kind == "draft"
    assert result.reply_text == russian_reply


@pytest.mark.parametrize(
    ("text", "reported_language", "previous_language", "expected_language"),
    [
        ("Wie lange gilt die Garantie?", "de", "en", "de"),
        ("Какая у вас гарантия?", "en", "ru", "ru"),
        ("Какая у вас гарантия?", "Russian", "ru", "ru"),
    ],
)
async def test_reported_language_is_used_unless_text_contradicts_it(
    harness, text, reported_language, previous_language, expected_language
):
    result = await harness.run_turn(
        text, create_triage("question", language=reported_language), OUTAGE, language=previous_language
    )
    assert result.language == expected_language


@pytest.mark.parametrize("sources", [[3], [], [99, 0, -1]])
async def test_draft_cites_only_passages_that_it_used(harness, sources):
    assert (
        await harness.run_turn("warranty?", QUESTION_TRIAGE, create_draft(sources=sources), ACCEPTED)
    ).cited_passages == [WARRANTY]


async def test_redraft_receives_previous_attempt_and_problems(harness):
    await harness.run_turn("warranty?", QUESTION_TRIAGE, create_draft(UNSUPPORTED_REPLY), create_draft(), ACCEPTED)
    _, previous_attempts = harness.reasoner.call_arguments[2]
    assert previous_attempts == [DraftAttempt(UNSUPPORTED_REPLY, [DraftProblem("unsupported", "36 months")])]


async def test_result_lists_every_draft_attempt_with_typed_problems(harness):
    result = await harness.run_turn(
        "warranty?", QUESTION_TRIAGE, create_draft(), REJECTED, create_draft(""), create_draft(), OUTAGE
    )
    assert result.draft_attempts == [
        DraftAttempt(SUPPORTED_REPLY, [DraftProblem("model", "an unsupported promise")]),
        DraftAttempt("", [DraftProblem("empty")]),
        DraftAttempt(SUPPORTED_REPLY, [DraftProblem("unchecked")]),
    ]


async def test_draft_attempts_are_reset_on_resumed_turn(harness):
    await harness.run_turn("warranty?", QUESTION_TRIAGE, *[create_draft(UNSUPPORTED_REPLY)] * 3)
    result = await harness.run_turn("warranty?", QUESTION_TRIAGE, create_draft(), ACCEPTED)
    assert result.draft_attempts == [DraftAttempt(SUPPORTED_REPLY, [])]


@pytest.mark.parametrize("last_responses", [[create_draft(UNSUPPORTED_REPLY)] * 2, [OUTAGE], [create_draft("", True)]])
async def test_escalation_after_rejected_draft_includes_draft_and_problem(harness, last_responses):
    result = await harness.run_turn(
        "is it 36 months?", QUESTION_TRIAGE, create_draft(UNSUPPORTED_REPLY), *last_responses
    )
    assert result.stage == "escalate"
    assert result.reply_text == UNSUPPORTED_REPLY
    assert "36 months" in result.draft_attempts[-1].problems[0].text


async def test_follow_up_and_suggestion_search_with_previous_messages(harness):
    harness.knowledge.select_passages = lambda query, query_vector=None: [
        passage for passage in (WARRANTY, RETURNS) if passage.title.lower() in query
    ]
    harness.knowledge.search_passages = lambda query, limit: harness.knowledge.select_passages(query)
    await harness.run_turn("warranty?", QUESTION_TRIAGE, create_draft(), ACCEPTED)
    assert (
        await harness.run_uncommitted_turn("and on cables?", QUESTION_TRIAGE, create_draft(), ACCEPTED)
    ).reason == "verified"
    harness.knowledge.search_passages = lambda query, limit: []
    assert (
        await harness.run_uncommitted_turn(None, create_draft(), ACCEPTED, suggestion_intent="question")
    ).cited_passages == [WARRANTY]
