"""A general question's draft starts beside triage, and is used only for the same evidence."""

import asyncio

import pytest

from graph import query_embedder
from tests.graph.harness import ACCEPTED, DRAFT_PATH, QUESTION_TRIAGE, create_draft, create_triage, get_node_path

QUESTION = "Do electronics have a warranty at your shop?"


def delay_until_draft(harness, triage_result):
    """Return a triage response that waits until the draft has been requested."""

    async def return_result():
        while len(harness.reasoner.call_arguments) < 2:  # noqa: ASYNC110
            await asyncio.sleep(0)
        return triage_result

    return return_result


async def test_draft_for_general_question_starts_during_triage_and_is_verified(harness):
    result = await harness.run_turn(QUESTION, delay_until_draft(harness, QUESTION_TRIAGE), create_draft(), ACCEPTED)
    assert result.reason == "verified"


@pytest.mark.parametrize(("is_vector_late", "expected_vectors"), [(False, [b"vector"]), (True, [None, b"vector"])])
async def test_evidence_is_fetched_again_only_for_a_late_vector(harness, monkeypatch, is_vector_late, expected_vectors):
    monkeypatch.setattr(query_embedder, "VECTOR_WAIT_TIMEOUT", 0)
    vector_future, used_vectors = asyncio.get_running_loop().create_future(), []
    passages = harness.knowledge.select_passages(QUESTION)
    harness.knowledge.find_approved_answers = lambda query: []
    harness.knowledge.search_passages = lambda query, limit: passages[:limit]
    harness.knowledge.select_passages = lambda query, vector: used_vectors.append(vector) or passages
    if not is_vector_late:
        vector_future.set_result(b"vector")

    async def return_triage():
        result = await delay_until_draft(harness, QUESTION_TRIAGE)()
        if is_vector_late:
            vector_future.set_result(b"vector")
        return result

    embedder = query_embedder.QueryEmbedder(lambda text: vector_future)
    result = await harness.run_turn(QUESTION, return_triage, create_draft(), ACCEPTED, query_embedder=embedder)
    assert used_vectors == expected_vectors
    assert get_node_path(result) == f"{DRAFT_PATH} draft verify gate reply"


async def test_speculative_draft_for_other_evidence_is_replaced(harness):
    triage_response = delay_until_draft(harness, create_triage("other"))
    drafts = [create_draft("The warranty is fine."), create_draft()]
    result = await harness.run_turn(QUESTION, triage_response, *drafts, ACCEPTED)
    assert result.reply_text == drafts[1].reply


async def test_speculative_draft_is_cancelled_if_no_draft_is_needed(harness):
    draft_response = asyncio.get_running_loop().create_future()
    triage_response = delay_until_draft(harness, create_triage("human"))
    await harness.run_turn(QUESTION, triage_response, lambda: draft_response)
    assert draft_response.cancelled()


@pytest.mark.parametrize(
    "text",
    [
        "Is there a warranty on 41000?",
        "Delivery is how much?",
        "I want my money back for electronics",
        "Is there a warranty on my order?",
        "Can I talk to a person about the warranty?",
        "Thanks for the warranty",
    ],
)
async def test_message_that_may_need_no_draft_starts_none(harness, text):
    async def return_after_other_tasks():
        for _ in range(20):
            await asyncio.sleep(0)
        return create_triage("human")

    await harness.run_turn(text, return_after_other_tasks)
    assert len(harness.reasoner.call_arguments) == 1
