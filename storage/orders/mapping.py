"""Loads and validates the ORDERS_MAPPING file, in which a shop describes its own data."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, StringConstraints, ValidationError

from graph.errors import SetupError
from storage.file_readers import read_text
from storage.orders.known_headers import FIELDS
from storage.orders.phones import get_region_code
from storage.orders.statuses import map_status, normalize_label

DateOrder = Literal["DMY", "MDY", "YMD"]
_QUOTING_HINT = 'Put quotes around values and around keys in Russian, as in date_order = "DMY".'


def _wrap_in_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _convert_to_uppercase(value: Any) -> Any:
    return value.upper() if isinstance(value, str) else value


def _validate_field_names(columns: dict[str, list[str]]) -> dict[str, list[str]]:
    for field in columns:
        if field not in FIELDS:
            raise ValueError(f'“{field}” is not a field. Write field = "Header", where a field is {", ".join(FIELDS)}')
    return columns


def _map_target_status(label: str) -> str:
    return map_status(label, {}) or label


_Headers = Annotated[list[str], BeforeValidator(_wrap_in_list)]
_StatusLabel = Annotated[str, AfterValidator(normalize_label)]
_TargetStatus = Annotated[str, AfterValidator(_map_target_status)]


class SqlQueries(BaseModel, frozen=True, extra="forbid"):
    """The [sql] section. The field names are its documented keys."""

    order: str
    by_phone: str | None = None
    by_telegram_id: str | None = None
    by_buyer: str | None = None
    all: str | None = None


class OrderMapping(BaseModel, frozen=True, extra="forbid"):
    """The documented keys of the ORDERS_MAPPING file, with the shop's country and time zone."""

    columns: Annotated[dict[str, _Headers], AfterValidator(_validate_field_names)] = {}
    statuses: dict[_StatusLabel, _TargetStatus] = {}
    date_order: Annotated[DateOrder | None, BeforeValidator(_convert_to_uppercase)] = None
    decimal_mark: Literal[".", ","] | None = None
    currency: Annotated[str, StringConstraints(pattern="^[A-Za-z]{3}$", to_upper=True)] | None = None
    sheet: str | None = None
    cancel_status: str | None = None
    sql: SqlQueries | None = None

    # These come from the settings.
    file: Path | None = None
    country: str | None = None
    zone: ZoneInfo = ZoneInfo("UTC")

    def reload_file(self) -> "OrderMapping":
        """Return the mapping that `file` now contains, or this mapping if it has no file."""
        return load_mapping(self.file, self.country, self.zone) if self.file else self


def load_mapping(path: Path | None, country: str | None, zone: ZoneInfo) -> OrderMapping:
    """Load the TOML file at `path`, or the defaults if `path` is None. Raise `SetupError` if it is invalid."""
    region_code = get_region_code(country) if country else None
    if country and not region_code:
        raise SetupError(f"SHOP_COUNTRY: {country!r} is not a country. Use a two-letter code such as RU or GB.")
    try:
        # An example that was copied from a web page contains no-break spaces.
        document = tomllib.loads("\n".join(read_text(path).replace("\xa0", " ").splitlines())) if path else {}
        _reject_misplaced_keys(path, document)
        return OrderMapping.model_validate({"country": region_code, "zone": zone} | document | {"file": path})
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"ORDERS_MAPPING {path}: {error}. {_QUOTING_HINT}") from None
    except ValidationError as error:
        details = error.errors()[0]
        key = ".".join(map(str, details["loc"]))
        is_unknown_key = details["type"] == "extra_forbidden"
        problem = "there is no such key" if is_unknown_key else details["msg"].removeprefix("Value error, ")
        raise SetupError(f"ORDERS_MAPPING {path}: {key}: {problem}.") from None


def _reject_misplaced_keys(path: Path | None, document: dict[str, Any]) -> None:
    """Reject a top-level key under [statuses]. TOML assigns a line appended to the file to its last section."""
    statuses = document.get("statuses")
    if isinstance(statuses, dict) and (misplaced_keys := OrderMapping.model_fields.keys() & statuses):
        raise SetupError(f"ORDERS_MAPPING {path}: move `{min(misplaced_keys)}` above the first [section].")
