"""An edited message replaces what its previous text requested or answered."""

import pytest

from graph.offline.reasoner import OfflineReasoner
from tests.graph.harness import create_order, create_triage, get_order_numbers


@pytest.fixture
def send_text(harness):
    harness.shop.orders = [create_order("5024"), create_order("7024")]
    return lambda text, **input_fields: harness.run_turn(text, reasoner=OfflineReasoner(), **input_fields)


@pytest.mark.parametrize("earlier_texts", [[], ["I want a refund"]])
async def test_edited_order_number_leaves_no_request_for_previous_order(harness, send_text, earlier_texts):
    for text in [*earlier_texts, "refund order 7024"]:
        await send_text(text)
    triage_result = create_triage("refund", "5024")
    result = await harness.run_turn("refund order 5024", triage_result, replaced_messages=["refund order 7024"])
    assert (result.prompt.offer.order.number, result.has_dropped_request) == ("5024", False)
    result = await send_text(None, action_updates=["confirmed"])
    assert (result.prompt, result.has_pending_requests) == (None, False)


@pytest.mark.parametrize("text", ["where is 7024", "don't cancel 7024", "5024"])
async def test_edit_that_requests_no_action_drops_offer(send_text, text):
    await send_text("cancel 7024")
    result = await send_text(text, replaced_messages=["cancel 7024"])
    assert (result.prompt, result.has_pending_requests, result.has_dropped_request) == (None, False, True)


async def test_edit_keeps_unrelated_request(send_text):
    await send_text("cancel 7024")
    await send_text("also refund 9999")
    await send_text("also refund 5024", replaced_messages=["also refund 9999"])
    offer = (await send_text(None, action_updates=["confirmed"])).prompt.offer
    assert (offer.kind, offer.order.number) == ("cancel", "7024")


async def test_edits_of_request_and_of_answer_keep_other_answers(send_text):
    for text in ("change my adress", "7024", "Arbat 5, Moscow 119002"):
        await send_text(text)
    result = await send_text("Arbat 7, Moscow 119002", replaced_messages=["Arbat 5, Moscow 119002"])
    assert result.prompt.request["messages"] == ["change my adress", "7024", "Arbat 7, Moscow 119002"]
    result = await send_text("change my address", replaced_messages=["change my adress"])
    assert (get_order_numbers(result), result.prompt.request["new_address"]) == (["7024"], "Arbat 7, Moscow 119002")
