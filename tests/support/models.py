"""A fake OpenAI server that returns scripted responses."""

import json
import re
from collections import defaultdict
from itertools import takewhile

from aiohttp import web

from graph.domain.passage import Passage
from graph.llm.schemas import TriageInput
from graph.offline.reasoner import OfflineReasoner
from graph.text.language import detect_language
from graph.text.tokenizer import extract_word_prefixes
from tests.support.faults import FaultInjectingServer

EMPTY_VALUES = {"string": "", "boolean": False, "array": [], "integer": 0, "number": 0, "null": None}


class Prompt(dict):
    """The body of a request to the model."""

    @property
    def system_text(self):
        return "\n".join(
            message["content"] for message in self["messages"] if message["role"] in ("system", "developer")
        )

    @property
    def latest_customer_text(self):
        """The customer's messages since the shop's last message."""
        newest_first = takewhile(lambda message: message["role"] == "user", reversed(self["messages"]))
        return "\n".join(reversed([message["content"] for message in newest_first]))

    @property
    def text(self):
        return "\n".join(message["content"] for message in self.get("messages", ()))

    def get_section(self, title):
        """Return the JSON under the system prompt's heading that contains `title`, or [] if there is none."""
        lines = self.system_text.split("\n")
        for index, line in enumerate(lines):
            if line.startswith("## ") and title in line:
                return json.loads(lines[index + 1])
        return []


class FakeModelServer(FaultInjectingServer):
    """A call's name is its response schema's name, "voice", "embeddings", or "chat" without a schema."""

    def __init__(self):
        super().__init__()
        self.usage = {"prompt_tokens": 500, "completion_tokens": 50, "total_tokens": 550}
        self.meanings = None  # regular expressions, one for each dimension of a vector; None: no embedding model
        self._scripts = defaultdict(list)

    def script_responses(self, name, *responses, **fields):
        """Answer successive calls of `name` with `responses`, repeating the last. `fields` is a single response.

        A response is a dict that overrides fields of the default response, a string to return verbatim,
        or a function from the `Prompt` to either.
        """
        self._scripts[name] = list(responses or [fields])

    def create_application(self):
        application = web.Application()
        application.router.add_post("/v1/chat/completions", self._handle_completion)
        application.router.add_post("/v1/audio/transcriptions", self._handle_transcription)
        application.router.add_post("/v1/embeddings", self._handle_embeddings)
        return application

    async def describe_request(self, request):
        if request.content_type == "multipart/form-data":
            form = await request.post()
            form["file"].file.seek(0)
            return "voice", Prompt(model=form["model"], name=form["file"].filename, audio=form["file"].file.read())
        prompt = Prompt(await request.json() if request.body_exists else {})
        if request.path.endswith("/embeddings"):
            return "embeddings", prompt
        return prompt.get("response_format", {}).get("json_schema", {}).get("name", "chat"), prompt

    def build_error_response(self, status, code=None, message="Injected fault.", headers=None):
        body = {"error": {"message": message, "type": code, "code": code}}
        return web.json_response(body, status=status, headers=headers)

    def _pop_response(self, name, prompt):
        script = self._scripts[name] or [{}]
        response = script.pop(0) if len(script) > 1 else script[0]
        return response(prompt) if callable(response) else response

    async def _handle_transcription(self, request):
        """By default the transcript is the audio's bytes, decoded as text."""
        name, prompt = await self.describe_request(request)
        return web.json_response({"text": self._pop_response(name, prompt) or prompt["audio"].decode()})

    async def _handle_embeddings(self, request):
        """The vectors are listed in reverse order, so that a client must match them by `index`."""
        if self.meanings is None:
            return self.build_error_response(404, "model_not_found", "No such model.")
        texts = (await request.json())["input"]
        data = [
            {"index": index, "embedding": [0.1, *(float(bool(re.search(pattern, text))) for pattern in self.meanings)]}
            for index, text in enumerate(texts)
        ]
        return web.json_response({"data": data[::-1], "usage": {"prompt_tokens": 1000 * len(texts)}})

    async def _handle_completion(self, request):
        name, prompt = await self.describe_request(request)
        response = self._pop_response(name, prompt)
        if not isinstance(response, str):
            schema = prompt.get("response_format", {}).get("json_schema", {}).get("schema", {})
            empty_fields = {
                field: _get_empty_value(field_schema, schema)
                for field, field_schema in schema.get("properties", {}).items()
            }
            response = json.dumps(empty_fields | await _build_default_fields(name, prompt, response) | response)
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": response}}
        metadata = {"id": "chatcmpl-1", "object": "chat.completion", "created": 0, "model": prompt["model"]}
        return web.json_response(metadata | {"choices": [choice], "usage": self.usage})


def _get_empty_value(field_schema, root_schema):
    if "$ref" in field_schema:
        return _get_empty_value(root_schema["$defs"][field_schema["$ref"].rpartition("/")[2]], root_schema)
    if "anyOf" in field_schema:
        return _get_empty_value(field_schema["anyOf"][-1], root_schema)
    return field_schema["enum"][0] if "enum" in field_schema else EMPTY_VALUES.get(field_schema.get("type"), {})


async def _build_default_fields(name, prompt, scripted_fields):
    if name == "triage":
        return await _build_default_triage(prompt)
    if name == "draft" and "reply" not in scripted_fields:
        return _build_default_draft(prompt)
    return {}


async def _build_default_triage(prompt):
    """Classify the customer's text with the offline reasoner."""
    text = prompt.latest_customer_text
    approved_answers = [
        Passage("faq", entry["question"], entry["answer"], is_approved=True) for entry in prompt.get_section("Approved")
    ]
    result = await OfflineReasoner().triage_request(TriageInput((), text, approved_answers))
    return result.model_dump() | {"language": detect_language(text) or ""}


def _build_default_draft(prompt):
    """Reply with the passage that shares the most word prefixes with the customer's text."""
    query_prefixes = extract_word_prefixes(prompt.latest_customer_text)

    def count_shared_prefixes(passage):
        return len(query_prefixes & extract_word_prefixes(f"{passage['title']} {passage['text']}"))

    passage = max(prompt.get_section("passages"), key=count_shared_prefixes, default=None)
    return {"reply": passage["text"], "sources": [passage["id"]]} if passage else {"needs_human": True}
