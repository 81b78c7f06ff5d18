import shutil
import subprocess
import sys

import pytest

from graph.domain.passage import Passage
from graph.errors import SetupError
from storage.knowledge import directory
from storage.knowledge.knowledge_base import MAX_ANSWER_MATCHES, MAX_SELECTED_PASSAGE_TOKENS, KnowledgeBase
from storage.search.index import SearchIndex

FAQ = "question,answer\nHours?,9 to 5\n"
RETURNS = "# Возврат\nТовар можно вернуть за 14 дней."
FILLER = "Lorem ipsum dolor sit amet consectetur adipiscing elit. " * 10


def get_titles(passages):
    return [passage.title for passage in passages]


def test_missing_directory_raises_setup_error(tmp_path):
    with pytest.raises(SetupError, match=r"^KNOWLEDGE_DIR: .*nowhere is not a directory[^\n]*$"):
        KnowledgeBase(tmp_path / "nowhere")


def test_knowledge_base_without_directory_is_empty():
    knowledge_base = KnowledgeBase(None)
    assert not knowledge_base.reload_passages()
    assert knowledge_base.select_passages("delivery") == []
    assert knowledge_base.find_approved_answers("delivery") == []
    assert knowledge_base.search_passages("delivery", 5) == []


def test_reload_detects_changes_and_reads_only_modified_files(load_knowledge, tmp_path, monkeypatch):
    knowledge_base = load_knowledge({"faq.csv": FAQ, "returns.md": RETURNS})
    read_sources, read_document = [], directory.read_document
    monkeypatch.setattr(
        directory, "read_document", lambda path, source: read_sources.append(source) or read_document(path, source)
    )
    assert not knowledge_base.reload_passages()
    assert read_sources == []

    (tmp_path / "faq.csv").write_text(FAQ.replace("5", "10"))
    assert knowledge_base.reload_passages()
    assert read_sources == ["faq.csv"]
    assert knowledge_base.search_passages("hours", 1)[0].text == "9 to 10"
    (tmp_path / "returns.md").unlink()
    assert knowledge_base.reload_passages()
    assert get_titles(knowledge_base.all_passages) == ["Hours?"]


def test_reload_with_corrupt_file_or_deleted_directory_keeps_cached_passages(load_knowledge, tmp_path):
    knowledge_base = load_knowledge({"faq.csv": FAQ})
    (tmp_path / "faq.csv").write_text('question,answer\nHours?,"9 to')
    assert not knowledge_base.reload_passages()
    assert "last good version" in knowledge_base.problems[0].message
    shutil.rmtree(tmp_path)
    assert not knowledge_base.reload_passages()
    assert "KNOWLEDGE_DIR" in knowledge_base.problems[0].message
    assert knowledge_base.all_passages[0].text == "9 to 5"

    load_knowledge({"returns.md": RETURNS})
    assert knowledge_base.reload_passages()
    assert get_titles(knowledge_base.all_passages) == ["Возврат"]
    assert knowledge_base.problems == []


@pytest.mark.parametrize("limit_name", ["MAX_FILES", "MAX_PASSAGES", "MAX_CHARACTERS"])
def test_directory_over_limit_is_rejected_with_setting_name(load_knowledge, monkeypatch, limit_name):
    monkeypatch.setattr(directory, limit_name, 1)
    knowledge_base = load_knowledge({"faq.csv": FAQ, "returns.md": RETURNS})
    assert not knowledge_base.all_passages
    assert knowledge_base.problems[0].message.startswith("KNOWLEDGE_DIR")


def test_file_problem_applies_only_to_that_file(load_knowledge):
    knowledge_base = load_knowledge({"shop/faq.csv": "", "shop/faq.csv.md": RETURNS})
    assert knowledge_base.has_read_problem("shop/faq.csv")
    assert not knowledge_base.has_read_problem("shop/faq.csv.md")


def test_subdirectory_problem_applies_to_files_inside_it(load_knowledge, tmp_path):
    (tmp_path / "shop").symlink_to("nowhere")
    knowledge_base = load_knowledge()
    assert knowledge_base.has_read_problem("shop/policies/returns.md")
    assert not knowledge_base.has_read_problem("shopping/returns.md")


def test_root_directory_problem_applies_to_every_file(load_knowledge, tmp_path):
    knowledge_base = load_knowledge({"returns.md": RETURNS})
    shutil.rmtree(tmp_path)
    knowledge_base.reload_passages()
    assert knowledge_base.has_read_problem("returns.md")


def test_problem_is_not_cleared_before_repaired_passages_are_published(load_knowledge, tmp_path, monkeypatch):
    knowledge_base = load_knowledge({"returns.md": ""})
    problem_counts = []

    def build_index(*arguments):
        problem_counts.append(len(knowledge_base.problems))
        return SearchIndex(*arguments)

    monkeypatch.setattr("storage.knowledge.knowledge_base.SearchIndex", build_index)
    (tmp_path / "returns.md").write_text(RETURNS, encoding="utf-8")
    knowledge_base.reload_passages()
    assert problem_counts == [1]
    assert knowledge_base.problems == []


def test_reload_adds_and_removes_learned_passages(load_knowledge):
    knowledge_base, learned_passages = (
        load_knowledge({"faq.csv": FAQ}),
        [Passage("learned", "Gift wrap?", "Free", is_approved=True)],
    )
    assert knowledge_base.reload_passages(learned_passages)
    assert not knowledge_base.reload_passages(learned_passages)
    assert get_titles(knowledge_base.find_approved_answers("do you wrap gifts")) == ["Gift wrap?", "Hours?"]
    assert knowledge_base.reload_passages()
    assert get_titles(knowledge_base.all_passages) == ["Hours?"]


def test_small_knowledge_base_is_selected_in_full_without_duplicates(load_knowledge):
    knowledge_base = load_knowledge({"faq.csv": FAQ, "returns.md": RETURNS, "returns copy.md": RETURNS})
    assert get_titles(knowledge_base.select_passages("Puis-je changer d'avis?")) == ["Hours?", "Возврат"]


def test_large_knowledge_base_yields_best_matches_within_budget(load_knowledge):
    document = "".join(f"# Return of model {number}\n{FILLER}\n" for number in range(200))
    selection = load_knowledge({"models.md": document}).select_passages("return of model 137")
    assert selection[0].title == "Return of model 137"
    assert (
        MAX_SELECTED_PASSAGE_TOKENS * 3
        < sum(len(passage.text) for passage in selection)
        <= MAX_SELECTED_PASSAGE_TOKENS * 4
    )


def test_large_faq_does_not_displace_policies(load_knowledge):
    table = "question,answer\n" + "".join(f"Is model {number} sold?,{FILLER}\n" for number in range(200))
    knowledge_base = load_knowledge({"faq.csv": table, "returns.md": RETURNS})
    selection = get_titles(knowledge_base.select_passages("model 137"))
    assert selection[0] == "Is model 137 sold?"
    assert "Возврат" in selection
    answers = knowledge_base.find_approved_answers("вернуть model 137")
    assert 0 < len(answers) <= MAX_ANSWER_MATCHES
    assert all(answer.is_approved for answer in answers)


def test_small_knowledge_base_imports_no_heavy_library(load_knowledge, tmp_path):
    load_knowledge({"faq.csv": FAQ, "returns.md": RETURNS})
    script = (
        "import pathlib, sys; from storage.knowledge.knowledge_base import KnowledgeBase\n"
        "knowledge_base = KnowledgeBase(pathlib.Path(sys.argv[1])); knowledge_base.reload_passages()\n"
        "assert knowledge_base.search_passages('hours', 1)\n"
        "print(sorted({'numpy', 'pypdf', 'docx', 'python_calamine'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True) == "[]\n"
