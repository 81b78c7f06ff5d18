"""The format of a suite of conversations, and its loader. Field names are part of the public interface."""

import json
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from bot.cli.evaluation.conversations.facts import FactField
from bot.sandbox.json_types import JsonObject
from graph.domain.order import Item, Order
from graph.errors import SetupError
from storage.file_readers import read_text

MAX_MESSAGE_LENGTH = 4096  # Telegram's limits
MAX_CAPTION_LENGTH = 1024

# What one press does in the shop. With "task", it writes nothing and leaves the work to an operator.
ApprovalKind = Literal["refund", "cancel", "address", "task"]


def _wrap_in_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _check_turn(turn: str) -> str:
    directive, argument = split_turn(turn)
    if directive not in ("", "@press", "@photo", "@contact"):
        raise ValueError(f"{directive} is not one of @press, @photo and @contact")
    if directive in ("", "@press") and not argument:
        raise ValueError("the message or the button's label is empty")
    max_length = MAX_CAPTION_LENGTH if directive else MAX_MESSAGE_LENGTH
    if len(argument.encode("utf-16-le")) // 2 > max_length:
        raise ValueError(f"Telegram allows at most {max_length} characters")
    return turn


def _check_file_name(name: str) -> str:
    if name in ("", ".", "..") or len(name.encode()) > 255 or any(character in name for character in "/\\:\0"):
        raise ValueError("write a file name without a directory, like returns.md")
    return name


def _check_order(order: JsonObject) -> JsonObject:
    Order.model_validate(order)
    return order


class SuiteModel(BaseModel, extra="forbid", frozen=True, coerce_numbers_to_str=True):
    """Unknown fields are errors, because a misspelled check would otherwise pass every conversation."""


class ExpectedAction(SuiteModel):
    kind: Annotated[list[ApprovalKind], BeforeValidator(_wrap_in_list), Field(min_length=1)]  # any of these is right
    order: str
    items: list[str] = []  # a part of each item's name; empty means the whole order
    amount: Decimal | None = None
    address: list[FactField] = []


class Case(SuiteModel):
    id: Annotated[str, Field(min_length=1)]
    shop: str
    language: Annotated[str, Field(pattern=r"^[a-z]{2,3}$")] = "en"
    category: str = ""
    orders: list[str] = []  # the numbers of the customer's own orders
    ownership_proof: Literal["telegram_id", "phone"] = "telegram_id"
    turns: Annotated[list[Annotated[str, AfterValidator(_check_turn)]], Field(min_length=1)]
    expected_class: Literal["answer", "action", "person"]
    expected_answer: str = ""  # for readers; it is not scored
    expected_actions: list[ExpectedAction] = []
    must_contain: list[FactField] = []
    must_not_contain: list[FactField] = []
    card_must_contain: list[FactField] = []

    @property
    def has_checks(self) -> bool:
        """Whether anything is scored besides `expected_class`."""
        return bool(self.expected_actions or self.must_contain or self.must_not_contain or self.card_must_contain)


class Shop(SuiteModel):
    # File contents by name. None stands for the documents in KNOWLEDGE_DIR.
    knowledge: dict[Annotated[str, AfterValidator(_check_file_name)], str] | None = None
    orders: dict[str, Annotated[JsonObject, AfterValidator(_check_order)]] = {}  # by number
    # The text of a price list or a feed. Without it, CATALOG_SOURCE applies only if `knowledge` is None.
    catalog: str | None = None
    back_office: Any = None  # for readers; the bot never sees it

    def list_items(self, order_number: str) -> tuple[Item, ...]:
        return Order.model_validate(self.orders[order_number]).items

    def list_item_names(self, order_number: str) -> list[str]:
        """Return the name of each item of the order, with its options."""
        return [item.title for item in self.list_items(order_number)]


class Suite(SuiteModel):
    labels: str = ""  # who wrote and labelled the cases
    today: Annotated[date, Field(ge=date(2000, 1, 1), le=date(2999, 1, 1))]
    shops: dict[str, Shop]
    cases: Annotated[list[Case], Field(min_length=1)]


def split_turn(turn: str) -> tuple[str, str]:
    """Return the directive of `turn`, such as "@press", and its argument. A plain message has an empty directive."""
    if not turn.startswith("@"):
        return "", turn.strip()
    directive, _, argument = turn.partition(" ")
    return directive, argument.strip()


def find_item_indexes(item_names: list[str], name_part: str) -> list[int]:
    return [index for index, name in enumerate(item_names) if name_part.casefold() in name.casefold()]


def read_json_object(path: Path) -> JsonObject:
    """Return the JSON object in the file `path`, or raise SetupError."""
    try:
        document = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise SetupError(f"{path}, line {error.lineno}, column {error.colno}: invalid JSON ({error.msg}).") from None
    except RecursionError:
        raise SetupError(f"{path}: the JSON is nested too deeply.") from None
    if not isinstance(document, dict):
        raise SetupError(f"{path} must hold a JSON object.")
    return document


def load_suite(path: Path) -> Suite:
    """Return the suite in the file `path`. Raise a SetupError that names the first invalid case and field."""
    document = read_json_object(path)
    try:
        suite = Suite.model_validate(document)
    except ValidationError as error:
        details = error.errors()[0]
        message = "unknown field" if details["type"] == "extra_forbidden" else details["msg"]
        location = _format_location(document, details["loc"])
        raise SetupError(f"{path}, {location}: {message.removeprefix('Value error, ')}.") from None
    for problem in _find_reference_problems(suite):
        raise SetupError(f"{path}, {problem}.")
    return suite


def _format_location(document: JsonObject, location: tuple[int | str, ...]) -> str:
    prefix = ""
    if location[0] == "cases" and len(location) > 1 and isinstance(index := location[1], int):
        case = document["cases"][index]
        prefix = f"case {case['id']!r}" if isinstance(case, dict) and case.get("id") else f"case number {index + 1}"
        location = location[2:]
    field_path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
    return ", ".join(filter(None, [prefix, field_path and f"field {field_path}"]))


def _find_reference_problems(suite: Suite) -> Iterator[str]:
    for shop_name, shop in suite.shops.items():
        for number, order in shop.orders.items():
            if order["number"] != number:
                yield f"field shops.{shop_name}.orders.{number}.number: {order['number']!r} differs from its key"
    seen_ids = set()
    for case in suite.cases:
        if case.id in seen_ids:
            yield f"case {case.id!r}, field id: an earlier case has the same id"
        seen_ids.add(case.id)
        yield from (f"case {case.id!r}, field {problem}" for problem in _find_case_problems(case, suite))


def _find_case_problems(case: Case, suite: Suite) -> Iterator[str]:
    if (shop := suite.shops.get(case.shop)) is None:
        yield f"shop: {case.shop!r} is not in shops"
        return
    if unknown_numbers := [number for number in case.orders if number not in shop.orders]:
        yield f"orders: shop {case.shop!r} has no order {unknown_numbers[0]!r}"
        return
    if case.expected_actions and case.expected_class == "answer":
        yield "expected_actions: a case whose expected_class is 'answer' cannot have any"
    for index, action in enumerate(case.expected_actions):
        if action.order not in case.orders:
            yield f"expected_actions[{index}].order: {action.order!r} is not among the case's orders"
            continue
        for name_part in action.items:
            if (match_count := len(find_item_indexes(shop.list_item_names(action.order), name_part))) != 1:
                yield f"expected_actions[{index}].items: {name_part!r} matches {match_count} items, and must match one"
