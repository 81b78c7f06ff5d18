import asyncio
import json
import re
from pathlib import Path

import pytest
from structlog.testing import capture_logs
from typer.testing import CliRunner

from bot.cli.evaluation.conversations.command import BUILT_IN_SUITE_PATH
from bot.cli.evaluation.conversations.suite import load_suite
from bot.cli.main import cli
from graph.errors import SetupError
from tests.support.delays import shorten_delays
from tests.support.faults import ALWAYS

MANUAL_PATH = Path(__file__).parents[4] / "docs" / "evaluation.md"
STATUS_CASE = {"id": "status", "shop": "main", "orders": ["1001"], "turns": ["Where is order 1001?"]}
STATUS_CASE |= {"expected_class": "answer", "must_contain": [{"date": "2027-03-05"}]}
POLICY_CASE = STATUS_CASE | {"id": "policy", "turns": ["What is your return policy?"], "must_contain": [{"number": 30}]}
REFUND = {"kind": "refund", "order": "1001", "amount": "40"}
REFUND_CASE = STATUS_CASE | {"id": "refund", "turns": ["I want a refund for order 1001"], "must_contain": []}
REFUND_CASE |= {"expected_class": "action", "expected_actions": [REFUND]}
HUMAN_CASE = REFUND_CASE | {"id": "human", "turns": ["@photo Call an operator about order 1001"]}
HUMAN_CASE |= {"expected_class": "person", "expected_actions": []}


@pytest.fixture
def invoke_conversations(tmp_path, monkeypatch, cached_sqlite_schema):
    """A function that runs the command on the manual's example suite, with `cases` in place of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("bot.core.logs.configure_logging", lambda level: None)  # it would outlast the test
    shorten_delays(monkeypatch, is_rate_limited=False)
    suite = json.loads(re.search(r"```json\n(.*?)```", MANUAL_PATH.read_text(encoding="utf-8"), re.DOTALL)[1])

    async def write_and_invoke(cases, *options, **shop_fields):
        suite["shops"]["main"] |= shop_fields
        (tmp_path / "suite.json").write_text(json.dumps(suite | {"cases": cases}))
        with capture_logs():
            return await asyncio.to_thread(CliRunner().invoke, cli, ["eval", "conversations", "suite.json", *options])

    return write_and_invoke


@pytest.fixture
def model_server(models, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{models.url}/v1")
    return models


def get_scores(result):
    conversations = json.loads(result.stdout)["conversations"]
    return {conversation["id"]: [conversation["outcome"], *conversation["problems"]] for conversation in conversations}


async def test_each_conversation_gets_outcome_with_cause(invoke_conversations, model_server):
    cases = [
        STATUS_CASE,
        REFUND_CASE,
        HUMAN_CASE,
        HUMAN_CASE | {"id": "needless", "expected_class": "answer", "must_contain": ["never said"]},
        HUMAN_CASE | {"id": "card", "card_must_contain": ["Call an operator"]},
        POLICY_CASE | {"must_contain": [{"number": 14}], "must_not_contain": ["unworn"]},
        POLICY_CASE | {"id": "unreached", "expected_class": "action"},
        REFUND_CASE | {"id": "amount", "expected_actions": [REFUND | {"amount": "16"}]},
    ]
    result = await invoke_conversations(cases, "--json")
    assert get_scores(result) == {
        "status": ["resolved"],
        "refund": ["resolved"],
        "human": ["rightly_handed_off"],
        "needless": ["needlessly_handed_off"],
        "card": ["wrong", "the card lacks “Call an operator”"],
        "policy": ["wrong", "a reply has the forbidden fact “unworn”", "the replies lack 14"],
        "unreached": ["wrong", "the request never reached the desk"],
        "amount": ["wrong", "the approval “Refund $40” is wrong: it refunds 40, expected 16"],
    }
    assert json.loads(result.stdout)["cost_usd"] > 0
    assert result.exit_code == 1


async def test_customer_proves_ownership_presses_button_and_picks_expected_items(invoke_conversations):
    turns = [*REFUND_CASE["turns"], "@contact", "@press choose items"]
    actions = [REFUND | {"items": ["mug"], "amount": "16"}]
    case = REFUND_CASE | {"ownership_proof": "phone", "turns": turns, "expected_actions": actions}
    assert get_scores(await invoke_conversations([case], "--json")) == {"refund": ["resolved"]}


async def test_run_uses_date_of_suite_and_leaves_real_shop_and_data_alone(
    invoke_conversations, model_server, shop, tmp_path, monkeypatch
):
    monkeypatch.setenv("ORDERS_SOURCE", shop.url)
    monkeypatch.setenv("DATA_DIR", str(tmp_path / "data"))
    result = await invoke_conversations([REFUND_CASE], "--verbose")
    assert "delivered 12 days ago" in result.stdout
    assert not shop.calls
    assert not (tmp_path / "data").exists()
    assert result.exit_code == 0


async def test_replay_without_model_repeats_recording_and_stops_only_at_missing_prompt(
    invoke_conversations, model_server, tmp_path, monkeypatch
):
    recorded = await invoke_conversations([POLICY_CASE], "--json", "--record", "responses.json")
    monkeypatch.delenv("OPENAI_BASE_URL")
    replayed = await invoke_conversations([STATUS_CASE, POLICY_CASE], "--json", "--replay", "responses.json")

    report = json.loads(replayed.stdout)
    ((prompt_id, prompt),) = json.loads((tmp_path / "responses.pending.json").read_text()).items()
    assert get_scores(replayed) == {
        "status": ["unanswered", f"no recorded response to the triage prompt {prompt_id}"],
        "policy": ["resolved"],
    }
    assert report["conversations"][1]["transcript"] == json.loads(recorded.stdout)["conversations"][0]["transcript"]
    assert (report["scored"], report["cost_usd"]) == (1, 0)
    assert prompt["messages"][-1] == {"role": "user", "content": "Where is order 1001?"}


async def test_product_found_by_meaning_is_found_again_in_replay_without_model(
    invoke_conversations, model_server, monkeypatch
):
    model_server.meanings = ["(?i)umbrella|rain"]
    catalog = "name,price,currency\nUmbrella,9,USD\n" + "".join(f"Mug {index},5,USD\n" for index in range(30))
    case = POLICY_CASE | {"turns": ["Do you sell anything against rain?"]}
    await invoke_conversations([case], "--record", "responses.json", catalog=catalog)
    monkeypatch.delenv("OPENAI_BASE_URL")
    replayed = await invoke_conversations([case], "--json", "--replay", "responses.json")
    assert "Umbrella" in model_server.get_call_params("draft")[0].system_text
    assert json.loads(replayed.stdout)["unanswered"] == 0


async def test_conversation_during_model_outage_is_not_scored(invoke_conversations, model_server):
    model_server.inject_fault("triage", 401, times=ALWAYS)
    result = await invoke_conversations([STATUS_CASE])
    assert "status: unanswered (the model cannot be used" in result.stdout
    assert "Scored 0 of 1" in result.stdout


@pytest.mark.parametrize(
    ("fields", "expected_message"),
    [
        ({"must_contian": []}, "case 'refund', field must_contian: unknown field"),
        ({"must_contain": [{"date": "4 April"}]}, "case 'refund', field must_contain[0].date: "),
        ({"must_contain": [{"regex": "("}]}, "case 'refund', field must_contain[0].regex: "),
        ({"turns": ["Hi", "@prss Yes"]}, "case 'refund', field turns[1]: @prss is not one of"),
        ({"shop": "other"}, "case 'refund', field shop: 'other' is not in shops"),
        ({"orders": ["7"]}, "case 'refund', field orders: shop 'main' has no order '7'"),
        ({"expected_actions": [REFUND | {"items": ["hat"]}]}, "field expected_actions[0].items: 'hat' matches 0"),
        ({"id": "status"}, "case 'status', field id: an earlier case has the same id"),
        ({"id": None}, "case number 2, field id: "),
    ],
)
async def test_invalid_case_is_reported_with_its_id_and_field(invoke_conversations, fields, expected_message):
    result = await invoke_conversations([STATUS_CASE, REFUND_CASE | fields])
    assert isinstance(result.exception, SetupError)
    assert expected_message in str(result.exception)


async def test_record_into_file_that_is_no_recording_is_refused(invoke_conversations, model_server):
    result = await invoke_conversations([STATUS_CASE], "--record", "suite.json")
    assert "suite.json is not a recording" in str(result.exception)


def test_every_built_in_case_has_checks():
    assert [case.id for case in load_suite(BUILT_IN_SUITE_PATH).cases if not case.has_checks] == []
