"""A client for one model, with a timeout, a circuit breaker and schema-validated responses."""

import asyncio
import contextvars
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from aiohttp import FormData
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from pydantic import ValidationError

from graph.errors import ModelErrorKind, ModelUnavailableError
from graph.llm.failures import (
    FailureTracker,
    LastingFailure,
    classify_error,
    describe_error,
    get_status_code,
    is_format_refusal,
)
from graph.llm.protocol import ModelCapabilities, ResponseFormat, build_request, extract_json, get_base_name
from graph.llm.retries import send_with_retries
from graph.llm.schemas import ModelResponse
from graph.llm.server import ModelServer, ServerError, StatusError
from graph.trace import ModelCall

if TYPE_CHECKING:
    from graph.llm.chat import ServerChatModel

ResponseT = TypeVar("ResponseT", bound=ModelResponse)

INITIAL_PROBE_DELAY = 2.0
MAX_PROBE_DELAY = 15.0
CHARACTERS_PER_TOKEN = 3  # the estimate for a call whose usage the server does not report


class ProbeResponse(ModelResponse):
    schema_name = "probe"

    ok: bool


@dataclass
class ModelClient:
    """Calls one model. After an outage every call fails immediately, until a background probe succeeds."""

    model_name: str
    server: ModelServer
    timeout: float
    response_format: ResponseFormat | None = None  # the format that the server last accepted
    failures: FailureTracker = field(default_factory=FailureTracker)
    error_kind: ModelErrorKind | None = None  # set while the circuit breaker is open
    failure_count: int = 0  # requests that were sent and returned no valid response
    _last_success_started_at: float = 0.0  # monotonic start time of the newest request that got a response
    _active_timeouts: set[asyncio.Timeout] = field(default_factory=set)
    _probe_task: asyncio.Task[None] | None = None

    @cached_property
    def chat(self) -> "ServerChatModel":
        from graph.llm.chat import create_chat_model

        return create_chat_model(self.model_name, self.server)

    @cached_property
    def capabilities(self) -> ModelCapabilities:
        return ModelCapabilities.from_profile(get_base_name(self.model_name), self.chat.profile or {}, self.server.host)

    def find_lasting_failure(self) -> LastingFailure | None:
        """Return the current failure if it needs an admin's action."""
        return self.failures.find_lasting_failure(self.error_kind)

    def raise_if_unavailable(self) -> None:
        """Raise `ModelUnavailableError` if the circuit breaker is open."""
        if self.error_kind:
            raise ModelUnavailableError(f"{self.model_name}: {self.error_kind}", self.error_kind)

    async def request_response(
        self,
        schema: type[ResponseT],
        prompt: Sequence[BaseMessage],
        calls: list[ModelCall],
        reasoning_effort: str = "low",
    ) -> ResponseT:
        """Send `prompt`, append the billable usage to `calls`, and return the response parsed as `schema`.

        Raise `ModelUnavailableError` if the request fails or the response is invalid.
        """
        await self.server.wait_until_ready()
        self.raise_if_unavailable()
        started_at = time.monotonic()
        # An estimate is recorded in advance, because a request that is cancelled or times out is still billed.
        estimated_tokens = sum(len(message.text) for message in prompt) // CHARACTERS_PER_TOKEN
        call = ModelCall(self.model_name, schema.schema_name, estimated_tokens)
        calls.append(call)
        try:
            message = await self._request_completion(schema, prompt, reasoning_effort)
        except Exception as error:  # LangChain raises ValueError, TypeError or IndexError on a malformed 200
            is_timeout = isinstance(error, TimeoutError)
            if not is_timeout:
                calls.remove(call)
            self.failure_count += 1
            self.failures.detail = describe_error(error)
            error_kind = classify_error(error)
            # If a request that started later has succeeded, the server is up and this failure is isolated.
            if error_kind and self._last_success_started_at < started_at:
                self._open_breaker(error_kind, is_timeout=is_timeout)
            else:
                self.failures.consecutive_counts[schema.schema_name] += 1
            if get_status_code(error) == 403:  # a probe tells a forbidden input from a forbidden key or country
                self._start_probe()
            raise ModelUnavailableError(
                f"{self.model_name}: {error_kind or type(error).__name__}", error_kind
            ) from None
        self.error_kind = None
        self._last_success_started_at = max(self._last_success_started_at, started_at)
        _record_usage(call, message)
        return self._parse_response(schema, message)

    async def transcribe_audio(self, model_name: str, audio: bytes) -> str:
        """Transcribe the Ogg file `audio` with `model_name` on the same server.

        A failure does not open the circuit breaker, because many servers have no transcription model.
        """

        async def send_audio() -> Any:
            form = FormData({"model": model_name})
            # The API rejects Telegram's own extension, `.oga`.
            form.add_field("file", audio, filename="voice.ogg", content_type="audio/ogg")
            return await self.server.post_request("audio/transcriptions", form)

        try:
            async with asyncio.timeout(self.timeout):
                return str((await send_with_retries(send_audio))["text"] or "")
        except (ServerError, TimeoutError, LookupError, TypeError, ValueError) as error:
            raise ModelUnavailableError(f"{model_name}: {type(error).__name__}") from None

    async def close(self) -> None:
        if self._probe_task and self._probe_task.cancel():
            await asyncio.wait([self._probe_task])

    async def _request_completion(
        self, schema: type[ModelResponse], prompt: Sequence[BaseMessage], reasoning_effort: str
    ) -> AIMessage:
        """Send the request in the strictest response format that the server accepts, and remember that format."""
        formats: tuple[ResponseFormat, ...] = get_args(ResponseFormat)
        index = formats.index(self.response_format or formats[0])
        while True:
            request = build_request(self.capabilities, formats[index], schema, prompt, reasoning_effort)
            try:
                message = await send_with_retries(partial(self._send_request, *request))
            except StatusError as error:
                # Not every server says what it refuses, so until one format has worked, any 400 may be about it.
                may_be_refusal = self.response_format is None and error.status in (400, 422)
                index += 1
                if index == len(formats) or not (may_be_refusal or is_format_refusal(error)):
                    raise
            else:
                self.response_format = formats[index]
                return message

    async def _send_request(self, messages: Sequence[BaseMessage], body: dict[str, Any]) -> AIMessage:
        async with asyncio.timeout(self.timeout) as timeout:
            self._active_timeouts.add(timeout)
            try:
                return await self.chat.ainvoke(messages, **body)
            finally:
                self._active_timeouts.remove(timeout)

    def _parse_response(self, schema: type[ResponseT], message: AIMessage) -> ResponseT:
        is_truncated = message.response_metadata.get("finish_reason") in ("length", "content_filter")
        if not is_truncated:
            with suppress(ValidationError):
                response = schema.model_validate_json(extract_json(message.text))
                del self.failures.consecutive_counts[schema.schema_name]
                return response
        self.failure_count += 1
        self.failures.consecutive_counts[schema.schema_name] += 1
        self.failures.detail = "the reply was cut off" if is_truncated else "the reply does not fit the schema"
        raise ModelUnavailableError(f"{self.model_name}: {self.failures.detail}")

    def _open_breaker(self, error_kind: ModelErrorKind, *, is_timeout: bool) -> None:
        if self.error_kind is None:
            self.failures.outage_started_at = time.monotonic()
        self.error_kind = error_kind
        if is_timeout:  # the other requests in flight would time out too, so they expire now
            for timeout in self._active_timeouts:
                if not timeout.expired():
                    timeout.reschedule(0)
        self._start_probe()

    def _start_probe(self) -> None:
        if self._probe_task is None or self._probe_task.done():
            # The task gets an empty context, because the caller's belongs to a graph run that the task outlives.
            self._probe_task = asyncio.create_task(self._probe_until_recovered(), context=contextvars.Context())

    async def _probe_until_recovered(self) -> None:
        """Probe with exponential backoff. If customer requests were the probes, each would stall in a quiet shop."""
        delay = INITIAL_PROBE_DELAY
        prompt = [SystemMessage('Answer with this JSON: {"ok": true}'), HumanMessage("Are you available?")]
        while True:
            await asyncio.sleep(delay)
            delay = min(2 * delay, MAX_PROBE_DELAY)
            try:
                await self._request_completion(ProbeResponse, prompt, "none")
                error_kind = None
            except Exception as error:
                self.failures.detail = describe_error(error)
                error_kind = "key" if get_status_code(error) == 403 else classify_error(error)
            if error_kind is None:
                self.error_kind = None
                return
            self._open_breaker(error_kind, is_timeout=False)


def _record_usage(call: ModelCall, message: AIMessage) -> None:
    """Copy the token counts from `message` to `call`, or estimate the output if the server reported none."""
    if usage := message.usage_metadata:
        call.input_tokens, call.output_tokens = usage["input_tokens"], usage["output_tokens"]
        details = usage.get("input_token_details", {})
        call.cached_tokens = details.get("cache_read") or 0
        call.cache_write_tokens = details.get("cache_creation") or 0
    else:
        call.output_tokens = len(message.text) // CHARACTERS_PER_TOKEN
