"""Records and replays model responses, keyed by the exact prompt."""

import asyncio
import base64
import hashlib
import json
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeVar

from langchain_core.messages import BaseMessage, convert_to_openai_messages
from pydantic import ValidationError

from bot.llm.models import ModelSet
from bot.sandbox.json_types import JsonObject
from graph.errors import ModelUnavailableError, SetupError
from graph.llm.client import ModelClient
from graph.llm.embeddings import EmbeddingClient
from graph.llm.schemas import ModelResponse
from graph.llm.server import ModelServer
from graph.trace import ModelCall

ResponseT = TypeVar("ResponseT", bound=ModelResponse)

PROMPT_ID_LENGTH = 16


@dataclass
class Recording:
    """What all conversations of a run share. Both dictionaries are keyed by prompt id."""

    has_server: bool  # a prompt without a response can be sent to a model
    responses: dict[str, JsonObject | None] = field(default_factory=dict)  # None if the response was invalid
    pending_prompts: dict[str, JsonObject] = field(default_factory=dict)


@dataclass
class ModelSession:
    """The model traffic of one conversation."""

    recording: Recording
    calls: list[ModelCall] = field(default_factory=list)  # only those that were sent to the server
    stop_reason: str | None = None  # once it is set, every request fails
    query_tasks: list[asyncio.Task[bytes | None]] = field(default_factory=list)  # they embed search queries

    @asynccontextmanager
    async def wrap_models(self, models: ModelSet) -> AsyncIterator[ModelSet]:
        """Yield a copy of `models` whose requests go through this session."""
        if not (models.triage_model and models.draft_model and models.embedding_model):
            yield models
            return
        triage_model, draft_model = (
            RecordedModelClient(**{item.name: getattr(client, item.name) for item in fields(client)}, session=self)
            for client in (models.triage_model, models.draft_model)
        )
        embedding_model = RecordedEmbeddingClient(models.embedding_model.model_name, triage_model.server, self)
        try:
            yield replace(models, triage_model=triage_model, draft_model=draft_model, embedding_model=embedding_model)
        finally:
            await asyncio.gather(embedding_model.close(), triage_model.close(), draft_model.close())


@dataclass(kw_only=True)
class RecordedModelClient(ModelClient):
    session: ModelSession

    async def request_response(
        self, schema: type[ResponseT], prompt: Sequence[BaseMessage], calls: list[ModelCall], *args: Any, **kwargs: Any
    ) -> ResponseT:
        """Return the recorded response to `prompt`, and request it first if there is none.

        The usage goes to the session and not to `calls`, so that the bot's budget treats a run and its replay alike.
        """
        session, recording = self.session, self.session.recording
        if session.stop_reason:
            raise ModelUnavailableError(session.stop_reason)
        request = {"kind": schema.schema_name, "messages": convert_to_openai_messages(prompt)}
        prompt_id = _hash_request(request)
        if prompt_id not in recording.responses:
            if not recording.has_server:
                recording.pending_prompts[prompt_id] = request | {"schema": schema.model_json_schema()}
                session.stop_reason = f"no recorded response to the {schema.schema_name} prompt {prompt_id}"
                raise ModelUnavailableError(session.stop_reason)
            try:
                response = await super().request_response(schema, prompt, session.calls, *args, **kwargs)
            except ModelUnavailableError as error:
                if error.error_kind:  # an outage says nothing about the quality of the bot or the model
                    session.stop_reason = f"the model cannot be used ({error})"
                    raise
                recording.responses.setdefault(prompt_id, None)
            else:
                # If conversations send the same prompt at once, all use the first response, as their replay will.
                recording.responses.setdefault(prompt_id, response.model_dump(mode="json"))
        if session.query_tasks:  # a vector that came too late for search would be in time during the replay
            await asyncio.wait(session.query_tasks)
        try:
            return schema.model_validate_json(json.dumps(recording.responses[prompt_id]))
        except ValidationError:
            raise ModelUnavailableError(f"{self.model_name}: the response to {prompt_id} is invalid") from None


class RecordedEmbeddingClient(EmbeddingClient):
    """Records vectors too, because they decide which passages and products a prompt has."""

    def __init__(self, model_name: str, server: ModelServer, session: ModelSession) -> None:
        super().__init__(model_name, server)
        self._session = session

    def start_query(self, query: str, calls: list[ModelCall]) -> asyncio.Task[bytes | None]:
        self._session.query_tasks.append(task := super().start_query(query, calls))
        return task

    async def _request_vectors(self, texts: Sequence[str], calls: list[ModelCall], max_seconds: float) -> list[bytes]:
        recording = self._session.recording
        request_ids = [_hash_request({"model": self.model_name, "input": text}) for text in texts]
        vectors = {key: _decode_vector(recording.responses.get(key)) for key in request_ids}
        if missing_texts := {key: text for key, text in zip(request_ids, texts, strict=True) if not vectors[key]}:
            if not recording.has_server:  # search stays lexical, as on a server that has no embedding model
                raise ModelUnavailableError(f"{self.model_name}: no recorded vector")
            new_vectors = await super()._request_vectors(list(missing_texts.values()), self._session.calls, max_seconds)
            for key, vector in zip(missing_texts, new_vectors, strict=True):
                response = recording.responses.setdefault(key, {"vector": base64.b64encode(vector).decode()})
                vectors[key] = _decode_vector(response)
        return [vectors[key] for key in request_ids]


def _decode_vector(response: JsonObject | None) -> bytes:
    return base64.b64decode(response["vector"]) if response else b""


def _hash_request(request: JsonObject) -> str:
    return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()[:PROMPT_ID_LENGTH]


def write_json_object(path: Path, document: JsonObject) -> None:
    """Replace the file `path` atomically, so that an interrupted run loses no earlier response."""
    temporary_path = path.with_name(f"{path.name}.tmp")
    try:
        temporary_path.write_text(json.dumps(document, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")
        temporary_path.replace(path)
    except OSError as error:
        raise SetupError(f"{path} cannot be written: {error.strerror}.") from None
