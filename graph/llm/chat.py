"""The LangChain chat model that every chat request goes through."""

from typing import Any

from langchain_core.callbacks import AsyncCallbackManagerForLLMRun
from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatResult
from langchain_openai import ChatOpenAI

from graph.llm.protocol import get_base_name
from graph.llm.server import ModelServer


class ServerChatModel(ChatOpenAI):
    """A `ChatOpenAI` whose client is a ModelServer. The keyword arguments of a call become fields of the request."""

    async_client: ModelServer

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: AsyncCallbackManagerForLLMRun | None = None,
        **body_fields: Any,
    ) -> ChatResult:
        # Added afterwards, because LangChain would rename `max_tokens`, which is all that some servers accept.
        body = self._get_request_payload(messages, stop=stop) | body_fields
        return self._create_chat_result(await self.async_client.post_request("chat/completions", body))


def create_chat_model(model_name: str, server: ModelServer) -> ServerChatModel:
    chat = ServerChatModel(
        model=get_base_name(model_name),  # LangChain looks up the profile by this name
        async_client=server,
        client=server,  # unused, but LangChain would otherwise open a synchronous one
        openai_proxy=None,
        use_responses_api=False,
    )
    return chat.model_copy(update={"model_name": model_name})
