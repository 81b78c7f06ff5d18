"""Installs the last commit as a user would without the lock file, and holds a conversation with that install."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.scenarios.setup_steps import KNOWLEDGE_FILES

REPOSITORY_URL = Path(__file__).parents[2].as_uri()
pytestmark = [pytest.mark.install, pytest.mark.timeout(1200)]


@pytest.fixture
def deskhand_executable(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "--quiet", f"git+{REPOSITORY_URL}"], check=True)
    return tmp_path / "venv/bin/deskhand"


def write_env_file(directory, settings):
    values = {
        "BOT_TOKEN": settings.bot_token.get_secret_value(),
        "TELEGRAM_API_URL": settings.telegram_api_url,
        "OPERATOR_CHAT_ID": settings.operator_chat_id,
        "OPENAI_BASE_URL": settings.openai_base_url,
        "ORDERS_SOURCE": settings.orders_source,
        "ORDERS_TOKEN": settings.orders_token.get_secret_value(),
        "KNOWLEDGE_DIR": settings.knowledge_dir,
    }
    (directory / ".env").write_text("".join(f"{name}={value}\n" for name, value in values.items()))


async def test_install_from_git_url_answers_and_hands_off(deskhand_executable, create_harness, tmp_path, monkeypatch):
    monkeypatch.setattr("tests.support.waiting.WAIT_TIMEOUT", 90)  # the first start compiles every module
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES, autostart=False)
    write_env_file(tmp_path, harness.settings)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    process = await asyncio.create_subprocess_exec(deskhand_executable, "run", cwd=tmp_path, env=environment)
    try:
        anna = harness.create_customer()
        harness.shop.add_order("41000", anna)
        anna.send_text("Where is my order 41000?")
        await harness.wait_for_message(anna, "TRK41000RU")
        anna.send_text("What is your returns policy?")
        await harness.wait_for_message(anna, "14 days")
        anna.send_text("/human The box is open")
        harness.operator.send_reply(await harness.wait_for_message(harness.desk, "The box is open"), "This is Olga")
        await harness.wait_for_message(anna, "This is Olga")
    finally:
        process.terminate()
        exit_code = await process.wait()
    assert exit_code == 0
