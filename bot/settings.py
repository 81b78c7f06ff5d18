"""Loads and validates the settings from the environment and `.env`."""

import io
import os
import re
from decimal import Decimal
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeVar
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

from dotenv.parser import parse_stream
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from graph.domain.working_hours import WorkingHours
from graph.errors import SetupError
from storage.file_readers import read_text
from storage.orders.mapping import OrderMapping, load_mapping

T = TypeVar("T")

ENV_FILE = Path(".env")
HTTP_SCHEMES = ("http", "https")
MIN_LINK_SECRET_LENGTH = 16
MAX_SHOP_NAME_LENGTH = 100


class Address(NamedTuple):
    host: str
    port: int


class InvalidSettingError(SetupError):
    """The setting `setting_name` has an invalid value. The message omits the value, which may be a secret."""

    def __init__(self, setting_name: str, reason: str) -> None:
        super().__init__(f"{setting_name}: {reason}")
        self.setting_name = setting_name

    @classmethod
    def from_validation_error(cls, error: ValidationError) -> Self:
        """Describe the first invalid field of `error`."""
        details = error.errors()[0]
        return cls(str(details["loc"][0]).upper(), details["msg"].removeprefix("Value error, "))


def _parse_address(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    host, _, port = value.rpartition(":")
    if not port.isdecimal() or not 0 < int(port) < 2**16 or "/" in host:
        raise ValueError("write a port, or a host and a port, like 127.0.0.1:8080")
    return Address(host.strip("[]") or "127.0.0.1", int(port))


def _parse_user_ids(value: Any) -> Any:
    user_ids = re.findall(r"[^\s,;\[\]]+", value) if isinstance(value, str) else value
    if not all(str(user_id).isdecimal() for user_id in user_ids):
        raise ValueError("write Telegram user ids, which are numbers, with commas between: 1234567, 7654321")
    return user_ids


def _parse_group_id(value: Any) -> Any:
    group_id = re.sub("[−–—]", "-", str(value))
    if not re.fullmatch(r"-\d{1,16}", group_id):
        raise ValueError("a group's id is a negative number, like -1001234567890; `deskhand init` finds it")
    return group_id


def _parse_working_hours(value: Any) -> Any:
    return WorkingHours.parse_schedule(value) if isinstance(value, str) else value


def _resolve_time_zone(value: Any) -> Any:
    """Return the IANA name that matches `value`, ignoring case."""
    if not isinstance(value, str) or value == "UTC":
        return value
    for zone_name in available_timezones():
        if zone_name.lower() == value.lower():
            return zone_name
    raise ValueError("name a zone like Europe/Moscow or America/New_York")


def _build_url_validator(example: str, *schemes: str) -> AfterValidator:
    """Return a validator that accepts an absolute URL with one of `schemes`, and suggests `example` otherwise."""

    def check_url(value: str | SecretStr) -> str | SecretStr:
        url = value.get_secret_value() if isinstance(value, SecretStr) else value
        try:
            parts = urlsplit(url)
            is_valid = parts.scheme in schemes and parts.hostname and parts.port != 0 and not re.search(r"\s", url)
        except ValueError:  # its message could quote a password
            is_valid = False
        if not is_valid:
            raise ValueError(f"write a whole address, like {example}")
        return value

    return AfterValidator(check_url)


def _check_database_url(value: SecretStr) -> SecretStr:
    if not re.match(r"postgres(ql)?(\+\w+)?://", value.get_secret_value()):
        raise ValueError("write it like postgresql://user:password@host/name, or leave it empty for SQLite")
    return value


def _check_secret_length(value: SecretStr) -> SecretStr:
    # One signed link is enough to brute-force a short secret offline.
    if len(value.get_secret_value()) < MIN_LINK_SECRET_LENGTH:
        raise ValueError(
            f"use at least {MIN_LINK_SECRET_LENGTH} random characters, such as `openssl rand -hex 32` prints"
        )
    return value


def _reject_escaped_path(value: Any) -> Any:
    r"""Reject the control characters that dotenv decodes from a double-quoted Windows path such as "C:\new"."""
    if isinstance(value, str) and re.search(r"[\a\b\f\n\r\t\v]", value):
        raise ValueError("a backslash in double quotes is an escape; write the path without quotes")
    return value


ListenAddress = Annotated[Address | None, NoDecode, BeforeValidator(_parse_address)]
UserPath = Annotated[Path, BeforeValidator(_reject_escaped_path), AfterValidator(Path.expanduser)]


class Settings(BaseSettings):
    """Each field's name, in upper case, is its environment variable, and is part of the public interface."""

    model_config = SettingsConfigDict(env_ignore_empty=True, extra="ignore", frozen=True, allow_inf_nan=False)

    bot_token: SecretStr | None = None
    operator_chat_id: Annotated[int, BeforeValidator(_parse_group_id)] | None = None
    admin_ids: Annotated[frozenset[int], NoDecode, BeforeValidator(_parse_user_ids)] = frozenset()
    telegram_api_url: Annotated[str, _build_url_validator("http://127.0.0.1:8081", *HTTP_SCHEMES)] | None = None
    proxy_url: Annotated[SecretStr, _build_url_validator("socks5://host:1080", "http", "socks5")] | None = None

    openai_api_key: SecretStr | None = None
    openai_base_url: Annotated[str, _build_url_validator("http://127.0.0.1:11434/v1", *HTTP_SCHEMES)] | None = None
    triage_model: str = "gpt-5.6-luna"
    draft_model: str = "gpt-5.6-terra"
    embedding_model: str = "text-embedding-3-small"
    voice_model: str = "gpt-transcribe"
    model_timeout: float = Field(10, gt=0)
    daily_budget_usd: float = Field(10, ge=0)

    orders_source: Annotated[str, BeforeValidator(_reject_escaped_path)] | None = None
    orders_token: SecretStr | None = None
    orders_mapping: UserPath | None = None
    order_poll_interval: float = Field(600, gt=0)
    shop_country: str | None = None
    link_secret: Annotated[SecretStr, AfterValidator(_check_secret_length)] | None = None
    knowledge_dir: UserPath | None = None
    catalog_source: Annotated[str, BeforeValidator(_reject_escaped_path)] | None = None

    shop_name: Annotated[str, Field(max_length=MAX_SHOP_NAME_LENGTH)] | None = None
    texts_file: UserPath | None = None

    desk_language: Annotated[Literal["en", "ru"], BeforeValidator(str.lower)] = "en"
    time_zone: Annotated[ZoneInfo, BeforeValidator(_resolve_time_zone)] = ZoneInfo("UTC")
    working_hours: Annotated[WorkingHours | None, NoDecode, BeforeValidator(_parse_working_hours)] = None
    admin_approval_above: Decimal | None = Field(None, ge=0)

    data_dir: UserPath = Path("data")
    retention_days: int = Field(365, ge=1)
    database_url: Annotated[SecretStr, AfterValidator(_check_database_url)] | None = None
    webhook_url: Annotated[str, _build_url_validator("https://bot.example.com/telegram", *HTTP_SCHEMES)] | None = None
    webhook_listen: ListenAddress = None
    monitor_listen: ListenAddress = None

    @property
    def has_model_server(self) -> bool:
        return bool(self.openai_api_key or self.openai_base_url)

    @field_validator("*", mode="before")
    @classmethod
    def _strip_whitespace(cls, value: Any) -> Any:
        return value.strip() if isinstance(value, str) else value


def read_env_file(path: Path) -> dict[str, str]:
    """Return the variables of the file `path` by upper-case name, or none if the file does not exist.

    This calls python-dotenv's parser directly. The `env_file` option of pydantic-settings would expand `${NAME}` in a
    password, and would skip a malformed line, leaving a limit such as ADMIN_APPROVAL_ABOVE unset.
    """
    if not path.is_file():
        return {}
    variables = {}
    for binding in parse_stream(io.StringIO(read_text(path), newline=None)):
        if binding.key and binding.value is not None:
            variables[binding.key.upper()] = binding.value
        elif binding.key or binding.error:
            # A binding starts at the blank lines that precede it.
            source_text, first_line_number = binding.original
            line_number = first_line_number + source_text.removesuffix(source_text.lstrip()).count("\n")
            raise SetupError(f"{path}, line {line_number}: write it as NAME=value, with any quote closed.")
    return variables


def load_settings(path: Path = ENV_FILE, **overrides: Any) -> Settings:
    """Load the settings. `overrides` take precedence over the environment, and the environment over the file `path`."""
    file_values: dict[str, Any] = {
        name.lower(): value
        for name, value in read_env_file(path).items()
        if value.strip() and name.lower() in Settings.model_fields and not os.environ.get(name)
    }
    try:
        return Settings(**file_values | overrides)
    except ValidationError as error:
        raise InvalidSettingError.from_validation_error(error) from None


def load_selected_settings(name_prefixes: tuple[str, ...]) -> Settings:
    """Load the settings whose names start with one of `name_prefixes`, and leave the others at their defaults."""
    defaults = {
        name: field.default for name, field in Settings.model_fields.items() if not name.startswith(name_prefixes)
    }
    return load_settings(**defaults)


def require_setting(value: T | None, name: str) -> T:
    """Return `value`, or raise SetupError for the setting `name` if it is None.

    No field of Settings is mandatory, so that each command requires only the settings that it uses.
    """
    if value is None:
        raise SetupError(f"{name} is not set. Put it in .env or the environment, or run `deskhand init`.")
    return value


def reveal_secret(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None


def get_order_source_arguments(settings: Settings) -> tuple[str, str | None, OrderMapping]:
    """Return the `address`, `token` and `mapping` arguments of the functions in `storage.orders.factory`."""
    address = require_setting(settings.orders_source, "ORDERS_SOURCE")
    mapping = load_mapping(settings.orders_mapping, settings.shop_country, settings.time_zone)
    return address, reveal_secret(settings.orders_token), mapping


def get_proxy_url(settings: Settings, url: str | None) -> str | None:
    """Return the proxy for requests to `url`, where a `url` of None means the service's public endpoint.

    Return None for a host on this machine or its private network, which a remote proxy could not reach.
    """
    host = urlsplit(url).hostname if url else None
    if host and _is_private_host(host):
        return None
    return reveal_secret(settings.proxy_url)


def _is_private_host(host: str) -> bool:
    try:
        return ip_address(host).is_private
    except ValueError:
        return "." not in host or host.endswith((".local", ".internal"))
