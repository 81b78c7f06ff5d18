"""A calculation as a draft declares it. The class is part of the draft model's response schema."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Operation = Literal["add", "subtract", "multiply", "divide", "days_between", "business_days_between", "compare"]


class Calculation(BaseModel):  # a docstring would be copied into the JSON schema
    model_config = ConfigDict(strict=True, frozen=True, json_schema_extra={"additionalProperties": False})

    operation: Operation
    operands: list[str]  # each an ISO date, or a number with its unit
    result: str  # in the same form, or "<", "=" or ">" for "compare"

    @property
    def expression(self) -> str:
        return f"{self.operation}({', '.join(self.operands)})"
