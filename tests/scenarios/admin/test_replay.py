"""Runs `deskhand eval replay` while the bot is running."""

import asyncio
import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from typer.testing import CliRunner

from bot.cli.main import cli
from graph.errors import SetupError, UnavailableError
from storage.repositories import ledger
from tests.support.faults import ALWAYS

FAQ_CSV = "question,answer\nDo you sell batteries?,We sell AA ones.\nDo you sell tents?,No tents.\n"


@pytest.fixture
def invoke_replay(monkeypatch):
    async def invoke_command(harness, *arguments, **overrides):
        monkeypatch.setattr("bot.settings.load_settings", lambda: harness.settings.model_copy(update=overrides))
        result = await asyncio.to_thread(
            CliRunner().invoke, cli, ["eval", "replay", *arguments], catch_exceptions=False
        )
        return result.stdout

    return invoke_command


async def test_replay_reports_changes_without_side_effects(create_harness, invoke_replay, tmp_path):
    harness = await create_harness(knowledge_files={"faq.csv": FAQ_CSV})
    harness.models.script_responses("draft", needs_human=True, reply="")
    anna, boris, vera = (
        harness.create_customer("Anna"),
        harness.create_customer("Boris", phone="+79160041000"),
        harness.create_customer("Vera"),
    )
    harness.shop.add_order("41000", phone=boris.phone)
    for customer, text in [
        *(
            (anna, text)
            for text in ("hello", "Do you sell batteries?", "Do you sell tents?", "Do you sell \x1b[2Jmugs?")
        ),
        (boris, "Where is my order 41000?"),
        (vera, "/human"),
    ]:
        await harness.send_and_wait(customer, text)
    boris.share_contact()
    await harness.wait_until_idle()
    await harness.send_and_wait(boris, "I want a refund for it")
    harness.shop.orders.clear()  # the orders come from the ledger
    state_before = harness.format_transcript(), len(harness.shop.calls)

    assert (await invoke_replay(harness)).startswith("0 of 7 would change.")
    (edited_directory := tmp_path / "edited").mkdir()
    (edited_directory / "faq.csv").write_text(FAQ_CSV.replace("AA", "AAA").replace("sell tents", "repair bikes"))
    output = await invoke_replay(harness, knowledge_dir=edited_directory)
    assert "other words: Do you sell batteries?" in output
    assert "We sell AAA ones." in output
    assert "another outcome: Do you sell tents?" in output
    assert "now: question, passed to operators" in output
    assert "2 of 7 would change" in output

    harness.models.script_responses("triage", intent="complaint")
    output = await invoke_replay(harness, "--ticket", "1")
    assert "\x1b" not in output
    assert "mugs" in output
    last_turn = json.loads(await invoke_replay(harness, "--last", "2", "--json"))["turns"][-1]
    assert (last_turn["change"], last_turn["before"]["route"], last_turn["after"]["route"]) == (
        "route",
        "approval",
        "person",
    )
    assert (harness.format_transcript(), len(harness.shop.calls)) == state_before

    harness.models.inject_fault("*", 401, times=ALWAYS)
    with pytest.raises(UnavailableError, match="model cannot be used"):
        await invoke_replay(harness)


async def test_replay_json_keeps_public_keys(create_harness, invoke_replay, tmp_path):
    harness = await create_harness(has_models=False, knowledge_files={"faq.csv": FAQ_CSV})
    await harness.send_and_wait(harness.create_customer(), "Do you sell batteries?")
    (edited_directory := tmp_path / "edited").mkdir()
    (edited_directory / "faq.csv").write_text(FAQ_CSV.replace("AA", "AAA"))

    report = json.loads(await invoke_replay(harness, "--json", knowledge_dir=edited_directory))

    summary = {"route": "answered", "intent": "question", "sources": ["Do you sell batteries?"], "without_model": True}
    assert report == {
        "changes": {"wording": 1},
        "cost_usd": 0,
        "turns": [
            {
                "ticket": 1,
                "said": ["Do you sell batteries?"],
                "change": "wording",
                "before": summary | {"reply": "We sell AA ones."},
                "after": summary | {"reply": "We sell AAA ones."},
            }
        ],
    }


async def test_replay_without_turns_raises_setup_error(harness, invoke_replay, tmp_path):
    with pytest.raises(SetupError, match="Ticket 5 has no turn"):
        await invoke_replay(harness, "--ticket", "5")
    with pytest.raises(SetupError, match="holds no data"):
        await invoke_replay(harness, data_dir=tmp_path / "nowhere")


async def test_replay_answers_product_question_and_follow_up_from_catalog(create_harness, invoke_replay, tmp_path):
    (catalog_path := tmp_path / "catalog.csv").write_text("name,color,price\nHarbor mug,black,9\nHarbor mug,blue,11\n")
    harness = await create_harness(has_models=False, catalog_source=str(catalog_path))
    await harness.wait_until(lambda: harness.dependencies.catalog.has_products)
    anna = harness.create_customer()
    for text in ("How much is the Harbor mug?", "and in blue?"):
        await harness.send_and_wait(anna, text)

    assert (await invoke_replay(harness)).startswith("0 of 2 would change.")
    assert "2 of 2 would change" in await invoke_replay(harness, catalog_source=None)


async def test_replay_searches_by_meaning_with_stored_vectors(create_harness, invoke_replay):
    filler = "".join(f"# Model {number}\n{'Lorem ipsum dolor sit amet. ' * 40}\n" for number in range(30))
    knowledge_files = {"policy.md": "# Couriers\nParcels travel by bicycle.\n", "models.md": filler}
    question = "Is your transport eco-friendly?"  # shares no word with the policy
    harness = await create_harness(autostart=False, knowledge_files=knowledge_files)
    harness.models.meanings = ("bicycle|transport", "Lorem")
    harness.models.script_responses("triage", intent="question")
    await harness.start_bot()
    await harness.wait_until(lambda: harness.dependencies.knowledge_base.index.has_vectors, "the vectors")
    await harness.send_and_wait(harness.create_customer(), question)
    draft_count, request_count = (len(harness.models.get_call_params(kind)) for kind in ("draft", "embeddings"))

    assert (await invoke_replay(harness)).startswith("0 of 1 would change.")
    assert "bicycle" in harness.models.get_call_params("draft")[draft_count:][-1].system_text
    assert [request["input"] for request in harness.models.get_call_params("embeddings")[request_count:]] == [
        [question]
    ]


async def test_replay_converts_stored_orders_to_time_zone(create_harness, invoke_replay):
    """Both orders are of 4 January in Tokyo. The ledger has them in UTC, in which only the second is."""
    harness = await create_harness(has_models=False)
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna, status="processing", created_at="2020-01-03T16:00:00Z")
    harness.shop.add_order("41001", anna, status="processing", created_at="2020-01-04T10:00:00Z")
    [reply] = await harness.send_and_wait(anna, "cancel yesterday's order")
    assert "Which order" in reply.text
    time_zone = ZoneInfo("Asia/Tokyo")

    def backdate_turn(transaction):
        ledger.find_last_turn(transaction, anna.id).created_at = datetime(2020, 1, 5, 12, tzinfo=time_zone).timestamp()

    await harness.dependencies.database.run_write(backdate_turn)

    assert (await invoke_replay(harness, time_zone=time_zone)).startswith("0 of 1 would change.")
