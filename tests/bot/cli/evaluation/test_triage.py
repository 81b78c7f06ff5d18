import asyncio
import json

import pytest
from typer.testing import CliRunner

from bot.cli.evaluation import triage
from bot.cli.main import cli
from graph.errors import SetupError, UnavailableError
from graph.llm import client
from tests.support.faults import ALWAYS
from tests.support.waiting import wait_until

LABELLED_CSV = """text,intent
where is my order,order_status
"верните деньги, пожалуйста",question|refund
cancel my order,cancel
call an operator,cancel
"""


@pytest.fixture
def invoke_triage(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    async def write_and_invoke(table, *options, encoding="utf-8"):
        (tmp_path / "labelled.csv").write_text(table, encoding=encoding)
        return await asyncio.to_thread(CliRunner().invoke, cli, ["eval", "triage", "labelled.csv", *options])

    return write_and_invoke


@pytest.fixture
def model_server(models, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{models.url}/v1")
    return models


async def test_eval_triage_json_keeps_public_keys_with_scores_and_predictions(invoke_triage):
    result = await invoke_triage(LABELLED_CSV, "--json")
    report = json.loads(result.stdout)
    assert result.exit_code == 0
    assert report == {
        "macro_recall": pytest.approx(2.5 / 3),
        "accuracy": 0.75,
        "recall": {"order_status": 1, "cancel": 0.5, "question": 1},
        "rows": {"order_status": 1, "cancel": 2, "question": 1},
        "confusions": {"cancel": {"human": 1}},
        "reasoner": "no model",
        "predictions": ["order_status", "refund", "cancel", "human"],
        "failures": {},
        "cost_usd": 0,
    }
    assert "4/4" in result.stderr


async def test_eval_triage_text_lists_confusions(invoke_triage):
    lines = [" ".join(line.split()) for line in (await invoke_triage(LABELLED_CSV)).stdout.splitlines()]
    assert "cancel 2 0.500 human 1" in lines
    assert lines[-1] == "Macro recall 0.833, accuracy 0.750 on 4 rows (no model)."


async def test_eval_triage_with_excel_csv_reads_rows(invoke_triage):
    table = "Выгрузка;;\n\nId;Intent;Text\n1;Order status;где мой заказ\n;;\n2;refund | question;верните деньги\n"
    report = json.loads((await invoke_triage(table, "--json", encoding="cp1251")).stdout)
    assert (report["predictions"], report["accuracy"]) == (["order_status", "refund"], 1)


@pytest.mark.parametrize(
    ("table", "expected_message"),
    [
        ("message,label\nhi,smalltalk\n", "needs the columns text and intent"),
        ("text,intent\n", "no messages"),
        ("text,intent\n,smalltalk\n", "row 2: the text is empty"),
        ("text,intent\nhi,smalltalk\nhello,greeting\n", "row 3: 'greeting' is not an intent"),
        ("text,intent\nhi,smalltalk\nhello\n", "row 3: '' is not an intent"),
        ("text,intent\nhi, there,smalltalk\n", "row 2: more cells"),
    ],
)
async def test_eval_triage_with_invalid_table_raises_setup_error(invoke_triage, table, expected_message):
    error = (await invoke_triage(table)).exception
    assert isinstance(error, SetupError)
    assert expected_message in str(error)


async def test_eval_triage_with_model_scores_rows_concurrently(invoke_triage, model_server):
    model_server.script_responses("triage", intent="cancel")
    blocker = model_server.block_calls(
        "triage", predicate=lambda prompt: "where" not in prompt.latest_customer_text, times=ALWAYS
    )
    command_task = asyncio.create_task(invoke_triage(LABELLED_CSV, "--json"))
    await wait_until(lambda: len(model_server.get_call_params("triage")) == 4)
    blocker.release_calls()
    report = json.loads((await command_task).stdout)
    assert (report["reasoner"], report["predictions"]) == ("gpt-5.6-luna", ["cancel"] * 4)
    assert report["cost_usd"] > 0


async def test_eval_triage_with_failed_call_reports_it_without_fallback(invoke_triage, model_server):
    model_server.script_responses(
        "triage", lambda prompt: "not JSON" if prompt.latest_customer_text == "cancel my order" else {}
    )
    result = await invoke_triage(LABELLED_CSV, "--json")
    report = json.loads(result.stdout)
    assert result.exit_code == 1
    assert report["predictions"] == ["order_status", "refund", None, "human"]
    assert report["confusions"]["cancel"] == {"failed": 1, "human": 1}
    assert "1 of 4 calls failed" in result.stderr


async def test_eval_triage_after_rate_limit_retries(invoke_triage, model_server, monkeypatch):
    monkeypatch.setattr(client, "INITIAL_PROBE_DELAY", 0.05)
    monkeypatch.setattr(triage, "RETRY_DELAY", 0.01)
    model_server.inject_fault(
        "triage", 429, times=2, predicate=lambda prompt: prompt.latest_customer_text == "cancel my order"
    )
    result = await invoke_triage(LABELLED_CSV, "--json")
    assert (result.exit_code, json.loads(result.stdout)["predictions"][2]) == (0, "cancel")


async def test_eval_triage_with_invalid_key_stops_after_one_call(invoke_triage, model_server):
    model_server.inject_fault("triage", 401, times=ALWAYS)
    error = (await invoke_triage(LABELLED_CSV)).exception
    assert isinstance(error, UnavailableError)
    assert "key" in str(error)
    assert len(model_server.get_call_params("triage")) == 1
