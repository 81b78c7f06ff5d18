"""Backup, restore and the move to PostgreSQL, while conversations are in progress."""

import asyncio

import pytest
from typer.testing import CliRunner

from bot.cli.main import cli
from graph.errors import SetupError
from tests.scenarios.setup_steps import create_refund_request, press_button


async def run_cli(*arguments, **settings):
    environment = {name.upper(): str(value) for name, value in settings.items() if value}
    result = await asyncio.to_thread(CliRunner().invoke, cli, arguments, env=environment, catch_exceptions=False)
    return result.output


async def start_conversations(harness):
    """Leave a clarification and an approval pending. Return a coroutine function that completes both."""
    anna, boris = harness.create_customer(phone="+79160041000"), harness.create_customer("Boris")
    harness.shop.add_order("41000", phone=anna.phone)
    harness.shop.add_order("41001", boris)
    anna.send_text("Где мой заказ 41000?")
    boris.send_text("I want a refund for order 41001")
    boris.send_button_press(await harness.wait_for_message(boris, "Refund for order"), "Request the refund")
    await harness.wait_for_message(harness.desk, "I want a refund")
    await harness.wait_for_message(anna, "телефон")
    await harness.wait_for_message(boris, "refund request")
    await harness.wait_until_idle(include_outbox=False)

    async def complete_conversations():
        anna.share_contact()
        await harness.wait_for_message(anna, "TRK41000RU")
        await harness.wait_until_idle()
        latest_card = [message for message in harness.desk.bot_messages if message.buttons][-1]
        harness.operator.send_button_press(latest_card, "4,990")
        await harness.wait_for_message(boris, "issued a refund")
        harness.create_customer("Vera").send_text("/human")
        await harness.wait_for_message(harness.desk, "Vera")
        assert len(harness.shop.writes) == 1

    return complete_conversations


@pytest.fixture(autouse=True)
def _temporary_working_directory(monkeypatch, tmp_path):
    """Prevent the CLI from reading a developer's .env file."""
    monkeypatch.chdir(tmp_path)


async def test_restore_of_backup_from_running_bot_resumes_conversations(database_url, create_harness, tmp_path):
    harness = await create_harness(has_models=False, database_url=database_url)
    complete_conversations = await start_conversations(harness)
    assert "Tickets: 2" in await run_cli("backup", data_dir=harness.data_dir, database_url=database_url)
    await harness.stop_bot()

    [backup_path] = tmp_path.glob("deskhand-*.zip")
    await run_cli("restore", backup_path.name, data_dir=tmp_path / "restored")
    await harness.start_bot(database_url=None, data_dir=tmp_path / "restored")
    await complete_conversations()


async def test_refund_paid_after_backup_is_not_paid_again_after_restore(create_harness, tmp_path):
    harness = await create_harness()
    _, card = await create_refund_request(harness)
    approve_data = next(button["callback_data"] for button in card.buttons if "4,990" in button["text"])
    order = dict(harness.shop.orders["41000"])
    await run_cli("backup", "old.zip", data_dir=harness.data_dir)
    await press_button(harness, harness.operator, card, data=approve_data)
    harness.shop.orders["41000"] = order  # simulates a shop whose orders do not report refunds

    await run_cli("restore", "old.zip", data_dir=tmp_path / "restored")
    await harness.restart_bot(data_dir=tmp_path / "restored")
    await harness.wait_until_idle()
    assert "has changed" in await press_button(harness, harness.operator, card, data=approve_data)
    restored_card = [message for message in harness.desk.bot_messages if message.buttons][-1]
    assert "backup" in restored_card.text
    await press_button(harness, harness.operator, restored_card, "4,990")
    assert len(harness.shop.get_call_params("refund")) == 2
    assert len(harness.shop.writes) == 1


async def test_request_that_was_taken_over_warns_after_restore(create_harness, tmp_path):
    harness = await create_harness()
    _, card = await create_refund_request(harness)
    await press_button(harness, harness.operator, card, "Take over")
    await run_cli("backup", "old.zip", data_dir=harness.data_dir)
    await run_cli("restore", "old.zip", data_dir=tmp_path / "restored")
    await harness.restart_bot(data_dir=tmp_path / "restored")
    await harness.wait_until_idle()
    assert "backup" in [message for message in harness.desk.bot_messages if message.buttons][-1].text


async def test_move_to_postgresql_preserves_pending_conversations(postgres_url, create_harness):
    harness = await create_harness(has_models=False)
    complete_conversations = await start_conversations(harness)
    settings = {"data_dir": harness.data_dir, "database_url": postgres_url}
    with pytest.raises(SetupError, match="another Deskhand is running"):
        await run_cli("move", **settings)
    with pytest.raises(SetupError, match="Run `deskhand move` first"):
        await harness.restart_bot(database_url=postgres_url)

    assert "Tickets: 2" in await run_cli("move", **settings)
    await harness.start_bot()
    await complete_conversations()
    with pytest.raises(SetupError, match="holds no data to move"):
        await run_cli("move", **settings)
    with pytest.raises(SetupError, match="moved to PostgreSQL"):
        await harness.restart_bot(database_url=None)


async def test_backup_to_missing_directory_raises_setup_error():
    with pytest.raises(SetupError, match="no directory backups"):
        await run_cli("backup", "backups")
