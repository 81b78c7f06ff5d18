import csv
from collections import defaultdict
from pathlib import Path
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graph.domain.intent import INTENTS
from graph.domain.passage import Passage
from graph.errors import UnavailableError
from graph.llm.schemas import DialogueMessage, TriageInput
from graph.offline.classifier import CLASSIFIED_INTENTS, classify_text, get_model
from graph.offline.features import extract_features
from graph.offline.reasoner import OfflineReasoner
from graph.offline.train import compute_training_digest, load_examples, train_model
from graph.offline.triage import classify_request
from graph.text.tokenizer import tokenize_text

FILLER_TEXT = "we spent the weekend at the lake with the children and my sister came along too. " * 20


def load_labelled_messages(language):
    """Return the model-labelled (text, intent) pairs for `language`."""
    with (Path(__file__).parent / f"triage_{language}.csv").open(encoding="utf-8", newline="") as file:
        return [(row["text"], row["intent"]) for row in csv.DictReader(file)]


def triage_text(text):
    return classify_request(TriageInput.from_text(text))


@pytest.mark.parametrize("language", ["en", "ru"])
def test_triage_held_out_messages_meet_macro_recall(language):
    training_examples = {tuple(words) for table in load_examples() for examples in table.values() for words in examples}
    hits_by_intent = defaultdict(list)
    for text, intent in load_labelled_messages(language):
        if tuple(tokenize_text(text)) not in training_examples:  # a few common phrases are in both sets
            hits_by_intent[intent].append(triage_text(text).intent == intent)
    assert set(hits_by_intent) == set(CLASSIFIED_INTENTS)
    assert mean(map(mean, hits_by_intent.values())) >= 0.8


def test_packaged_weights_digest_matches_current_examples():
    assert get_model().training_digest == compute_training_digest(), "run `python -m graph.offline.train`"


@pytest.mark.slow
def test_train_model_current_examples_reproduce_packaged_predictions():
    retrained_model = train_model()
    for text, _ in load_labelled_messages("en") + load_labelled_messages("ru"):
        features = extract_features(tokenize_text(text))
        expected = get_model().predict_probabilities(features)
        assert retrained_model.predict_probabilities(features) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(
    ("expected_intent", "texts"),
    [
        ("smalltalk", ["ok", "Ок", "👍", "🐱", "👍🏽", "))", "спасибо!"]),
        ("complaint", ["😡", "refund me today or I will sue", "верните деньги или подам в суд"]),
        ("order_status", ["41000", "#A-1001", "ult vjq pfrfp", "gde moy zakaz", "цруку шы ьн щквук", "гдемой заказ"]),
        ("refund", ["where is my order\nactually I want a refund", "vernite dengi", "хочу вазврат", "refnud pls"]),
        ("cancel", ["I don't remember, just cancel it", "номер не помню, отмените заказ"]),
        ("question", ["zafu cushion", "кашпо для орхидеи", "what if it arrives broken"]),
        ("other", ["I don't remember", "i dont know my order number", "I lost the order number", "no", "sdfsdfsdf"]),
        ("other", ["не помню", "я не помню номер моего заказа", "номер заказа потерял", "у меня нет номера заказа"]),
        ("other", ["+79160041000", "8 (916) 004-10-00", "anna@example.com"]),
    ],
)
def test_triage_edge_case_texts_return_expected_intent(expected_intent, texts):
    assert {text: triage_text(text).intent for text in texts} == dict.fromkeys(texts, expected_intent)


@pytest.mark.parametrize(
    ("flag", "positive_texts", "negative_texts"),
    [
        (
            "more_than_status",
            [
                "where is my order and do you ship to canada",
                "when will it arrive, and is it waterproof?",
                "Where is my order 41000? How much was it?",
                "когда придет заказ и сколько стоит доставка",
                "где заказ 41000 а у вас есть самовывоз",
            ],
            [
                "where is my order and when will it arrive",
                "I ordered a lamp and a chair, where are they?",
                "where is my order? do you have a tracking number?",
                "I don't want to cancel, just tell me where it is",
                "здравствуйте подскажите пожалуйста можно узнать где мой заказ",
                "где заказ 41000? есть трек?",
            ],
        ),
        (
            "another_order",
            [
                "and my other order?",
                "what about the second one",
                "а что со вторым заказом",
                "есть еще один заказ, где он",
            ],
            ["I got a different order", "мне пришел другой заказ", "send it to another address", "можно в другой день"],
        ),
        (
            "about_own_order",
            ["can I wash the jacket I bought", "is my order covered by warranty", "на мой заказ есть гарантия"],
            ["what if my order is lost", "do you ship to canada", "какая гарантия на наушники"],
        ),
    ],
)
def test_triage_heuristic_flag_is_set_only_for_positive_texts(flag, positive_texts, negative_texts):
    flagged_texts = [text for text in positive_texts + negative_texts if getattr(triage_text(text), flag)]
    assert flagged_texts == positive_texts


@pytest.mark.parametrize(
    ("sentence", "expected_intent"),
    [("I want a refund.", "refund"), ("Please cancel the order.", "cancel"), ("I will sue.", "complaint")],
)
def test_classify_text_request_inside_long_message_determines_intent(sentence, expected_intent):
    assert classify_text(f"Hello. {FILLER_TEXT}{sentence} {FILLER_TEXT}") == expected_intent


def test_triage_abridged_smalltalk_returns_other():
    assert triage_text("thank you so much " * 100).intent == "other"


def test_triage_abridged_status_request_sets_more_than_status():
    result = triage_text("where is my order 41000? " * 100)
    assert result.intent == "order_status"
    assert result.order_ids == ["41000"]
    assert result.more_than_status is True


@settings(max_examples=150)
@given(st.text(max_size=40), st.sampled_from([1, 100]))
def test_triage_arbitrary_text_returns_valid_intent(text, repeat_count):
    assert triage_text(text * repeat_count).intent in INTENTS


async def test_offline_reasoner_generate_draft_raises_unavailable_error():
    with pytest.raises(UnavailableError):
        await OfflineReasoner().generate_draft(None, [])


async def test_offline_reasoner_verify_draft_raises_unavailable_error():
    with pytest.raises(UnavailableError):
        await OfflineReasoner().verify_draft(None, "a reply")


@pytest.mark.parametrize(
    "text",
    [
        "don't cancel it, just tell me where 10482 is",
        "I don't want a refund, just where is order 10482",
        "не надо отменять, просто скажите где заказ 20482",
    ],
)
def test_triage_negated_action_returns_remaining_intent(text):
    assert triage_text(text).intent == "order_status"


def test_triage_money_question_is_not_status_only():
    result = triage_text("когда придут деньги?")
    assert (result.intent, result.more_than_status) != ("order_status", False)


@pytest.mark.parametrize(
    ("text", "expected_numbers"),
    [
        ("wrong adress, send it to 5 Elm Street, Austin 73301", []),
        ("поменяйте в заказе 20511 адрес на 420111, Казань, ул. Баумана 5", ["20511"]),
    ],
)
def test_triage_postcode_of_new_address_is_not_order_number(text, expected_numbers):
    result = triage_text(text)
    assert result.new_address
    assert result.order_ids == expected_numbers


@pytest.mark.parametrize(
    ("previous_text", "text", "expected_faq"),
    [
        ("hello", "is postage free?", "Is shipping free?"),
        ("I'd like to send the shoes back", "is postage free?", "Is return shipping free?"),
        ("где мой заказ", "доставка платная?", "Сколько стоит доставка?"),
        ("хочу вернуть кроссовки", "доставка платная?", ""),
        ("поменяйте на 43 размер", "доставка платная?", ""),
    ],
)
def test_shipping_question_after_return_request_is_about_return_shipping(previous_text, text, expected_faq):
    titles = ["Is shipping free?", "Is return shipping free?", "Сколько стоит доставка?"]
    answers = [Passage("faq.csv", title, f"Answer {index}", is_approved=True) for index, title in enumerate(titles)]
    dialogue = [DialogueMessage("customer", previous_text), DialogueMessage("customer", text)]
    assert classify_request(TriageInput(dialogue, text, answers)).faq == expected_faq
