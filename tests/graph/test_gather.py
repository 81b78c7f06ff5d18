"""The `gather` subgraph: concurrency, prefetching and outages."""

import asyncio
from dataclasses import replace

import pytest

from graph.domain import access
from graph.nodes import gather
from tests.graph.harness import (
    ACCEPTED,
    DRAFT_PATH,
    LOOKUP_PATH,
    OUTAGE,
    QUESTION_TRIAGE,
    SUPPORTED_REPLY,
    create_draft,
    create_order,
    create_triage,
    get_node_path,
    get_order_numbers,
)


@pytest.fixture(autouse=True)
def shop_orders(harness):
    harness.shop.orders = [create_order("41000")]
    return harness.shop.orders


async def raise_outage():
    raise OUTAGE


@pytest.mark.parametrize("fault", [raise_outage, lambda: asyncio.Event().wait()])
async def test_shop_error_or_timeout_is_reported_as_outage_not_missing_order(harness, fault, monkeypatch):
    monkeypatch.setattr(access, "LOOKUP_TIMEOUT", 0.01)
    harness.shop.before_read = fault
    result = await harness.run_turn("where is 41000", create_triage("order_status", "41000"))
    assert get_node_path(result) == f"{LOOKUP_PATH} gate escalate"
    assert result.reason == "orders_down"
    assert result.missing_order_numbers == []


@pytest.mark.parametrize("fault", [raise_outage, lambda: asyncio.Event().wait()])
async def test_draft_is_sent_despite_history_error_or_timeout(harness, fault, monkeypatch):
    monkeypatch.setattr(gather, "HISTORY_TIMEOUT", 0.01)
    harness.load_history = fault
    assert (
        await harness.run_turn("warranty?", QUESTION_TRIAGE, create_draft(), ACCEPTED)
    ).reply_text == SUPPORTED_REPLY


async def test_knowledge_outage_escalates_only_requests_that_need_passages(harness):
    harness.knowledge = replace(harness.knowledge, is_unavailable=True)
    result = await harness.run_uncommitted_turn("warranty?", QUESTION_TRIAGE)
    assert get_node_path(result) == f"{DRAFT_PATH} gate escalate"
    assert result.reason == "knowledge_down"
    assert (await harness.run_uncommitted_turn("where is it", create_triage("order_status"))).stage == "reply"
    assert (await harness.run_uncommitted_turn("money back", create_triage("refund"))).prompt.kind == "confirmation"


async def test_gather_branches_run_concurrently(harness):
    barrier = asyncio.Barrier(3)

    async def load_history():
        await barrier.wait()
        return []

    harness.shop.orders.append(create_order("41001"))
    harness.shop.before_read, harness.load_history = barrier.wait, load_history
    result = await harness.run_turn(
        "warranty on 41000, 41001?", create_triage("question", "41000", "41001"), create_draft(), ACCEPTED
    )
    assert get_node_path(result) == "triage history orders orders policies assess draft verify gate reply"
    assert get_order_numbers(result) == ["41000", "41001"]


async def test_order_is_fetched_once_and_during_triage(harness):
    async def triage_after_first_read():
        while not harness.shop.queries:  # noqa: ASYNC110
            await asyncio.sleep(0)
        return create_triage("order_status", "41000")

    await harness.run_turn("where is order 41000", triage_after_first_read)
    assert harness.shop.queries == ["41000"]
