"""An uncommitted turn has no effect: the stored resume point is resumed again, with the new message."""

import asyncio
import itertools
from collections.abc import Coroutine
from dataclasses import dataclass

import pytest

from graph.builder import build_graph
from graph.runner import ResumePoint
from storage.db.checkpoints import open_checkpointer
from tests.graph.harness import (
    ACCEPTED,
    SUPPORTED_REPLY,
    GraphHarness,
    create_draft,
    create_order,
    create_triage,
    get_node_path,
    get_order_numbers,
)


@pytest.fixture
async def paused_harness(harness):
    """A harness whose thread is interrupted at `ask_client` with a refund request."""
    await harness.run_turn("I want my money back", create_triage("refund"))
    harness.shop.orders = [create_order("41000"), create_order("41001")]
    return harness


async def assert_resumes_with_new_message(harness):
    result = await harness.run_uncommitted_turn("41001")
    assert get_node_path(result) == "ask_client triage orders assess gate ask_client"
    assert result.prompt.offer.kind == "refund"
    assert result.messages == ["I want my money back", "41001"]
    assert get_order_numbers(result) == ["41001"]


async def test_resume_point_survives_restart(paused_harness, tmp_path):
    async with open_checkpointer(tmp_path) as checkpointer:
        restarted_harness = GraphHarness(build_graph(checkpointer))
        restarted_harness.resume_point, restarted_harness.shop = (
            ResumePoint(*paused_harness.resume_point),
            paused_harness.shop,
        )
        await assert_resumes_with_new_message(restarted_harness)


@pytest.mark.parametrize(
    ("text", "responses"),
    [("41000", []), ("49999", []), ("I need staff", [create_triage("human")]), ("nvm", [create_triage("smalltalk")])],
)
async def test_resume_after_uncommitted_turns_uses_new_message(paused_harness, text, responses):
    for _ in range(3):
        await paused_harness.run_uncommitted_turn(text, *responses)
    await assert_resumes_with_new_message(paused_harness)


async def test_uncommitted_clarifications_do_not_count_towards_limit(paused_harness):
    for _ in range(3):
        assert (await paused_harness.run_uncommitted_turn("49999")).stage == "ask_client"
    assert (await paused_harness.run_turn("49999")).stage == "ask_client"
    assert (await paused_harness.run_turn("49998")).stage == "escalate"


@pytest.mark.parametrize("failing_node", ["triage", "gather"])
async def test_resume_after_failed_turn_uses_new_message(paused_harness, failing_node):
    async def raise_error():
        raise RuntimeError

    paused_harness.shop.before_read = raise_error
    with pytest.raises(RuntimeError):
        await paused_harness.run_uncommitted_turn(
            "it is 41000", raise_error if failing_node == "triage" else create_triage("refund", "41000")
        )
    paused_harness.shop.before_read = None
    await assert_resumes_with_new_message(paused_harness)


@dataclass
class CancellingCoroutine(Coroutine):
    """Runs `turn` and cancels it at its nth suspension, more precisely than a timer could."""

    remaining_steps: int
    turn: Coroutine

    def _run_step(self, resume, value):
        self.remaining_steps -= 1
        if self.remaining_steps == 0:
            asyncio.current_task().cancel()
        return resume(value)

    def send(self, value):
        return self._run_step(self.turn.send, value)

    def throw(self, error):
        return self._run_step(self.turn.throw, error)

    def __await__(self):
        raise TypeError("CancellingCoroutine must be passed to asyncio.create_task, not awaited")


async def is_cancelled_at(step_number, turn):
    """Run `turn`, and return True if it lasted long enough to be cancelled at `step_number`."""
    coroutine = CancellingCoroutine(step_number, turn)
    await asyncio.gather(asyncio.create_task(coroutine), return_exceptions=True)
    return coroutine.remaining_steps <= 0


async def test_resume_after_cancellation_at_any_step_uses_new_message(harness):
    for step_number in itertools.count(1):
        harness.resume_point, harness.shop.orders = None, []
        await harness.run_turn("I want my money back", create_triage("refund"))
        harness.shop.orders = [create_order("41000"), create_order("41001")]
        if not await is_cancelled_at(step_number, harness.run_uncommitted_turn("41000")):
            break
        await assert_resumes_with_new_message(harness)
    assert step_number > 8


async def test_first_turn_cancelled_at_any_step_leaves_no_state(harness):
    harness.shop.orders = [create_order("41001")]
    for step_number in itertools.count(1):
        if not await is_cancelled_at(
            step_number, harness.run_uncommitted_turn("refund 49999", create_triage("refund", "49999"))
        ):
            break
        result = await harness.run_uncommitted_turn("41001")
        assert result.intent == "order_status"
        assert result.stage == "reply"
        assert result.missing_order_numbers == []
    assert step_number > 8


async def test_checkpoint_stores_only_stage_and_pending_requests(paused_harness):
    checkpoint = await paused_harness.graph.checkpointer.aget(
        {"configurable": {"thread_id": str(paused_harness.identity.telegram_id)}}
    )
    state = {key: value for key, value in checkpoint["channel_values"].items() if not key.startswith("branch:")}
    assert state == {
        "stage": "ask_client",
        "pending_requests": [
            {
                "messages": ["I want my money back"],
                "intent": "refund",
                "detail": "none",
                "language": "en",
                "needs_order": True,
                "needs_draft": False,
                "new_address": "",
                "order_numbers": [],
                "replied_order_numbers": [],
                "listed_order_numbers": [],
                "discussed_order_numbers": [],
                "excluded_order_numbers": [],
                "item_names": [],
                "should_scan_text": False,
                "prompt_kind": "number",
                "is_prompt_current": True,
                "answer_count": 0,
            }
        ],
    }


async def test_suggestion_runs_without_checkpointer(stateless_graph):
    result = await GraphHarness(stateless_graph).run_turn(None, create_draft(), ACCEPTED, suggestion_intent="question")
    assert result.reason == "suggestion"
    assert result.reply_text == SUPPORTED_REPLY


async def test_resume_of_deleted_checkpoint_escalates(paused_harness):
    await paused_harness.graph.checkpointer.adelete_thread(str(paused_harness.identity.telegram_id))
    result = await paused_harness.run_turn("41000")
    assert result.stage == "escalate"
    assert result.reason == "failure"
    assert result.messages == ["41000"]


async def test_resume_of_renamed_node_escalates(paused_harness):
    nodes = {name: node for name, node in paused_harness.graph.nodes.items() if name != "ask_client"}
    paused_harness.graph = paused_harness.graph.copy({"nodes": nodes, "auto_validate": False})
    assert (await paused_harness.run_turn("41000")).reason == "failure"
