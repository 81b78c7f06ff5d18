import asyncio
import re
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bot.cli.doctor import run_doctor
from bot.sandbox import shop
from bot.sandbox.updates import Webhook
from bot.settings import reveal_secret
from tests.support.faults import ALWAYS

ORDERS_CSV = "Номер заказа;Статус;Телефон\n1;Отправлен;8 916 000-11-22\n2;Отменён;\n"


@pytest.fixture
async def harness(create_harness):
    return await create_harness(
        autostart=False, knowledge_files={"faq.csv": "question,answer\nHours?,9 to 5\n", "a.md": "# A\nText"}
    )


@pytest.fixture
def invoke_doctor(terminal, harness):
    async def configure_and_run(**overrides):
        settings = {
            "BOT_TOKEN": harness.telegram.token,
            "TELEGRAM_API_URL": harness.telegram.url,
            "OPERATOR_CHAT_ID": harness.settings.operator_chat_id,
            "ADMIN_IDS": harness.admin.id,
            "ORDERS_SOURCE": harness.shop.url,
            "ORDERS_TOKEN": shop.TOKEN,
            "KNOWLEDGE_DIR": harness.knowledge_dir,
            "DATA_DIR": harness.data_dir,
        } | overrides
        Path(".env").touch(mode=0o600)
        Path(".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        exit_code = await terminal.run_command(run_doctor)
        assert harness.telegram.token not in terminal.output
        return exit_code, terminal.output

    return configure_and_run


@pytest.fixture
def model_variables(harness):
    return {"OPENAI_API_KEY": "sandbox-model-key", "OPENAI_BASE_URL": f"{harness.models.url}/v1"}


@pytest.fixture
def closed_port():
    with socket.socket() as unused_socket:
        unused_socket.bind(("127.0.0.1", 0))
        yield unused_socket.getsockname()[1]


async def test_doctor_beside_running_bot_checks_everything_without_side_effects(
    invoke_doctor, harness, model_variables
):
    await harness.start_bot()
    await harness.wait_until(
        lambda: harness.telegram.get_call_params("getUpdates") and len(harness.telegram.command_menus) >= 5
    )
    call_counts_before = (
        len(harness.telegram.get_call_params("getUpdates")),
        len(harness.telegram.get_call_params("deleteWebhook")),
    )

    exit_code, report = await invoke_doctor(**model_variables)

    assert exit_code == 0, report
    for subject in ("Token", "Group", "Rights", "Privacy mode", "Admins", "Triage model", "Draft model", "Orders"):
        assert re.search(f"^ok +{subject}", report, re.MULTILINE), report
    assert re.search("^ok +Verifier", report, re.MULTILINE), report
    assert "2 file(s): 1 passage(s) and 1 approved answer(s)" in report
    assert (len(harness.models.get_call_params("triage")), len(harness.models.get_call_params("draft"))) == (1, 1)
    assert (
        len(harness.telegram.get_call_params("getUpdates")),
        len(harness.telegram.get_call_params("deleteWebhook")),
    ) == call_counts_before
    assert not any(chat.bot_messages for chat in harness.telegram.chats.values())
    assert await harness.send_and_wait(harness.create_customer(), "Hello")


FAULTS = {
    "revoked": (lambda harness: harness.telegram.inject_fault("getMe", 401), 1, "FAIL.*@BotFather"),
    "telegram down": (lambda harness: harness.telegram.inject_fault("getMe", "html"), 1, "FAIL.*PROXY_URL"),
    "kicked": (lambda harness: harness.admin.set_bot_status("kicked"), 1, "FAIL +Group.*kicked.*\n.*Add the bot"),
    "public": (lambda harness: setattr(harness.desk, "username", "open"), 1, "FAIL +Group.*Anyone.*\n.*Private"),
    "no admin": (lambda harness: harness.admin.set_bot_status("member"), 1, "FAIL +Privacy mode.*\n.*/setprivacy"),
    "no topics": (
        lambda harness: harness.admin.set_bot_status("administrator", frozenset()),
        1,
        "FAIL +Rights.*\n.*Manage Topics",
    ),
    "migrated": (lambda harness: harness.admin.migrate_group(), 0, r"warn +Group.*\n.*OPERATOR_CHAT_ID=-100\d+"),
    "blocked": (
        lambda harness: harness.admin.in_private_chat.set_bot_status("kicked"),
        0,
        "warn +Admins.*\n.*presses Start",
    ),
    "webhook set": (
        lambda harness: setattr(harness.telegram.updates, "webhook", Webhook("http://127.0.0.1/hook", None)),
        0,
        "warn +Webhook.*will remove",
    ),
    "shop down": (lambda harness: harness.shop.inject_fault("*", 500, times=ALWAYS), 1, "FAIL +Orders.*\n.*Fix"),
    "unreadable document": (
        lambda harness: (harness.knowledge_dir / "terms.doc").write_bytes(b"x"),
        1,
        "FAIL +Documents +terms.doc.*Save",
    ),
    "picture": (
        lambda harness: (harness.knowledge_dir / "logo.JPG").write_bytes(b"x"),
        0,
        "warn +Documents +logo.JPG is an image",
    ),
    "missing page": (
        lambda harness: (harness.knowledge_dir / "urls.txt").write_text(f"{harness.models.url}/delivery"),
        1,
        "FAIL +Documents +http.*/delivery answered HTTP 404",
    ),
}


@pytest.mark.parametrize("name", FAULTS)
async def test_doctor_with_fault_reports_fix_and_runs_other_checks(invoke_doctor, harness, name):
    inject_fault, expected_exit_code, pattern = FAULTS[name]
    inject_fault(harness)
    exit_code, report = await invoke_doctor()
    assert re.search(pattern, report), report
    assert exit_code == expected_exit_code
    assert re.search("ok +Storage", report)


@pytest.mark.parametrize(
    ("fault", "extra", "fix"),
    [(401, {}, "OPENAI_API_KEY"), (404, {}, "DRAFT_MODEL"), (429, {"code": "insufficient_quota"}, "Add credit")],
)
async def test_doctor_with_model_error_reports_fix(invoke_doctor, harness, model_variables, fault, extra, fix):
    harness.models.inject_fault("draft", fault, times=ALWAYS, **extra)
    exit_code, report = await invoke_doctor(**model_variables)
    assert exit_code == 1
    assert re.search(f"ok +Triage model.*\nFAIL +Draft model.*\n.*{fix}", report), report


async def test_doctor_with_unstructured_model_response_reports_fix(invoke_doctor, harness, model_variables):
    harness.models.script_responses("triage", "Sure! It is a question.")
    _, report = await invoke_doctor(**model_variables)
    assert re.search("FAIL +Triage model.*\n.*TRIAGE_MODEL.*structured output", report), report


async def test_doctor_with_order_file_describes_it(invoke_doctor):
    Path("orders.csv").write_text(ORDERS_CSV, "cp1251")
    _, report = await invoke_doctor(ORDERS_SOURCE="orders.csv")
    assert re.search("ok +Orders.*2 order", report), report
    assert re.search("ok +Columns.*Номер заказа.*Телефон", report)
    assert re.search("warn +Phones +1 of 2.*\n.*SHOP_COUNTRY", report)


async def test_doctor_lists_unread_columns_and_empty_fields(invoke_doctor):
    Path("orders.csv").write_text("Order,Status,Owed,Tracking,Courier notes\n1,new,5,,\n")
    _, report = await invoke_doctor(ORDERS_SOURCE="orders.csv")
    assert re.search("Not read +Owed; Courier notes\n", report), report
    assert re.search("Always empty +created_at, payment_status, total.*tracking_number", report), report


async def test_doctor_with_wrong_sql_column_does_not_blame_connection(invoke_doctor):
    with closing(sqlite3.connect("shop.db")) as connection:
        connection.execute("CREATE TABLE sales (id)")
    Path("mapping.toml").write_text(
        "[sql]\norder = 'SELECT id FROM sales WHERE id = :number'\nall = 'SELECT id, totl FROM sales'"
    )
    _, report = await invoke_doctor(ORDERS_SOURCE="sqlite:///shop.db", ORDERS_MAPPING="mapping.toml")
    assert re.search("FAIL +Orders.*sql.all names a column.*totl", report), report
    assert "credential" not in report


async def test_doctor_without_settings_names_each_missing_one(terminal):
    assert await terminal.run_command(run_doctor) == 1
    assert re.search("(?s)BOT_TOKEN is not set.*ORDERS_SOURCE is not set.*KNOWLEDGE_DIR", terminal.output)
    assert not list(Path().iterdir())


async def test_doctor_with_invalid_locations_and_readable_env_reports_each(invoke_doctor, closed_port):
    Path(".env").touch()
    Path(".env").chmod(0o644)
    database_url = f"postgresql://shop:hunter2@127.0.0.1:{closed_port}/shop"
    _, report = await invoke_doctor(KNOWLEDGE_DIR="nowhere", DATA_DIR=".env/data", DATABASE_URL=database_url)
    for pattern in ("FAIL +Documents.*nowhere", "FAIL +Storage", "FAIL +Database", "chmod 600"):
        assert re.search(pattern, report), report
    assert "hunter2" not in report


async def test_doctor_with_reachable_postgres_reports_ok(invoke_doctor, postgres_url):
    _, report = await invoke_doctor(DATABASE_URL=postgres_url)
    assert re.search("ok +Database", report), report


@pytest.fixture
def forced_proxy(monkeypatch):
    """Apply PROXY_URL to the fake servers too, although loopback addresses normally bypass it."""
    for module_name in ("bot.telegram.client", "bot.llm.models"):
        monkeypatch.setattr(f"{module_name}.get_proxy_url", lambda settings, url: reveal_secret(settings.proxy_url))


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_doctor_with_unreachable_proxy_reports_failure(
    invoke_doctor, model_variables, forced_proxy, closed_port, scheme
):
    exit_code, report = await invoke_doctor(
        PROXY_URL=f"{scheme}://user:hunter2@127.0.0.1:{closed_port}", **model_variables
    )
    assert exit_code == 1
    assert re.search("FAIL +Telegram.*PROXY_URL", report), report
    assert re.search("FAIL +Triage model.*\n.*PROXY_URL", report), report
    assert "hunter2" not in report


async def test_doctor_with_proxy_tunnels_telegram_requests(invoke_doctor, harness, forced_proxy):
    tunnel_targets = []

    async def copy_stream(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def handle_connect(reader, writer):
        tunnel_targets.append((await reader.readuntil(b"\r\n\r\n")).split()[1].decode())
        upstream_reader, upstream_writer = await asyncio.open_connection(
            *harness.telegram.url.removeprefix("http://").split(":")
        )
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(copy_stream(reader, upstream_writer), copy_stream(upstream_reader, writer))

    async with await asyncio.start_server(handle_connect, "127.0.0.1", 0) as proxy:
        exit_code, report = await invoke_doctor(PROXY_URL=f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
    assert exit_code == 0, report
    assert set(tunnel_targets) == {harness.telegram.url.removeprefix("http://")}


async def test_doctor_reports_misspelled_setting_and_unknown_status(invoke_doctor):
    Path("orders.csv").write_text("Order,Status\n1,With courier\n2,shipped\n")
    _, report = await invoke_doctor(TIMEZONE="Europe/London", POSTGRES_PASSWORD="x", ORDERS_SOURCE="orders.csv")
    assert "Did you mean TIME_ZONE?" in report
    assert "POSTGRES_PASSWORD" not in report
    assert "as written: “With courier”." in report


async def test_doctor_names_only_phone_of_unrelated_buyers(invoke_doctor):
    rows = [f"{number},Buyer {number},+79160000000" for number in range(100, 108)]
    rows += [f"{number},Relative {number % 3},+79160001122" for number in range(200, 220)]
    Path("orders.csv").write_text("\n".join(["number,name,phone", *rows, ""]))
    _, output = await invoke_doctor(ORDERS_SOURCE="orders.csv")
    assert "+79160000000" in output
    assert "+79160001122" not in output


async def test_doctor_with_order_api_names_shared_phone_that_customer_offered(invoke_doctor, harness):
    courier = harness.create_customer(phone="+79160000000")
    for number in range(41000, 41008):
        harness.shop.add_order(str(number), customer={"name": f"Buyer {number}", "phone": courier.phone})
    await harness.start_bot()
    await harness.send_and_wait(courier, "Where is order 41000?")
    courier.share_contact()
    await harness.wait_until_idle()
    _, output = await invoke_doctor()
    assert courier.phone in output


async def test_doctor_with_misspelled_text_key_suggests_key(invoke_doctor):
    Path("texts.toml").write_text('[en]\nwelcom = "Hi"')
    _, report = await invoke_doctor(TEXTS_FILE="texts.toml")
    assert re.search("FAIL +Texts.*Did you mean welcome", report), report


@pytest.mark.parametrize(
    ("problems", "expected_text"), [([], "passed 3 of 3 wrong drafts"), (["No."], "rejected a correct draft")]
)
async def test_doctor_with_indiscriminate_verifier_fails(
    invoke_doctor, harness, model_variables, problems, expected_text
):
    harness.models.script_responses("verdict", problems=problems)
    exit_code, report = await invoke_doctor(**model_variables)
    assert exit_code == 1
    assert re.search(f"FAIL +Verifier.*{expected_text}.*\n.*TRIAGE_MODEL", report), report


@pytest.mark.parametrize(
    ("meanings", "pattern"), [(["delivery"], "ok +Embeddings"), (None, "warn +Embeddings.*404.*\n.*EMBEDDING_MODEL")]
)
async def test_doctor_reports_whether_embeddings_work(invoke_doctor, harness, model_variables, meanings, pattern):
    harness.models.meanings = meanings
    _, report = await invoke_doctor(**model_variables)
    assert re.search(pattern, report), report
