"""Matching of approved answers without a model. `pytest -s` prints the match rates."""

import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from graph.domain.passage import Passage
from graph.llm.schemas import TriageInput
from graph.offline.reasoner import OfflineReasoner

SHIPPING = Passage("faq.csv", "How much is shipping?", "It costs $5.", is_approved=True)


def create_approved_answer(title, text="Yes."):
    return Passage("faq.csv", title, text, is_approved=True)


async def get_matched_title(text, *candidates):
    triage_input = replace(TriageInput.from_text(text), approved_answers=candidates)
    return (await OfflineReasoner().triage_request(triage_input)).faq


@pytest.mark.parametrize(("dataset", "min_recall"), [("approved_answers", 0.8), ("approved_answers_unseen", 0.55)])
async def test_faq_matching_dataset_meets_recall_without_false_matches(dataset, min_recall):
    table = tomllib.loads((Path(__file__).parent / f"{dataset}.toml").read_text(encoding="utf-8"))
    answers = [create_approved_answer(title, entry["answer"]) for title, entry in table.items()]
    positives = [(text, title) for title, entry in table.items() for text in entry["same"].split(" | ")]
    negatives = [(text, "") for entry in table.values() for text in entry["different"].split(" | ")]

    results = [(text, expected, await get_matched_title(text, *answers)) for text, expected in positives + negatives]
    match_count = sum(bool(actual) and actual == expected for _, expected, actual in results)
    false_matches = [(text, actual) for text, expected, actual in results if actual not in ("", expected)]

    print(f"\n{dataset}: {match_count} of {len(positives)} paraphrases matched")
    print(f"{len(false_matches)} false matches, with {len(negatives)} negative examples")
    assert false_matches == []
    assert match_count >= min_recall * len(positives)


async def test_faq_matching_approved_passage_is_matched():
    assert await get_matched_title("how much is shipping", SHIPPING) == SHIPPING.title


async def test_faq_matching_unapproved_passage_is_not_matched():
    assert await get_matched_title("how much is shipping", replace(SHIPPING, is_approved=False)) == ""


async def test_faq_matching_conflicting_answers_are_not_matched():
    conflicting_answer = create_approved_answer("What does delivery cost?", "It costs $7.")
    assert await get_matched_title("shipping price?", SHIPPING, conflicting_answer) == ""


async def test_faq_matching_answer_in_customer_language_is_matched():
    russian_answer = create_approved_answer("Сколько стоит доставка?", "350 рублей.")
    assert await get_matched_title("почем доставка", SHIPPING, russian_answer) == russian_answer.title


async def test_faq_matching_answer_in_other_language_is_not_matched():
    assert await get_matched_title("почем доставка", SHIPPING) == ""


@pytest.mark.parametrize(
    "text",
    ["Where is my order?", "Где мой заказ?", "I want a refund", "Cancel my order", "Can I talk to a person?"],
)
async def test_faq_matching_status_action_or_operator_request_is_not_matched(text):
    assert await get_matched_title(text, create_approved_answer(text)) == ""


async def test_faq_matching_message_with_second_question_is_not_matched():
    assert await get_matched_title("how much is shipping and do you gift wrap", SHIPPING) == ""
