import errno
import re
from pathlib import Path
from unittest.mock import patch

import pytest

from bot.settings import Address, InvalidSettingError, Settings, load_settings
from graph.errors import SetupError

ENV_EXAMPLE_PATH = Path(__file__).parents[2] / ".env.example"
CANONICAL_ENV = "BOT_TOKEN=1:a$b${c}\nOPERATOR_CHAT_ID=-100123\nADMIN_IDS=1,2\nKNOWLEDGE_DIR=Документы магазина\n"


@pytest.fixture
def load_env_text(tmp_path):
    def write_and_load(text, encoding="utf-8"):
        (tmp_path / ".env").write_bytes(text.encode(encoding))
        return load_settings(tmp_path / ".env")

    return write_and_load


def test_env_example_lists_every_setting_with_default(load_env_text):
    uncommented = re.sub(r"(?m)^# (?=\w+=)", "", ENV_EXAMPLE_PATH.read_text())
    assert sorted(re.findall(r"(?m)^(\w+)=", uncommented.lower())) == sorted(Settings.model_fields)
    assert load_env_text(uncommented) == Settings()
    assert load_env_text("") == Settings()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_load_settings_with_crlf_and_optional_bom_reads_literal_values(load_env_text, encoding):
    settings = load_env_text(CANONICAL_ENV.replace("\n", "\r\n"), encoding)
    assert settings.bot_token.get_secret_value() == "1:a$b${c}"
    assert (settings.operator_chat_id, settings.admin_ids) == (-100123, {1, 2})
    assert settings.knowledge_dir == Path("Документы магазина")


def test_load_settings_ignores_quotes_whitespace_and_comments(load_env_text):
    loosely_formatted_env = """
        # Telegram
        export bot_token = ' 1:a$b${c} '
        OPERATOR_CHAT_ID=−100123   # the desk
        ADMIN_IDS="1; 2,"
        OPENAI_API_KEY= # later
        KNOWLEDGE_DIR="Документы магазина"
        POSTGRES_PASSWORD=for-compose"""
    assert load_env_text(loosely_formatted_env) == load_env_text(CANONICAL_ENV)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1251"])
def test_load_settings_with_other_encoding_equals_utf8(load_env_text, encoding):
    assert load_env_text(CANONICAL_ENV, encoding) == load_env_text(CANONICAL_ENV)


def test_load_settings_without_read_permission_reports_cause(tmp_path):
    (tmp_path / ".env").touch()
    # The error is injected, because a file mode does not restrict root.
    with (
        patch.object(Path, "open", side_effect=PermissionError(errno.EACCES, "Permission denied")),
        pytest.raises(SetupError, match=r"\.env: Permission denied"),
    ):
        load_settings(tmp_path / ".env")


@pytest.mark.parametrize("value", [r"C:\new\table.xlsx", r"'C:\new\table.xlsx'", r'"C:\\new\\table.xlsx"'])
def test_load_settings_with_windows_path_keeps_backslashes(load_env_text, value):
    assert load_env_text(f"ORDERS_SOURCE={value}").orders_source == r"C:\new\table.xlsx"


def test_load_settings_prefers_nonempty_environment_over_file(load_env_text, monkeypatch):
    monkeypatch.setenv("ADMIN_IDS", "3")
    monkeypatch.setenv("OPERATOR_CHAT_ID", "")
    assert (load_env_text(CANONICAL_ENV).admin_ids, load_env_text(CANONICAL_ENV).operator_chat_id) == ({3}, -100123)


def test_load_settings_normalizes_listen_addresses_and_time_zone(load_env_text):
    settings = load_env_text("MONITOR_LISTEN=9090\nWEBHOOK_LISTEN=[::]:8080\nTIME_ZONE=europe/moscow")
    assert (settings.monitor_listen, settings.webhook_listen) == (Address("127.0.0.1", 9090), Address("::", 8080))
    assert settings.time_zone.key == "Europe/Moscow"


@pytest.mark.parametrize(
    ("line", "expected_hint"),
    [
        ("OPERATOR_CHAT_ID=1001234567890", "negative number"),
        ("OPERATOR_CHAT_ID=@desk", "negative number"),
        ("ADMIN_IDS=@anna", "numbers"),
        ("TIME_ZONE=MSK", "Europe/Moscow"),
        ("TIME_ZONE=Europe", "Europe/Moscow"),
        ("WORKING_HOURS=weekdays", "Mon-Fri"),
        ("OPENAI_BASE_URL=localhost:11434", "http://"),
        ("TELEGRAM_API_URL=http://", "http://"),
        ("WEBHOOK_URL=bot.example.com", "https://"),
        ("PROXY_URL=socks5://me:hunter2/@host:1080", "socks5://"),
        ("DATABASE_URL=mysql://me:hunter2@host/shop", "postgresql://"),
        ("MONITOR_LISTEN=yes", "127.0.0.1:8080"),
        ("DAILY_BUDGET_USD=nan", "number"),
        ("RETENTION_DAYS=0", "greater"),
        (r'ORDERS_SOURCE="C:\new\table.xlsx"', "without quotes"),
        (r'DATA_DIR="C:\bot"', "without quotes"),
    ],
)
def test_load_settings_with_invalid_value_raises_one_line_naming_setting(load_env_text, line, expected_hint):
    setting_name = line.partition("=")[0]
    with pytest.raises(InvalidSettingError, match=rf"\A{setting_name}: .*{expected_hint}.*\Z") as raised:
        load_env_text(line)
    assert raised.value.setting_name == setting_name
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("line", ["BOT_TOKEN: 1:a", "BOT_TOKEN='1:a", "1:a"])
def test_load_settings_with_malformed_line_reports_line_number(load_env_text, line):
    with pytest.raises(SetupError, match="line 3: write it as NAME=value"):
        load_env_text(f"ADMIN_IDS=1\n\n{line}\n")
