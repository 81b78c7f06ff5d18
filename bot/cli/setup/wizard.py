"""The prompts of `deskhand init`. Each step is validated and saved at once, so an interrupted run keeps its answers."""

import asyncio
import os
import re
import secrets
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import typer
from aiogram.types import User
from pydantic import SecretStr, ValidationError

from bot.cli.setup.env_file import save_variables
from bot.cli.setup.findings import FindingStream, collect_findings, count_findings, print_findings
from bot.cli.setup.model_checks import check_models
from bot.cli.setup.pairing import DeskCandidate, PairingUnavailableError, fetch_desk_candidate, pair_desk
from bot.cli.setup.shop_checks import check_catalog, check_documents, check_orders
from bot.cli.setup.telegram_checks import TelegramUnreachableError, open_bot
from bot.settings import InvalidSettingError, Settings, load_settings
from graph.errors import SetupError
from storage.db.directory_lock import lock_directory
from storage.orders.sources.detection import detect_platform_address

CLEAR_ANSWER = "-"
_TOKEN_PATTERN = re.compile(r"\d+:[\w-]+", re.ASCII)
_PLAIN_URL = re.compile("https?://")
_TOKEN_QUESTIONS = {
    "woocommerce": "A Read/Write key (ck_…) from WooCommerce → Settings → Advanced → REST API",
    "shopify": "The Shopify app's CLIENT_ID:CLIENT_SECRET",
    "retailcrm": "The RetailCRM API key",
}


class Wizard:
    def __init__(self) -> None:
        self._settings = _load_or_repair_settings()
        self._unsaved_variables: dict[str, str] = {}

    def run_steps(self) -> None:
        typer.echo(
            f"Enter keeps what is in brackets, and {CLEAR_ANSWER} clears it. Answers are saved to .env as you go."
        )
        steps: dict[str, Callable[[], None]] = {
            "The bot": self._configure_bot,
            "The operators' group": self._configure_desk,
            "Orders": lambda: self._prompt_until_valid("Orders", self._prompt_orders, check_orders),
            "Documents": lambda: self._prompt_until_valid("Documents", self._prompt_documents, check_documents),
            "Catalog": lambda: self._prompt_until_valid("Catalog", self._prompt_catalog, check_catalog),
            "Models": lambda: self._prompt_until_valid("Models", self._prompt_models, check_models),
        }
        self._save_changes()  # detects an unwritable directory before the first prompt
        for step_number, (title, run_step) in enumerate(steps.items(), 1):
            typer.secho(f"\n{step_number}/{len(steps)} {title}", bold=True)
            run_step()
            self._save_changes()

    def _configure_bot(self) -> None:
        # Replacing an existing secret would invalidate every link that the shop has sent.
        self._set_value("LINK_SECRET", self._get_value("LINK_SECRET") or secrets.token_hex(32))
        while True:
            answer = self._prompt_setting("BOT_TOKEN", "Token from @BotFather (send it /newbot)", is_secret=True)
            if token_match := _TOKEN_PATTERN.search(answer):
                self._set_value("BOT_TOKEN", token_match[0])
            try:
                bot_user = asyncio.run(_fetch_bot_user(self._settings))
            except SetupError as error:
                _print_warning(error)
                if isinstance(error, TelegramUnreachableError):
                    question = "Proxy, if Telegram is blocked here (http://host:port)"
                    self._prompt_setting("PROXY_URL", question, is_secret=True)
            else:
                typer.echo(f"This is @{bot_user.username}.")
                return

    def _configure_desk(self) -> None:
        settings = self._settings
        suggested_language = ""
        is_configured = settings.operator_chat_id and settings.admin_ids
        question = f"Keep the group {settings.operator_chat_id} and its admins?"
        if not (is_configured and typer.confirm(question, default=True)):
            desk, admin = self._select_desk_and_admin()
            self._set_value("OPERATOR_CHAT_ID", str(desk.chat_id))
            self._set_value("ADMIN_IDS", ",".join(map(str, sorted({*settings.admin_ids, admin.id}))))
            self._save_changes()
            typer.echo(f"The group is “{desk.title}”, and {admin.full_name} ({admin.id}) is an admin.")
            if "desk_language" not in settings.model_fields_set and (admin.language_code or "").startswith("ru"):
                suggested_language = "ru"
        self._prompt_setting("DESK_LANGUAGE", "The operators' language, en or ru", suggestion=suggested_language)

    def _select_desk_and_admin(self) -> tuple[DeskCandidate, User]:
        """Pair by a one-time code, or prompt for the chat id if pairing is unavailable or interrupted."""
        try:
            self._ensure_bot_stopped()
            desk = asyncio.run(pair_desk(self._settings))
        except (PairingUnavailableError, KeyboardInterrupt) as reason:
            typer.echo(f"The group cannot be found from a message: {str(reason) or 'you stopped the wait'}.")
            desk = self._prompt_desk_id()
            return desk, _prompt_admin(desk.admin_candidates)
        return desk, desk.admin_candidates[0]

    def _ensure_bot_stopped(self) -> None:
        """Raise PairingUnavailableError if DATA_DIR cannot be locked, as when a running bot holds its lock."""
        if self._settings.data_dir.is_dir():
            try:
                with lock_directory(self._settings.data_dir):
                    return
            except SetupError:
                raise PairingUnavailableError("the bot is running, or DATA_DIR cannot be written") from None

    def _prompt_desk_id(self) -> DeskCandidate:
        typer.echo("Add the bot to the group as an administrator, and open the group at https://web.telegram.org/a/.")
        while True:
            chat_id = typer.prompt("The group's id, which follows # in the address (-100…)", type=int)
            try:
                desk = asyncio.run(fetch_desk_candidate(self._settings, chat_id))
                if not desk.admin_candidates:
                    raise SetupError("Its administrators are all hidden. Turn off Remain Anonymous in your rights.")
            except SetupError as error:
                _print_warning(error)
            else:
                return desk

    def _prompt_orders(self, is_retry: bool) -> None:
        may_contain_password = "@" in self._get_value("ORDERS_SOURCE")
        question = "An export file, a SQL URL or the shop's URL"
        source = self._prompt_setting(
            "ORDERS_SOURCE", question, is_secret=may_contain_password, normalize=_normalize_path
        )
        is_http = bool(re.match(r"(\w+\+)?https?://", source))
        is_sql = "://" in source and not is_http
        if is_http:
            self._prompt_shop_token(source)
        question = "The country of phones that have no country code (RU, GB…), if any"
        self._prompt_setting("SHOP_COUNTRY", question, normalize=str.upper)
        if is_retry or is_sql:
            question = "A mapping file with your columns or SQL query, if any"
            self._prompt_setting("ORDERS_MAPPING", question, normalize=_normalize_path)

    def _prompt_shop_token(self, source: str) -> None:
        """Prompt for ORDERS_TOKEN. If `source` is the plain URL of a platform, add the platform to ORDERS_SOURCE."""
        if _PLAIN_URL.match(source) and (platform_address := asyncio.run(detect_platform_address(source))):
            source = self._set_platform_address(platform_address)
        question = _TOKEN_QUESTIONS.get(source.partition("+")[0], "Its key or token, if it needs one")
        token = self._prompt_setting("ORDERS_TOKEN", question, is_secret=True)
        if _PLAIN_URL.match(source) and token.startswith("ck_"):
            source = self._set_platform_address(f"woocommerce+{source}")
        if source.startswith("woocommerce+") and token and ":" not in token:
            secret = typer.prompt("The consumer secret (cs_…)", hide_input=sys.stdin.isatty())
            self._set_value("ORDERS_TOKEN", f"{token}:{secret.strip()}")

    def _set_platform_address(self, address: str) -> str:
        self._set_value("ORDERS_SOURCE", address)
        typer.echo(f"The platform is recognised, so ORDERS_SOURCE is {address}.")
        return address

    def _prompt_documents(self, is_retry: bool) -> None:
        suggestion = "" if self._settings.knowledge_dir else "knowledge"
        directory = self._prompt_setting(
            "KNOWLEDGE_DIR", "The directory with the shop's policies", suggestion=suggestion, normalize=_normalize_path
        )
        if directory and not os.path.lexists(directory) and typer.confirm(f"Create {directory}?", default=True):
            with suppress(OSError):  # check_documents reports the missing directory
                Path(directory).mkdir(parents=True)

    def _prompt_catalog(self, is_retry: bool) -> None:
        is_platform = self._get_value("ORDERS_SOURCE").partition("+")[0] in _TOKEN_QUESTIONS
        if is_retry or not is_platform or self._settings.catalog_source:  # a platform supplies its own products
            question = "A price list, a product export or a feed's URL, if you have one"
            self._prompt_setting("CATALOG_SOURCE", question, normalize=_normalize_path)

    def _prompt_models(self, is_retry: bool) -> None:
        self._prompt_setting("OPENAI_API_KEY", "OpenAI API key, if you have one", is_secret=True)
        base_url = self._prompt_setting("OPENAI_BASE_URL", "Another OpenAI-compatible server, if any (https://…/v1)")
        if base_url or is_retry:
            self._prompt_setting("TRIAGE_MODEL", "The cheap model, which sorts messages and checks replies")
            self._prompt_setting("DRAFT_MODEL", "The model that writes replies")
        if is_retry:
            self._prompt_setting("PROXY_URL", "Proxy, if the server is blocked here (http://host:port)", is_secret=True)

    def _prompt_until_valid(
        self, subject: str, show_prompts: Callable[[bool], None], run_check: Callable[[Settings], FindingStream]
    ) -> None:
        """Call `show_prompts(is_retry)` until `run_check` finds no failure or the user declines to retry."""
        is_retry = False
        while True:
            show_prompts(is_retry)
            findings = asyncio.run(collect_findings(subject, run_check(self._settings)))
            print_findings(findings)
            if not count_findings(findings, "FAIL") or not typer.confirm("Try again?", default=True):
                return
            is_retry = True

    def _prompt_setting(
        self,
        name: str,
        question: str,
        *,
        is_secret: bool = False,
        suggestion: str = "",
        normalize: Callable[[str], str] = str,
    ) -> str:
        """Prompt until the setting `name` has a valid value, and return it.

        An empty answer selects `suggestion`, or else the current value. CLEAR_ANSWER clears the setting.
        """
        default = suggestion or self._get_value(name)
        label = f"{question} [{'set' if is_secret else default}]" if default else question
        while True:
            answer = typer.prompt(label, default="", show_default=False, hide_input=is_secret and sys.stdin.isatty())
            # A path dragged onto a terminal, or a key copied from source code, arrives in quotes.
            answer = answer.strip().strip("'\"")
            value = "" if answer == CLEAR_ANSWER else normalize(answer) or default
            try:
                self._set_value(name, value)
            except InvalidSettingError as error:
                _print_warning(error)
            else:
                return value

    def _get_value(self, name: str) -> str:
        value = getattr(self._settings, name.lower())
        return value.get_secret_value() if isinstance(value, SecretStr) else str(value or "")

    def _set_value(self, name: str, value: str) -> None:
        """Validate `value` for the setting `name` and stage it for saving. An empty `value` restores the default."""
        if not value and not self._get_value(name):
            return
        field_name = name.lower()
        try:
            validated = Settings.model_validate({field_name: value or Settings.model_fields[field_name].default})
        except ValidationError as error:
            raise InvalidSettingError.from_validation_error(error) from None
        self._settings = self._settings.model_copy(update={field_name: getattr(validated, field_name)})
        self._unsaved_variables[name] = value

    def _save_changes(self) -> None:
        save_variables(self._unsaved_variables)
        for name, value in self._unsaved_variables.items():
            environment_value = os.environ.get(name)
            if environment_value and environment_value != value:
                _print_warning(f"{name} is also set in the environment, which overrides .env. Unset it there.")
        self._unsaved_variables = {}


def _load_or_repair_settings() -> Settings:
    """Load the settings, offering to clear each invalid one in `.env`, since users run `init` to correct them."""
    while True:
        try:
            return load_settings()
        except InvalidSettingError as error:
            if os.environ.get(error.setting_name):
                raise
            _print_warning(error)
            typer.confirm(f"Clear {error.setting_name} in .env?", default=True, abort=True)
            save_variables({error.setting_name: ""})


async def _fetch_bot_user(settings: Settings) -> User:
    async with open_bot(settings) as bot:
        return await bot.get_me()


def _prompt_admin(candidates: list[User]) -> User:
    for number, user in enumerate(candidates, 1):
        typer.echo(f"  {number}. {user.full_name} ({user.id})")
    while True:
        selected_number: int = typer.prompt("Which of them is the bot's admin?", default=1, type=int)
        if 1 <= selected_number <= len(candidates):
            return candidates[selected_number - 1]
        _print_warning(f"Type a number from 1 to {len(candidates)}.")


def _normalize_path(answer: str) -> str:
    """Expand `~` and shell-escaped spaces in `answer`, unless it is a URL."""
    if "://" in answer:
        return answer
    return os.path.expanduser(answer.replace("\\ ", " "))  # noqa: PTH111  (Path would turn "" into ".")


def _print_warning(warning: Exception | str) -> None:
    typer.secho(str(warning), fg="yellow")
