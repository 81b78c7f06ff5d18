"""A client for the embedding model. A vector is `bytes`: unit length, as little-endian float32 values."""

import asyncio
import base64
import contextvars
import struct
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from math import hypot, isfinite
from typing import TYPE_CHECKING, Any

from graph.errors import ModelUnavailableError
from graph.llm.client import CHARACTERS_PER_TOKEN
from graph.llm.failures import describe_error, get_status_code
from graph.llm.protocol import get_base_name
from graph.llm.server import ModelServer, ServerError
from graph.trace import EMBEDDING_PURPOSE, ModelCall

if TYPE_CHECKING:
    from langchain_openai import OpenAIEmbeddings

MAX_TEXT_LENGTH = 2000  # characters; the rest of a text is not sent
BATCH_TIMEOUT = 60.0
QUERY_TIMEOUT = 3.0
INITIAL_RETRY_DELAY = 30.0
MAX_RETRY_DELAY = 3600.0
SHORTENED_DIMENSION_COUNT = 512  # for the models that can shorten their vectors; 50,000 of them take 100 MB
PROBE_TEXT = "delivery"
_MISSING_ENDPOINT_STATUSES = (404, 405, 501)


class EmbeddingClient:
    """Embeds texts on `server`. After a failure, no query is sent until another request succeeds."""

    max_batch_size = 64  # texts in one request

    def __init__(self, model_name: str, server: ModelServer) -> None:
        self.model_name = model_name
        # Two servers may give one name to different models, whose vectors cannot be compared.
        self.model_id = f"{server.host} {model_name}"
        self.failure_detail: str | None = None  # describes the latest request if it failed; never log it
        self._retry_delay = self._retry_at = 0.0
        self._query_tasks: set[asyncio.Task[bytes | None]] = set()
        self._server = server

    @cached_property
    def _embeddings(self) -> "OpenAIEmbeddings":
        from langchain_openai import OpenAIEmbeddings

        endpoint = _EmbeddingsEndpoint(self._server)
        can_shorten = get_base_name(self.model_name).startswith("text-embedding-3")
        return OpenAIEmbeddings(
            model=self.model_name,
            dimensions=SHORTENED_DIMENSION_COUNT if can_shorten else None,
            check_embedding_ctx_length=False,  # otherwise token ids are sent, which most compatible servers refuse
            openai_proxy=None,
            client=endpoint,  # unused, but LangChain would otherwise open a synchronous one
            async_client=endpoint,
        )

    @property
    def is_backing_off(self) -> bool:
        return time.monotonic() < self._retry_at

    async def embed_texts(self, texts: Sequence[str], calls: list[ModelCall]) -> list[bytes]:
        """Return a vector for each of at most `max_batch_size` `texts`, and append the billable usage to `calls`.

        Raise `ModelUnavailableError` if the request fails.
        """
        return await self._request_vectors(texts, calls, BATCH_TIMEOUT)

    async def embed_query(self, query: str, calls: list[ModelCall]) -> bytes | None:
        """Return the vector of `query`, or None if the request fails or takes longer than QUERY_TIMEOUT."""
        with suppress(ModelUnavailableError):
            return (await self._request_vectors([query], calls, QUERY_TIMEOUT))[0]
        return None

    async def probe_endpoint(self, calls: list[ModelCall]) -> bool:
        """Return True if the server embeds a short text in time."""
        return await self.embed_query(PROBE_TEXT, calls) is not None

    def start_query(self, query: str, calls: list[ModelCall]) -> asyncio.Task[bytes | None]:
        """Run `embed_query` in a task that may outlive the turn, so that a timeout is noticed."""
        # The task gets an empty context, because the caller's belongs to a graph run.
        task = asyncio.create_task(self.embed_query(query, calls), context=contextvars.Context())
        self._query_tasks.add(task)
        task.add_done_callback(self._query_tasks.discard)
        return task

    async def close(self) -> None:
        if tasks := [task for task in self._query_tasks if task.cancel()]:
            await asyncio.wait(tasks)

    async def _request_vectors(self, texts: Sequence[str], calls: list[ModelCall], max_seconds: float) -> list[bytes]:
        await self._server.wait_until_ready()
        inputs = [text[:MAX_TEXT_LENGTH].strip() or "-" for text in texts]  # the API refuses an empty input
        # An estimate is recorded in advance, because a request that is cancelled or times out is still billed.
        call = ModelCall(self.model_name, EMBEDDING_PURPOSE, sum(map(len, inputs)) // CHARACTERS_PER_TOKEN)
        calls.append(call)
        try:
            async with asyncio.timeout(max_seconds):
                values = await self._embeddings.aembed_documents(inputs, call=call)
            vectors = list(map(_encode_vector, values))
            if len(vectors) != len(inputs) or len(set(map(len, vectors))) != 1:
                raise ValueError(f"Expected {len(inputs)} vectors of one length.")
        except Exception as error:  # a malformed 200 raises ValueError, TypeError, LookupError or AttributeError
            if isinstance(error, ServerError):
                calls.remove(call)
            self._record_failure(error)
            raise ModelUnavailableError(f"{self.model_name}: {type(error).__name__}") from None
        self.failure_detail, self._retry_delay, self._retry_at = None, 0, 0
        return vectors

    def _record_failure(self, error: Exception) -> None:
        self.failure_detail = describe_error(error)
        if not self.is_backing_off:  # concurrent requests that fail together count once
            is_missing = get_status_code(error) in _MISSING_ENDPOINT_STATUSES
            delay = MAX_RETRY_DELAY if is_missing else max(2 * self._retry_delay, INITIAL_RETRY_DELAY)
            self._retry_delay = min(delay, MAX_RETRY_DELAY)
            self._retry_at = time.monotonic() + self._retry_delay


class _EmbeddingsEndpoint:
    """The client that `OpenAIEmbeddings` calls. It applies the two response fields that LangChain discards."""

    def __init__(self, server: ModelServer) -> None:
        self._server = server

    async def create(self, *, call: ModelCall, **parameters: Any) -> dict[str, Any]:
        """Copy the reported usage to `call`, and return the vectors in the order of the inputs."""
        response = await self._server.post_request("embeddings", parameters)
        if token_count := (response.get("usage") or {}).get("prompt_tokens"):
            call.input_tokens = int(token_count)
        items = sorted(response["data"], key=lambda item: item.get("index") or 0)  # Gemini omits an index of 0
        return {"data": [{"embedding": _decode_embedding(item["embedding"])} for item in items]}


def _decode_embedding(embedding: str | list[float]) -> list[float]:
    """Return the values of `embedding`, which is a list or the base64 of little-endian float32 values."""
    if isinstance(embedding, str):
        return [value for (value,) in struct.iter_unpack("<f", base64.b64decode(embedding))]
    return embedding


def _encode_vector(values: Sequence[float]) -> bytes:
    norm = hypot(*values)
    if not (norm and isfinite(norm)):
        raise ValueError(f"A vector has the norm {norm}.")
    return struct.pack(f"<{len(values)}f", *(value / norm for value in values))
