import asyncio
import json

import pytest
from typer.testing import CliRunner

from bot.cli.main import cli
from graph.errors import SetupError

POLICY_MARKDOWN = "# Delivery\nA courier comes in two days.\n# Returns | Exchanges\nSend it back within 14 days.\n"


@pytest.fixture
def invoke_search(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KNOWLEDGE_DIR", "knowledge")
    (tmp_path / "knowledge").mkdir()
    (tmp_path / "knowledge/policy.md").write_text(POLICY_MARKDOWN)

    def write_and_invoke(table, *options):
        (tmp_path / "questions.csv").write_text(table, "utf-8")
        return CliRunner().invoke(cli, ["eval", "search", "questions.csv", *options], catch_exceptions=False)

    return write_and_invoke


def test_eval_search_json_contains_scores_and_titles(invoke_search):
    table = (
        "Question;Expected\ncourier;Pickup|delivery\n;\nexchange;Returns | Exchanges\nzebra;Delivery\ncourier;Gone\n"
    )
    result = invoke_search(table, "--json")
    report = json.loads(result.stdout)
    assert report["results"] == [["Delivery"], ["Returns | Exchanges"], [], ["Delivery"]]
    assert (report["recall@1"], report["recall@5"], report["mrr"], report["questions"]) == (0.5, 0.5, 0.5, 4)
    assert "row 6: 'Gone'" in result.stderr


def test_eval_search_json_keeps_public_keys(invoke_search):
    result = invoke_search("question,expected\ncourier,Delivery\n", "--json")
    assert json.loads(result.stdout) == {
        "recall@1": 1,
        "recall@3": 1,
        "recall@5": 1,
        "recall@10": 1,
        "mrr": 1,
        "questions": 1,
        "passages": 2,
        "results": [["Delivery"]],
    }


def test_eval_search_text_lists_misses_and_unreadable_files(invoke_search, tmp_path):
    (tmp_path / "knowledge/scan.png").write_bytes(b"x")
    result = invoke_search("question,expected\ncourier,Delivery\nzebra,Delivery\n")
    assert "recall@5   0.500" in result.stdout
    assert "row 3: zebra → Delivery" in result.stdout
    assert "scan.png" in result.stderr


@pytest.mark.parametrize(
    ("table", "expected_message"),
    [
        ("text,intent\na,b\n", "needs the columns"),
        ("question,expected\n", "no questions"),
        ("question,expected\nhi, courier,Delivery\n", "row 2: more cells"),
    ],
)
def test_eval_search_with_invalid_table_raises_setup_error(invoke_search, table, expected_message):
    with pytest.raises(SetupError, match=expected_message):
        invoke_search(table)


@pytest.mark.parametrize(("meanings", "expected_titles"), [(["zebra|Send"], ["Returns | Exchanges"]), (None, [])])
async def test_eval_search_ranks_by_meaning_if_server_has_embeddings(
    invoke_search, models, monkeypatch, meanings, expected_titles
):
    models.meanings = meanings
    monkeypatch.setenv("OPENAI_BASE_URL", f"{models.url}/v1")
    result = await asyncio.to_thread(invoke_search, "question,expected\nzebra,Delivery\n", "--json")
    assert json.loads(result.stdout)["results"][0][:1] == expected_titles
