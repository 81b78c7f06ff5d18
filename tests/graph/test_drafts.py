from dataclasses import replace

import pytest

from graph.llm.draft_prompts import PENDING_REQUEST_NOTE, REPLY_RULES, build_draft_prompt, build_verification_prompt
from graph.llm.schemas import DraftProblem
from graph.verification.calculation import Calculation
from tests.graph.harness import (
    ACCEPTED,
    QUESTION_TRIAGE,
    RETURNS,
    SUPPORTED_REPLY,
    UNSUPPORTED_REPLY,
    WARRANTY,
    create_draft,
)

RETURNS_ID, WARRANTY_ID = 2, 3


def create_deadline_draft(result, reply):
    calculation = Calculation(operation="add", operands=["2027-01-03", "14 days"], result=result)
    return create_draft(reply, sources=[RETURNS_ID], calculations=[calculation])


async def ask_question(harness, *responses):
    return await harness.run_turn("I got it on 3 January, what are the terms?", QUESTION_TRIAGE, *responses)


def build_last_verification_text(harness):
    return build_verification_prompt(*harness.reasoner.call_arguments[-1])[0].text


async def test_figure_from_uncited_passage_is_rejected(harness):
    result = await ask_question(
        harness, create_draft(sources=[RETURNS_ID]), create_draft(sources=[WARRANTY_ID]), ACCEPTED
    )
    assert result.draft_attempts[0].problems == [DraftProblem("unsupported", "12 months")]
    assert result.reason == "verified"


async def test_wrong_calculation_is_fed_back_with_right_value(harness):
    wrong_draft = create_deadline_draft("2027-01-18", "Until 18 January.")
    result = await ask_question(
        harness, wrong_draft, create_deadline_draft("2027-01-17", "Until 17 January."), ACCEPTED
    )
    redraft_text = build_draft_prompt(*harness.reasoner.call_arguments[2])[0].text
    assert "add(2027-01-03, 14 days) → 2027-01-17 (≠ 2027-01-18)" in redraft_text
    assert result.reply_text == "Until 17 January."


async def test_verifier_gets_rules_cited_evidence_and_calculations_only(harness):
    await ask_question(harness, create_deadline_draft("2027-01-17", "Until 17 January."), ACCEPTED)
    verification_text = build_last_verification_text(harness)
    assert REPLY_RULES in verification_text
    assert RETURNS.text in verification_text
    assert WARRANTY.text not in verification_text
    assert "add(2027-01-03, 14 days) → 2027-01-17" in verification_text
    assert 'only the customer gave\n["2027-01-03"]' in verification_text


async def test_style_rules_reach_only_author_and_pending_request_reaches_both(harness):
    await ask_question(harness, create_draft(), ACCEPTED)
    evidence = replace(harness.reasoner.call_arguments[-1][0], style_rules=["Be playful"], has_pending_request=True)
    draft_text = build_draft_prompt(evidence, [])[0].text
    verification_text = build_verification_prompt(evidence, SUPPORTED_REPLY)[0].text
    assert "Be playful" in draft_text
    assert "Be playful" not in verification_text
    assert PENDING_REQUEST_NOTE in draft_text
    assert PENDING_REQUEST_NOTE in verification_text


async def test_markdown_is_removed_before_verification(harness):
    result = await ask_question(harness, create_draft("The warranty lasts **12 months**."), ACCEPTED)
    assert harness.reasoner.call_arguments[-1][1] == SUPPORTED_REPLY
    assert result.reply_text == SUPPORTED_REPLY


@pytest.mark.parametrize(
    ("draft", "expected_reason"),
    [
        (create_draft(needs_human=True), "no_evidence"),
        (create_draft(needs_human=True, needs_action=True), "needs_operator"),
        (create_draft(f"{SUPPORTED_REPLY} I'll pass the rest on to our team."), "needs_operator"),
    ],
)
async def test_partial_answer_is_verified_and_handed_off(harness, draft, expected_reason):
    result = await ask_question(harness, draft, ACCEPTED)
    assert (result.stage, result.reason, result.reply_text) == ("escalate", expected_reason, draft.reply)


@pytest.mark.parametrize(
    ("draft", "expected_reason"),
    [
        (create_draft("I will ask a colleague.", needs_human=True), "no_evidence"),
        (create_draft("I'm transferring you to an operator."), "needs_operator"),
        (create_draft("", needs_human=True, needs_action=True), "needs_operator"),
        (create_draft("", needs_human=True, off_topic=True), "no_evidence"),
    ],
)
async def test_draft_without_answer_is_handed_off_without_verification(harness, draft, expected_reason):
    result = await ask_question(harness, draft)
    assert (result.stage, result.reason, result.reply_text) == ("escalate", expected_reason, "")


async def test_handoff_request_of_rejected_draft_does_not_outlive_it(harness):
    result = await ask_question(harness, create_draft(UNSUPPORTED_REPLY, needs_human=True), create_draft(), ACCEPTED)
    assert (result.stage, result.reason) == ("reply", "verified")


async def test_off_topic_draft_discards_its_text(harness):
    result = await ask_question(harness, create_draft("Madrid will win.", off_topic=True))
    assert (result.reply_kind, result.reply_text) == ("off_topic", "")
