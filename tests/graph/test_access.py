"""Order access control: only a verified owner receives an order."""

import asyncio
from dataclasses import replace

import pytest

from graph.domain.access import MAX_FAILED_LOOKUPS, Identity, OrderAccess
from graph.domain.grant import OrderGrant
from graph.domain.intent import INTENTS
from graph.domain.order import Order
from graph.errors import UnreadableOrderError
from graph.llm import draft_prompts, prompts
from graph.trace import Trace
from tests.graph.harness import (
    ACCEPTED,
    CUSTOMER_ID,
    OTHER_CUSTOMER_ID,
    OUTAGE,
    create_draft,
    create_order,
    create_triage,
    get_node_path,
    get_order_numbers,
)

FOREIGN_ORDER = create_order("41000", owner=OTHER_CUSTOMER_ID)
FOREIGN_ORDER_DETAILS = (FOREIGN_ORDER.tracking_number, FOREIGN_ORDER.address, FOREIGN_ORDER.customer.phone)


@pytest.mark.parametrize(
    ("identity", "is_owner"),
    [
        (Identity(OTHER_CUSTOMER_ID), True),
        (Identity(CUSTOMER_ID, FOREIGN_ORDER.customer.phone), True),
        (Identity(CUSTOMER_ID, grants=[OrderGrant.from_order(FOREIGN_ORDER)]), True),
        (Identity(CUSTOMER_ID), False),
        (Identity(CUSTOMER_ID, "+79160041001", [OrderGrant.from_order(create_order("4100"))]), False),
    ],
)
def test_is_owner_of_requires_matching_id_phone_or_grant(identity, is_owner):
    assert identity.is_owner_of(FOREIGN_ORDER) == is_owner


@pytest.mark.parametrize("phone", [None, ""])
def test_is_owner_of_with_both_phones_missing_is_false(phone):
    assert not Identity(CUSTOMER_ID, phone).is_owner_of(Order(number="1", customer={"phone": phone}))


@pytest.mark.parametrize("phone", [None, "+79990000000"])
@pytest.mark.parametrize("intent", INTENTS)
async def test_foreign_order_is_indistinguishable_from_nonexistent_order(harness, intent, phone):
    harness.identity = Identity(CUSTOMER_ID, phone)
    observations = []
    drafts = [OUTAGE] if intent == "other" else []  # only this intent is drafted without its order
    for harness.shop.orders in ([FOREIGN_ORDER], []):
        result = await harness.run_uncommitted_turn("about order 41000", create_triage(intent, "41000"), *drafts)
        observations.append(
            (
                get_node_path(result),
                replace(result, trace=Trace(), resume_point=None),
                harness.reasoner.call_arguments.pop(),
            )
        )
    assert observations[0] == observations[1]
    assert not result.orders


async def test_foreign_order_named_with_own_order_is_absent_from_prompts_result_and_checkpoint(harness, tmp_path):
    own_order = create_order("41001")
    harness.shop.orders = [FOREIGN_ORDER, own_order]
    result = await harness.run_turn(
        "41000 and 41001 are late",
        create_triage("order_problem", "41000", "41001"),
        create_draft("I am sorry about the delay.", needs_action=True),
        ACCEPTED,
    )
    assert get_order_numbers(result) == ["41001"]
    assert result.missing_order_numbers == ["41000"]

    (triage_input,), draft_arguments, verification_arguments = harness.reasoner.call_arguments
    prompt_text = repr(
        [
            prompts.build_triage_prompt(triage_input),
            draft_prompts.build_draft_prompt(*draft_arguments),
            draft_prompts.build_verification_prompt(*verification_arguments),
        ]
    )
    checkpoint_text = b"".join(file.read_bytes() for file in tmp_path.iterdir()).decode(errors="replace")
    assert own_order.tracking_number in prompt_text
    assert "escalate" in checkpoint_text
    assert not [detail for detail in FOREIGN_ORDER_DETAILS if detail in prompt_text + checkpoint_text + repr(result)]
    assert own_order.customer.phone not in prompt_text
    assert own_order.customer.email not in prompt_text


@pytest.mark.parametrize(
    "input_fields",
    [{"selected_order_number": "41000"}, {"recent_order_numbers": ["41000"], "operator_requested": True}],
)
async def test_selected_or_recent_order_number_does_not_prove_ownership(harness, input_fields):
    harness.shop.orders = [FOREIGN_ORDER]
    assert (await harness.run_turn(None, **input_fields)).orders == []


async def test_typed_phone_number_does_not_prove_ownership(harness):
    harness.shop.orders = [FOREIGN_ORDER]
    await harness.run_turn("41000")
    result = await harness.run_turn(f"my phone is {FOREIGN_ORDER.customer.phone}")
    assert result.prompt.kind == "proof"
    assert result.orders == []


async def test_lookup_with_unfiltered_source_returns_no_foreign_order(harness):
    async def return_foreign_order(_):
        return [FOREIGN_ORDER]

    harness.shop.find_by_telegram_id = return_foreign_order
    result = await harness.run_turn("where is it", create_triage("order_status"))
    assert result.prompt.kind == "number"
    assert result.orders == []


async def test_lookup_over_failure_limit_escalates_without_reading_orders(harness):
    harness.shop.orders = [create_order("41001")]
    for index in range(MAX_FAILED_LOOKUPS):
        assert (await harness.run_turn(f"41001 4200{index}")).missing_order_numbers == [f"4200{index}"]
    harness.shop.queries.clear()
    result = await harness.run_turn("where is order 43000", create_triage("order_status", "43000"))
    assert get_node_path(result) == "triage assess gate escalate"
    assert result.reason == "guessing"
    assert harness.shop.queries == []


async def test_operator_request_with_too_many_numbers_reads_no_orders(harness):
    result = await harness.run_turn("orders " + ", ".join(map(str, range(41000, 41500))), operator_requested=True)
    assert result.reason == "human"
    assert harness.shop.queries == []


async def test_timeout_of_phone_search_makes_every_dependent_lookup_unavailable(harness, monkeypatch):
    monkeypatch.setattr("graph.domain.access.LOOKUP_TIMEOUT", 0.01)
    harness.shop.orders = [FOREIGN_ORDER]
    harness.shop.find_by_phone = lambda _: asyncio.Event().wait()
    order_access = OrderAccess(harness.shop, Identity(CUSTOMER_ID, FOREIGN_ORDER.customer.phone))
    lookups = [await order_access.look_up_orders(number) for number in ("41000", "")]
    order_access.close()
    assert [lookup.result for lookup in lookups] == ["unavailable", "unavailable"]


async def test_unreadable_granted_order_does_not_hide_other_orders(harness):
    async def raise_unreadable(number):
        raise UnreadableOrderError(f"The export lost order {number}.", number)

    harness.shop.orders, harness.shop.get_order = [create_order("41000")], raise_unreadable
    order_access = OrderAccess(harness.shop, Identity(CUSTOMER_ID, grants=[OrderGrant.from_order(FOREIGN_ORDER)]))
    assert (await order_access.look_up_orders("")).orders == tuple(harness.shop.orders)
    assert (await order_access.look_up_orders(FOREIGN_ORDER.number)).result == "unavailable"
