import csv
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graph.domain.passage import Passage
from storage.knowledge.knowledge_base import KnowledgeBase
from storage.search.index import SearchIndex

RUSSIAN_DATA_DIRECTORY = Path(__file__).parent / "russian"  # model-written and model-labelled


def build_index(passages):
    return SearchIndex(passages, lambda passage: (passage.title, passage.text))


@pytest.fixture(scope="module")
def faq_knowledge_base():
    knowledge_base = KnowledgeBase(RUSSIAN_DATA_DIRECTORY / "knowledge")
    knowledge_base.reload_passages()
    return knowledge_base


@pytest.fixture(scope="module")
def labelled_questions():
    with (RUSSIAN_DATA_DIRECTORY / "questions.csv").open(encoding="utf-8") as file:
        return [(row["question"], row["expected"].split("|")) for row in csv.DictReader(file)]


def test_search_recall_at_five_on_sample_questions_meets_threshold(faq_knowledge_base, labelled_questions):
    hit_count = sum(
        any(passage.title in expected for passage in faq_knowledge_base.search_passages(question, 5))
        for question, expected in labelled_questions
    )
    assert hit_count / len(labelled_questions) >= 0.76


@pytest.mark.parametrize(
    ("question", "title"),
    [
        ("отмените мои заказы", "Как отменить заказ?"),
        ("аннулировать заказ", "Как отменить заказ?"),
        ("прамокод не работает", "Почему не работает промокод?"),
        ("ЗАБЫЛА ПАРОЛЬ!!!", "Забыл пароль"),
        ("pf,sk gfhjkm", "Забыл пароль"),
        ("zabyl parol", "Забыл пароль"),
        ("I forgot my password", "Забыл пароль"),
        ("ла-ла " * 2000 + "забыл пароль", "Забыл пароль"),
    ],
    ids=range(8),
)
def test_search_tolerates_inflection_typos_layout_and_language(faq_knowledge_base, question, title):
    assert faq_knowledge_base.search_passages(question, 1)[0].title == title


def test_search_ignores_greeting(faq_knowledge_base):
    assert faq_knowledge_base.search_passages(
        "Добрый день! Подскажите, пожалуйста: скидка", 3
    ) == faq_knowledge_base.search_passages("скидка", 3)


def test_search_matches_name_in_either_script():
    passages = [Passage("a", "Avito", "Yes"), Passage("a", "Телеграм", "Да")]
    index = build_index(passages)
    assert [index.find_entries(question, 5) for question in ("на авито", "telegram")] == [passages[:1], passages[1:]]


@pytest.mark.parametrize("question", ["", "?!", "zebra", "cancellation", "is the zebra in it"])
def test_search_with_only_shared_trigrams_or_stop_words_finds_nothing(question):
    assert (
        build_index([Passage("a", "Balance", "It is in the station. You can excel.")]).find_entries(question, 5) == []
    )


@pytest.mark.parametrize("entry_count", [None, 50])
def test_numpy_ranking_equals_pure_python_ranking(faq_knowledge_base, labelled_questions, monkeypatch, entry_count):
    def search_questions():
        index = build_index(faq_knowledge_base.all_passages)
        return [index.find_entries(question, 10, entry_count=entry_count) for question, _ in labelled_questions[::5]]

    expected = search_questions()
    monkeypatch.setattr("storage.search.index._MAX_PURE_PYTHON_ENTRIES", 0)
    assert search_questions() == expected


@settings(max_examples=60)
@given(st.text(), st.text())
def test_search_accepts_arbitrary_title_and_query(title, question):
    passage = Passage("a", title, "zebra")
    assert build_index([passage]).find_entries(f"zebra zebra {question}", 5) == [passage]
