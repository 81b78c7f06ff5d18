from typing import Literal

import pytest
from langchain_core.messages import SystemMessage
from pydantic import BaseModel

from graph.llm.protocol import ModelCapabilities, build_request, extract_json
from graph.llm.schemas import ModelResponse

ANSWER = '{"problems": ["It quotes </think>{} and ```code```."]}'


class Line(BaseModel):
    """A docstring for programmers."""

    unit: Literal["day", "month"]
    note: str | None = None


class NestedResponse(ModelResponse):
    schema_name = "nested"

    lines: list[Line]


@pytest.mark.parametrize(
    "template",
    [
        "ANSWER",
        '<think>\nPerhaps {"problems": []}.\n</think>\n\nANSWER',
        "The template opened the tag.</think>ANSWER",
        "```JSON\nANSWER\n```",
        "<think></think>Here it is:\n```json\nANSWER\n```\nI hope this helps.",
    ],
)
def test_extract_json_wrapped_answer_returns_answer(template):
    assert extract_json(template.replace("ANSWER", ANSWER)).strip() == ANSWER


@pytest.mark.parametrize("content", ['I cannot answer {"problems": []}', '<think>Perhaps ```{"problems": []}```'])
def test_extract_json_quoted_object_is_not_extracted(content):
    assert extract_json(content) == content


def test_build_request_nested_schema_is_strict_and_has_no_docstring():
    capabilities = ModelCapabilities("max_tokens", (), has_cache_breakpoints=False)
    _, body = build_request(capabilities, "json_schema", NestedResponse, [SystemMessage("Instructions.")], "low")
    line_schema = body["response_format"]["json_schema"]["schema"]["$defs"]["Line"]
    assert line_schema["required"] == ["unit", "note"]
    assert line_schema["additionalProperties"] is False
    assert "description" not in line_schema
