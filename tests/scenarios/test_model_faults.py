"""Under every model server fault, the customer gets either a reply or a hand-off to an operator."""

import json

import pytest
from aiohttp import web

from bot.services.model_alerts import report_model_failures
from tests.support.faults import ALWAYS

FACT = "The warranty lasts 12 months."
KNOWLEDGE_FILES = {"warranty.md": f"# Warranty\n\n{FACT}\n"}
QUESTION = "How long is the warranty?"
TRIAGE_DEFAULTS = {
    "language": "en",
    "faq": "",
    "about_own_order": False,
    "another_order": False,
    "more_than_status": False,
}
# This matches all three schemas, so each invalid response below is rejected only for its own defect.
VALID_CONTENT = {"intent": "human", "order_ids": [], "sources": [], "needs_human": False, "reply": FACT, "problems": []}
VALID_CONTENT |= TRIAGE_DEFAULTS
VALID_CONTENT |= {"calculations": [], "customer_figures": [], "off_topic": False, "needs_action": False}


def build_completion(content, finish_reason="stop", **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content} | message,
    }
    return {"id": "1", "object": "chat.completion", "created": 0, "model": "any", "choices": [choice]}


INVALID_RESPONSES = {
    "refusal": build_completion(None, refusal="I can't help with that."),
    "truncated": build_completion(json.dumps(VALID_CONTENT)[:40], "length"),
    "truncated after valid JSON": build_completion(json.dumps(VALID_CONTENT), "length"),
    "filtered": build_completion("", "content_filter"),
    "empty": build_completion(""),
    "null": build_completion(None),
    "prose": build_completion(FACT),
    "wrong values": build_completion(
        json.dumps(VALID_CONTENT | {"intent": "pay", "needs_human": "false", "problems": None})
    ),
    "missing fields": build_completion(json.dumps({"intent": "human", "reply": FACT})),
    "a list": build_completion("[]"),
    "blocks that hold no JSON": build_completion([{"type": "text", "text": FACT}]),
    "incomplete, from the Responses API": {"id": "1", "object": "response", "status": "incomplete", "output": []},
    "no choices": build_completion("") | {"choices": []},
    "an error with status 200": {"error": {"message": "The upstream failed."}},
    "a page with status 200": "<html><h1>Sign in to the Wi-Fi</h1></html>",
}
WRAPPED_RESPONSES = {
    "fenced": build_completion(f"```json\n{json.dumps(VALID_CONTENT)}\n```"),
    "reasoning": build_completion(f"<think>Is it {{this}}?</think>\n{json.dumps(VALID_CONTENT)}"),
    "blocks": build_completion([{"type": "text", "text": json.dumps(VALID_CONTENT)}]),
}


def set_model_response(harness, body, *schema_names):
    def build_response(status):
        return web.Response(text=body, content_type="text/html") if isinstance(body, str) else web.json_response(body)

    harness.models.clear_faults()
    harness.models.build_error_response = build_response
    for name in schema_names:
        harness.models.inject_fault(name, 200, times=ALWAYS)


async def assert_status_is_answered(harness, number):
    customer = harness.create_customer()
    harness.shop.add_order(number, customer)
    customer.send_text(f"Where is my order {number}?")
    await harness.wait_for_message(customer, f"TRK{number}RU")


async def assert_question_is_handed_off(harness, suffix=""):
    customer = harness.create_customer()
    customer.send_text(f"{QUESTION} {suffix}".strip())
    await harness.wait_for_message(harness.desk, f"{QUESTION} {suffix}".strip())
    await harness.wait_for_message(customer, "team")
    assert not any(FACT in message.text for message in customer.chat.bot_messages)


@pytest.mark.parametrize("schema_name", ["triage", "draft", "verdict"])
async def test_invalid_model_response_is_never_sent_to_customer(create_harness, schema_name):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES)
    harness.models.script_responses("triage", intent="question")
    for number, (name, body) in enumerate(INVALID_RESPONSES.items(), start=41000):
        set_model_response(harness, body, schema_name)
        if schema_name == "triage":
            await assert_status_is_answered(harness, str(number))
        else:
            await assert_question_is_handed_off(harness, f"({name})")
    assert len(harness.models.get_call_params(schema_name)) == len(INVALID_RESPONSES), (
        "an invalid response must not open the circuit breaker"
    )


async def test_json_in_code_fence_or_content_blocks_is_parsed(create_harness):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES)
    harness.models.script_responses("triage", intent="question")
    for body in WRAPPED_RESPONSES.values():
        set_model_response(harness, body, "draft", "verdict")
        customer = harness.create_customer()
        customer.send_text(QUESTION)
        await harness.wait_for_message(customer, FACT)


@pytest.mark.parametrize("fault", [429, 500, "html", "drop", "hang"])
async def test_model_outage_opens_breaker_after_first_customer_until_recovery(create_harness, monkeypatch, fault):
    monkeypatch.setattr("graph.llm.client.INITIAL_PROBE_DELAY", 0.01)
    monkeypatch.setattr("graph.llm.client.MAX_PROBE_DELAY", 0.05)
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES, model_timeout=0.3)
    harness.models.inject_fault("*", fault, times=ALWAYS)
    await assert_status_is_answered(harness, "41000")
    await harness.wait_until(lambda: harness.models.get_call_params("probe"))
    triage_call_count = len(harness.models.get_call_params("triage"))
    await assert_status_is_answered(harness, "41001")
    await assert_question_is_handed_off(harness)
    assert len(harness.models.get_call_params("triage")) == triage_call_count
    assert harness.models.get_call_params("draft") == []

    harness.models.clear_faults()
    harness.dependencies.models.triage_model.timeout = harness.dependencies.models.draft_model.timeout = 20
    await harness.wait_until(lambda: harness.dependencies.models.triage_model.error_kind is None)
    customer = harness.create_customer()
    customer.send_text(QUESTION)
    await harness.wait_for_message(customer, FACT)


@pytest.mark.parametrize(("status", "code"), [(429, "insufficient_quota"), (402, None)])
async def test_quota_error_is_reported_to_admin_once(create_harness, status, code):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES)
    admin = harness.admin.in_private_chat
    harness.models.inject_fault("*", status, times=ALWAYS, code=code)
    await assert_status_is_answered(harness, "41000")
    await harness.wait_for_message(admin, "out of credit")
    await assert_question_is_handed_off(harness)
    await report_model_failures(harness.dependencies)
    await harness.wait_until_idle()
    assert sum("out of credit" in message.text for message in admin.chat.bot_messages) == 1


@pytest.mark.parametrize(("status", "customer_count"), [(400, 5), (403, 1), (503, 1)])
async def test_lasting_failure_is_reported_with_server_message(create_harness, monkeypatch, status, customer_count):
    monkeypatch.setattr("graph.llm.client.INITIAL_PROBE_DELAY", 0.01)
    monkeypatch.setattr("graph.llm.failures.OUTAGE_ALERT_DELAY", 0.1)
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES)
    api_key = harness.settings.openai_api_key.get_secret_value()
    harness.models.inject_fault("*", status, times=ALWAYS, message=f"No service in this region for {api_key}.")
    for index in range(customer_count):
        await harness.send_and_wait(harness.create_customer(), f"{QUESTION} ({index})")
    alert = await harness.wait_for_message(harness.admin.in_private_chat, f"HTTP {status} No service in this region")
    assert api_key not in alert.text


async def test_forbidden_input_affects_no_other_customer(create_harness, monkeypatch):
    monkeypatch.setattr("graph.llm.client.INITIAL_PROBE_DELAY", 0.01)
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES)
    harness.models.inject_fault("*", 403, times=ALWAYS, predicate=lambda prompt: "flagged" in prompt.text)
    await assert_question_is_handed_off(harness, "(flagged)")
    await harness.wait_until(lambda: harness.models.get_call_params("probe"))
    [reply] = await harness.send_and_wait(harness.create_customer(), QUESTION)
    assert FACT in reply.text
    await report_model_failures(harness.dependencies)
    await harness.wait_until_idle()
    assert not harness.admin.in_private_chat.chat.bot_messages
