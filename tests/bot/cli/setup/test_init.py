from pathlib import Path

import pytest
from aiohttp.test_utils import RawTestServer

from bot.cli.init import run_init
from bot.sandbox import shop
from bot.sandbox.updates import Webhook
from bot.sandbox.users import create_group
from bot.settings import ENV_FILE, load_settings, read_env_file
from tests.storage.orders.fakes import FakeWooCommerce

PAIRING_COMMAND_PATTERN = r"(/start@\w+ \w+)\n"


@pytest.fixture
async def harness(create_harness, monkeypatch):
    harness = await create_harness(autostart=False)
    monkeypatch.setenv("TELEGRAM_API_URL", harness.telegram.url)
    original_poll = harness.telegram.updates.poll_updates

    async def poll_without_throttling(offset, limit, timeout_seconds):
        """Disable the fake's throttling, because these tests poll more often than Telegram allows."""
        harness.telegram.updates._last_poll_offset = -1
        return await original_poll(offset, limit, timeout_seconds)

    monkeypatch.setattr(harness.telegram.updates, "poll_updates", poll_without_throttling)
    return harness


async def start_init_with_token(terminal, harness):
    terminal.start_command(run_init)
    await terminal.answer_prompt("Token from", harness.telegram.token)


async def abort_after_desk_step(terminal):
    await terminal.wait_for_output("operators' language")
    assert await terminal.close_stdin() == "aborted"
    return read_env_file(ENV_FILE)


async def test_init_in_empty_directory_configures_bot_that_answers_queued_messages(terminal, harness):
    anna = harness.create_customer("Anna")
    anna.send_text("Where is my order 41000?")
    Path("my orders.csv").write_text(f"number,status,telegram_id,phone\n41000,shipped,{anna.id},+79160041000\n")
    owner = harness.create_member("Irina", "administrator", language="ru")

    await start_init_with_token(terminal, harness)
    owner.send_text((await terminal.wait_for_output(PAIRING_COMMAND_PATTERN))[1])
    await terminal.answer_prompt(r"language, en or ru \[ru\]")
    await terminal.answer_prompt("An export file", "'my orders.csv' ")
    await terminal.answer_prompt("country", "ru")
    await terminal.answer_prompt("The directory")
    await terminal.answer_prompt("Create knowledge")
    await terminal.answer_prompt("A price list")
    await terminal.answer_prompt("API key", "sandbox-model-key")
    await terminal.answer_prompt("Another OpenAI", f"{harness.models.url}/v1")
    await terminal.answer_prompt("cheap model")
    await terminal.answer_prompt("writes replies")
    assert await terminal.wait_for_exit() == 0

    assert ENV_FILE.stat().st_mode & 0o777 == 0o600
    assert harness.telegram.token not in terminal.output
    settings = load_settings()
    assert (settings.operator_chat_id, settings.admin_ids) == (harness.desk.id, {owner.id})
    assert (settings.desk_language, settings.shop_country, settings.knowledge_dir) == ("ru", "RU", Path("knowledge"))
    assert len(settings.link_secret.get_secret_value()) >= 32
    await harness.start_bot(**{name: getattr(settings, name) for name in settings.model_fields_set})
    await harness.wait_for_message(anna, "41000")


@pytest.mark.parametrize(
    ("path", "has_plain_permalinks"), [("/wp-admin/admin.php?page=wc-settings", False), ("", True)]
)
async def test_init_recognises_woocommerce_address(terminal, harness, path, has_plain_permalinks):
    woocommerce = FakeWooCommerce()
    woocommerce.has_plain_permalinks = has_plain_permalinks
    ENV_FILE.write_text(f"OPERATOR_CHAT_ID={harness.desk.id}\nADMIN_IDS=1\n")
    async with RawTestServer(woocommerce.handle_request) as server:
        await start_init_with_token(terminal, harness)
        await terminal.answer_prompt("Keep the group")
        await terminal.answer_prompt("operators' language")
        await terminal.answer_prompt("An export file", f"http://127.0.0.1:{server.port}{path}")
        await terminal.answer_prompt("Read/Write key", "ck_1")
        await terminal.answer_prompt("consumer secret", "cs_2")
        await terminal.answer_prompt("country")
        await terminal.wait_for_output("(?s)WooCommerce, 4 order.*4/6")
        assert read_env_file(ENV_FILE)["ORDERS_SOURCE"] == f"woocommerce+http://127.0.0.1:{server.port}"


async def test_init_accepts_only_current_code_in_private_group(terminal, harness):
    stranger = harness.create_customer("Mallory")
    stranger_in_other_group = stranger.join_group(create_group(harness.telegram, "Not ours"), "creator")
    stranger_in_other_group.send_text("/start@sandbox_support_bot")
    await start_init_with_token(terminal, harness)
    first_command = (await terminal.wait_for_output(PAIRING_COMMAND_PATTERN))[1]
    stranger_in_other_group.send_text("/start@sandbox_support_bot 0123456789")
    harness.operator.send_text("hello")

    harness.desk.username = "open_to_all"
    harness.admin.send_text(first_command)
    await terminal.wait_for_output("Anyone can join")
    harness.desk.username = None
    second_command = (await terminal.wait_for_output(PAIRING_COMMAND_PATTERN))[1]
    stranger_in_other_group.send_text(first_command)  # a code that leaked from the public group
    harness.create_member("Hidden", "administrator", is_anonymous=True).send_text(second_command)
    await terminal.wait_for_output("anonymously")
    harness.admin.in_private_chat.send_text((await terminal.wait_for_output(PAIRING_COMMAND_PATTERN))[1])
    await terminal.wait_for_output("not a group")
    harness.admin.send_text((await terminal.wait_for_output(PAIRING_COMMAND_PATTERN))[1])

    variables = await abort_after_desk_step(terminal)
    assert (variables["OPERATOR_CHAT_ID"], variables["ADMIN_IDS"]) == (str(harness.desk.id), str(harness.admin.id))


async def test_init_after_group_migration_saves_new_id(terminal, harness):
    owner = harness.admin.join_group(create_group(harness.telegram, "Basic", "group"), "creator")
    await start_init_with_token(terminal, harness)
    owner.send_text((await terminal.wait_for_output(PAIRING_COMMAND_PATTERN))[1])
    supergroup = owner.migrate_group()
    assert (await abort_after_desk_step(terminal))["OPERATOR_CHAT_ID"] == str(supergroup.id)


@pytest.mark.parametrize("rejection_reason", ["backlog", "webhook", "running bot"])
async def test_init_when_pairing_is_unavailable_prompts_for_chat_id(terminal, harness, monkeypatch, rejection_reason):
    updates = harness.telegram.updates
    if rejection_reason == "backlog":
        for index in range(120):
            harness.create_customer().send_text(f"Message {index}")
    elif rejection_reason == "webhook":
        updates.webhook = Webhook("http://127.0.0.1/hook", None)
    else:
        await harness.start_bot()
        monkeypatch.setenv("DATA_DIR", str(harness.data_dir))
    state_before = list(updates.pending), updates.webhook

    await start_init_with_token(terminal, harness)
    await terminal.answer_prompt("which follows #", "-100999")
    await terminal.wait_for_output("chat not found")
    await terminal.answer_prompt("which follows #", harness.desk.id)
    await terminal.answer_prompt("Which of them")

    variables = await abort_after_desk_step(terminal)
    assert (variables["OPERATOR_CHAT_ID"], variables["ADMIN_IDS"]) == (str(harness.desk.id), str(harness.admin.id))
    assert (updates.pending, updates.webhook) == state_before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
async def test_init_with_existing_env_preserves_its_lines(terminal, harness, encoding):
    other_lines = [
        "# Наш магазин",
        "OTHER_PROGRAM='a b'",
        "LINK_SECRET=the-old-long-secret",
        "RETENTION_DAYS=30 # a month",
    ]
    prompted_lines = [f"BOT_TOKEN={harness.telegram.token}", f"OPERATOR_CHAT_ID={harness.desk.id}", "ADMIN_IDS=1,2"]
    ENV_FILE.write_bytes("\r\n".join([*prompted_lines, *other_lines]).encode(encoding))
    ENV_FILE.chmod(0o644)
    password = "p@ss #1 '$x' ${HOME} \\n!"

    terminal.start_command(run_init)
    await terminal.answer_prompt(r"Token from.*\[set\]")
    await terminal.answer_prompt("Keep the group")
    await terminal.answer_prompt("language", "RU")
    await terminal.answer_prompt("An export file", harness.shop.url)
    await terminal.answer_prompt("Its key", password)
    await terminal.answer_prompt("country")
    await terminal.answer_prompt("Try again", "n")
    await terminal.wait_for_output("The directory")
    await terminal.close_stdin()

    assert set(other_lines + prompted_lines) <= set(ENV_FILE.read_text("utf-8").splitlines())
    assert ENV_FILE.stat().st_mode & 0o777 == 0o600
    settings = load_settings()
    assert (settings.orders_token.get_secret_value(), settings.desk_language) == (password, "ru")
    assert not harness.telegram.get_call_params("getUpdates")


async def test_init_with_invalid_answers_reports_each_and_prompts_again(terminal, harness):
    ENV_FILE.write_text("OPERATOR_CHAT_ID=@our_group\n")
    terminal.start_command(run_init)
    await terminal.answer_prompt("Clear OPERATOR_CHAT_ID")
    await terminal.answer_prompt("Token from", "my bot")
    await terminal.wait_for_output("should look like")
    await terminal.answer_prompt("Token from", "123:wrong")
    await terminal.wait_for_output("does not accept")
    await terminal.answer_prompt("Token from", f"Use this token to access the HTTP API: {harness.telegram.token}")
    harness.admin.send_text((await terminal.wait_for_output(PAIRING_COMMAND_PATTERN))[1])
    await terminal.answer_prompt("language", "de")
    await terminal.answer_prompt("DESK_LANGUAGE.*\n.*language", "en")
    await terminal.answer_prompt("An export file", "missing.csv")
    await terminal.answer_prompt("country")
    await terminal.answer_prompt("FAIL.*missing.csv.*\nTry again")
    await terminal.answer_prompt("An export file", harness.shop.url)
    await terminal.answer_prompt("Its key", shop.TOKEN)
    await terminal.answer_prompt("country")
    await terminal.answer_prompt("mapping file")
    await terminal.answer_prompt("The directory", "-")
    await terminal.answer_prompt("A price list")
    await terminal.answer_prompt("API key")
    await terminal.answer_prompt("Another OpenAI")
    assert await terminal.wait_for_exit() == 0
    assert not {"KNOWLEDGE_DIR", "OPENAI_API_KEY", "ORDERS_MAPPING"} & set(read_env_file(ENV_FILE))


async def test_init_with_unreachable_telegram_prompts_for_proxy(terminal, harness):
    harness.telegram.inject_fault("getMe", "html")
    await start_init_with_token(terminal, harness)
    await terminal.answer_prompt("cannot be reached.*\nProxy")
    await terminal.answer_prompt(r"Token from.*\[set\]")
    harness.admin.send_text((await terminal.wait_for_output(PAIRING_COMMAND_PATTERN))[1])
    assert (await abort_after_desk_step(terminal))["BOT_TOKEN"] == harness.telegram.token
