"""Adapts a Chat Completions request to what a model and its server support, and extracts the response's JSON."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, Self

from langchain_core.messages import BaseMessage, SystemMessage

from graph.llm.prompts import STATIC_LENGTH_KEY
from graph.llm.schemas import ModelResponse

# From the strictest to the most widely supported. Only llama.cpp enforces a schema inside `json_object`.
ResponseFormat = Literal["json_schema", "json_object_with_schema", "json_object"]

MAX_OUTPUT_TOKENS = 3000  # includes reasoning tokens; bounds a model that never emits a stop token
REASONING_EFFORTS = ("none", "minimal", "low", "medium", "high")

_OPENAI_MODEL_PATTERN = re.compile(r"gpt-\d|chatgpt|o\d")
_OPENAI_HOST_PATTERN = re.compile(r"\.(?:openai|azure)\.com$")
# Some chat templates emit the opening tag themselves, so the content has only the closing one.
_REASONING_PATTERN = re.compile(r"\A(?!\s*(?:\{|```)).*?</think(?:ing)?>", re.DOTALL)
_CODE_FENCE_PATTERN = re.compile(r"[^{`<]*```(?i:json)?\s*(\{.*\})\s*```[^{`]*", re.DOTALL)


@dataclass(frozen=True)
class ModelCapabilities:
    """The optional request fields that one model accepts on one server."""

    token_limit_field: str
    reasoning_efforts: Sequence[str]  # empty if the model is not known to accept `reasoning_effort`
    has_cache_breakpoints: bool

    @classmethod
    def from_profile(cls, base_name: str, profile: Mapping[str, Any], host: str) -> Self:
        """Derive the capabilities of the model `base_name` at `host` from its LangChain `profile`."""
        is_openai = _OPENAI_MODEL_PATTERN.match(base_name) or _OPENAI_HOST_PATTERN.search(host)
        return cls(
            # OpenAI rejects `max_tokens`, and Ollama supports nothing else.
            token_limit_field="max_completion_tokens" if is_openai else "max_tokens",
            reasoning_efforts=profile.get("reasoning_effort_levels", ()),
            # Another server may answer to the same model name and reject the fields.
            has_cache_breakpoints=host.endswith(".openai.com") and "explicit" in (profile.get("cache") or ()),
        )


def get_base_name(model_name: str) -> str:
    """Return `model_name` without a provider prefix (`openai/`), a fine-tuning id or a snapshot date."""
    name = model_name.rpartition("/")[2].removeprefix("ft:").partition(":")[0]
    return re.sub(r"-\d{4}-\d\d-\d\d$", "", name)


def build_request(
    capabilities: ModelCapabilities,
    response_format: ResponseFormat,
    schema: type[ModelResponse],
    prompt: Sequence[BaseMessage],
    reasoning_effort: str,
) -> tuple[list[BaseMessage], dict[str, Any]]:
    """Return the messages and the other body fields of a request. `prompt` starts with its system message.

    If the model lacks `reasoning_effort`, the next higher level that it has is used.
    """
    body: dict[str, Any] = {capabilities.token_limit_field: MAX_OUTPUT_TOKENS}
    for effort in REASONING_EFFORTS[REASONING_EFFORTS.index(reasoning_effort) :]:
        if effort in capabilities.reasoning_efforts:
            body["reasoning_effort"] = effort
            break

    system_message, *dialogue = prompt
    system_text, json_schema = str(system_message.text), _build_json_schema(schema)
    static_length = system_message.additional_kwargs.get(STATIC_LENGTH_KEY, len(system_text))
    static_text, variable_text = system_text[:static_length], system_text[static_length:]
    if response_format == "json_schema":
        named_schema = {"name": schema.schema_name, "strict": True, "schema": json_schema}
        body["response_format"] = {"type": "json_schema", "json_schema": named_schema}
    else:
        body["response_format"] = {"type": "json_object"}
        if response_format == "json_object_with_schema":
            body["response_format"]["schema"] = json_schema
        # Before `variable_text`, so that a server's prefix cache includes the schema.
        static_text += f"\n\n## The JSON Schema of your answer\n{json.dumps(json_schema)}"

    if not (capabilities.has_cache_breakpoints and STATIC_LENGTH_KEY in system_message.additional_kwargs):
        return [SystemMessage(static_text + variable_text), *dialogue], body
    # This disables the automatic breakpoint, which would pay for a cache write of text that no later request repeats.
    body["prompt_cache_options"] = {"mode": "explicit"}
    blocks: list[str | dict[str, Any]] = [
        {"type": "text", "text": static_text, "prompt_cache_breakpoint": {"mode": "explicit"}}
    ]
    if variable_text:
        blocks.append({"type": "text", "text": variable_text})
    return [SystemMessage(blocks), *dialogue], body


def extract_json(content: str) -> str:
    """Return `content` without a leading reasoning block and without the Markdown fence around its JSON.

    JSON that is only quoted in prose or in unfinished reasoning is not the model's answer, and is not extracted.
    """
    content = _REASONING_PATTERN.sub("", content)
    match = _CODE_FENCE_PATTERN.fullmatch(content)
    return match[1] if match else content


@cache  # given the class, LangChain would rebuild the JSON schema on every call
def _build_json_schema(schema: type[ModelResponse]) -> dict[str, Any]:
    """Return the JSON schema of `schema` for strict mode: at every depth, all fields are required and no others."""
    from openai import pydantic_function_tool

    json_schema: dict[str, Any] = dict(pydantic_function_tool(schema)["function"]["parameters"])
    # Pydantic copies class names and docstrings into the schema, and they are not written for the model.
    json_schema["title"] = schema.schema_name.capitalize()
    for definition in (json_schema, *json_schema.get("$defs", {}).values()):
        definition.pop("description", None)
    return json_schema
