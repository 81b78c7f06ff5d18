"""The type of the JSON objects that the fake servers exchange."""

from typing import Any

JsonObject = dict[str, Any]
