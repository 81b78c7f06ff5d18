"""Creates the clients for the triage and draft models that the settings name."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from importlib import import_module

from bot.llm.pricing import TokenRates, calculate_cost, load_model_rates
from bot.settings import Settings, get_proxy_url, reveal_secret
from graph.llm.client import ModelClient
from graph.llm.embeddings import EmbeddingClient
from graph.llm.reasoner import ModelReasoner
from graph.llm.server import ModelServer
from graph.offline.reasoner import OfflineReasoner
from graph.ports import Reasoner
from graph.trace import ModelCall

DRAFT_TIMEOUT_FACTOR = 3  # the draft model's timeout, as a multiple of MODEL_TIMEOUT


@dataclass(frozen=True)
class ModelSet:
    """The model clients and their prices. The clients are None if no model server is configured."""

    triage_model: ModelClient | None = None
    draft_model: ModelClient | None = None
    rates: dict[str, TokenRates] = field(default_factory=dict)  # by model name
    embedding_model: EmbeddingClient | None = None

    def create_reasoner(self, calls: list[ModelCall]) -> Reasoner:
        """Return a reasoner that appends each model request to `calls`, or the offline one if there are no models."""
        if self.triage_model and self.draft_model:
            return ModelReasoner(self.triage_model, self.draft_model, calls)
        return OfflineReasoner()

    async def wait_until_loaded(self) -> None:
        """Load the rates and the client library, unless a request has done so. Raise the error if that fails."""
        if self.triage_model:
            await self.triage_model.server.wait_until_ready()

    def get_call_cost(self, call: ModelCall) -> float:
        """Return the cost of `call` in US dollars."""
        return calculate_cost(call, self.rates.get(call.model, (0, 0, 0, 0)))


@asynccontextmanager
async def open_models(settings: Settings) -> AsyncIterator[ModelSet]:
    """Yield the models that `settings` configures, and close their clients on exit."""
    # If any of these were enabled, LangChain would upload every conversation to LangSmith.
    os.environ.update(LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false", LANGSMITH_TRACING_V2="false")
    if not settings.has_model_server:
        yield ModelSet()
        return

    rates: dict[str, TokenRates] = {}

    async def load_rates_and_library() -> None:
        """This takes about a second, and only a model request waits for it: commands and operators do not."""
        loaded_rates, _ = await asyncio.gather(
            asyncio.to_thread(load_model_rates, settings), asyncio.to_thread(import_module, "graph.llm.chat")
        )
        rates.update(loaded_rates)

    base_url = settings.openai_base_url
    server = ModelServer(
        base_url, reveal_secret(settings.openai_api_key), get_proxy_url(settings, base_url), load_rates_and_library
    )
    triage_model = ModelClient(settings.triage_model, server, settings.model_timeout)
    draft_model = ModelClient(settings.draft_model, server, settings.model_timeout * DRAFT_TIMEOUT_FACTOR)
    embedding_model = EmbeddingClient(settings.embedding_model, server)
    try:
        yield ModelSet(triage_model, draft_model, rates, embedding_model)
    finally:
        await asyncio.gather(embedding_model.close(), triage_model.close(), draft_model.close())
        await server.close()
